"""Pitch-class profiles over time: where recordings and scores meet when versions are compared.

A chroma has shape (frames, VIEWS, 12). The views are all that sounds, the lead, the bass and the
attacks. A recording's come from the network's activations, which say more than its notes do.
"""

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE, LOWEST_PITCH
from songsearch._transcribe.core.notes import Floats, Notes

SOUNDING, LEAD, BASS, ATTACKS = range(VIEWS := 4)
FINE_FRAMES = 4  # the network's frames to a fine one
POOLED = 6  # fine frames to one of a chroma
FINE_RATE = FRAME_RATE / FINE_FRAMES
CHROMA_RATE = FINE_RATE / POOLED
BASS_KEYS = 31  # up to E flat below middle C
RINGING_SECONDS = 3.0  # after which a written note counts for little
MIN_NOTE_SECONDS = 0.15  # a shorter note counts as this long


def no_chroma() -> Floats:
    """A chroma of no frames."""
    return np.zeros((0, VIEWS, 12), np.float32)


def pooled(frames: Floats, count: int) -> Floats:
    """The mean of each `count` frames along the first axis; a last, short group is zero-padded."""
    sums = np.add.reduceat(frames, np.arange(0, len(frames), count), dtype=np.float32)
    return sums / np.float32(count)


def chroma_from_notes(notes: Notes, lead: Notes, rate: float = CHROMA_RATE) -> Floats:
    """Shape (frames at `rate` a second, VIEWS, 12), from a score's notes and its melody's."""
    notes = notes[~notes["is_drum"]]
    frames = int(notes["offset"].max(initial=0) * rate) + 1
    chroma = np.zeros((frames, VIEWS, 12), np.float32)
    bass = notes[notes["pitch"] < LOWEST_PITCH + BASS_KEYS]
    chroma[:, SOUNDING] = _covered(notes, RINGING_SECONDS, rate, frames)
    chroma[:, LEAD] = _covered(lead, RINGING_SECONDS, rate, frames)
    chroma[:, BASS] = _covered(bass, RINGING_SECONDS, rate, frames)
    chroma[:, ATTACKS] = _covered(notes, 1 / FINE_RATE, rate, frames)
    return chroma


def _covered(notes: Notes, longest: float, rate: float, frames: int) -> Floats:
    """How much of each frame the notes of each pitch class cover."""
    ends = np.maximum(notes["offset"], notes["onset"] + MIN_NOTE_SECONDS)
    ends = np.minimum(ends, notes["onset"] + longest)
    # Each onset is a step up and each end a step down, shared between two frames.
    edges = np.clip(np.concatenate([notes["onset"], ends]) * rate, 0, frames)
    whole, signs = edges.astype(int), np.repeat([1.0, -1.0], len(notes))
    cells = 12 * whole + np.tile(notes["pitch"].round().astype(int) % 12, 2)
    size = 12 * (frames + 2)
    late = signs * (edges - whole)
    steps = np.bincount(cells, signs - late, size) + np.bincount(cells + 12, late, size)
    return np.maximum(steps.reshape(-1, 12).cumsum(axis=0)[:frames], 0)
