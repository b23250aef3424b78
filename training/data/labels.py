"""A scene's notes as the arrays that the network should output."""

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE, KEYS, LOWEST_PITCH
from songsearch._transcribe.core.instruments import FAMILY_OF_PROGRAM
from songsearch._transcribe.core.notes import Floats, Ints, Notes
from songsearch._transcribe.features.spectrogram import SEMITONES
from songsearch._transcribe.models.heads import FIRST_FAMILY, FRAME, LEAD, OFFSET, ONSET, VELOCITY
from training.data.scenes import Scene

UNKNOWN = -1


def labels(scene: Scene, frames: int) -> Floats:
    """Shape (frames, SEMITONES, FIRST_FAMILY + 1); the last channel is the family's number."""
    out = np.zeros((frames, SEMITONES, FIRST_FAMILY + 1), np.float16)
    out[..., FIRST_FAMILY] = UNKNOWN
    out[..., LEAD] = UNKNOWN if scene.lead is None else 0
    for note in _on_keyboard(scene.notes[~scene.notes["is_drum"]]):
        key = out[:, int(note["pitch"]) - LOWEST_PITCH]
        key[_span(note), FRAME] = 1
        key[_span(note), FIRST_FAMILY] = FAMILY_OF_PROGRAM[note["program"]]
        edge(key[:, OFFSET], note["offset"] * FRAME_RATE)
        key[edge(key[:, ONSET], note["onset"] * FRAME_RATE), VELOCITY] = note["velocity"] / 127
    for note in () if scene.lead is None else _on_keyboard(scene.lead):
        out[_span(note), int(note["pitch"]) - LOWEST_PITCH, LEAD] = 1
    return out


def edge(curve: Floats, at: float, width: int = 2) -> Ints:
    """Draw a triangle, whose tip can lie between frames. Returns the frames under it."""
    near = np.arange(max(0, int(at) - width + 1), min(int(at) + width + 1, len(curve)))
    curve[near] = np.maximum(curve[near], 1 - np.abs(near - at) / width)
    return near


def _on_keyboard(notes: Notes) -> Notes:
    return notes[(notes["pitch"] >= LOWEST_PITCH) & (notes["pitch"] < LOWEST_PITCH + KEYS)]


def _span(note: np.void) -> slice:
    return slice(round(note["onset"] * FRAME_RATE), round(note["offset"] * FRAME_RATE))
