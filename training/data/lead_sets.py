"""Real songs with their sung melody, on which the lead network never trains, and how to score it.

MIR-1K is read from WORK/sources.
"""

from typing import NamedTuple

import mir_eval
import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.instruments import VOICE
from songsearch._transcribe.core.notes import Floats, Notes, midi_to_hz
from songsearch._transcribe.features.spectrogram import spectrogram_blocks
from songsearch._transcribe.pitch.lead import hear_lead
from songsearch._transcribe.pitch.lead_notes import lead_f0, lead_notes, singers_melody
from training.data import mir1k, note_sets
from training.data.degrade import unit_level
from training.data.lead_labels import PITCH, note_labels
from training.data.note_scores import note_f1, read_truth
from training.data.workspace import Workspace, load

IN_TUNE_SEMITONES = 0.5


class Song(NamedTuple):
    salience: Floats
    notes: Notes


class Clip(NamedTuple):
    salience: Floats
    pitch: Floats  # MIDI for each frame; 0 where nobody sings


def produced_songs(workspace: Workspace) -> list[Song]:
    """With the notes of their karaoke charts, whose octave is arbitrary."""
    paths = note_sets.recordings(workspace, "melody-songs")
    return [Song(_salience(load(path)), read_truth(path)) for path in paths]


def accompanied_voices(workspace: Workspace) -> list[Song]:
    """The sight-singers that the network did not hear, over backings."""
    pairs = note_sets.accompanied_voices(workspace)[1::2]
    return [Song(_salience(load(mix)), read_truth(voice)) for voice, mix in pairs]


def karaoke_clips(workspace: Workspace) -> list[list[Clip]]:
    """MIR-1K's tuning singers, then its held-out ones, as loud as their backings."""
    return [
        [
            Clip(_salience(unit_level(clip.voice) + unit_level(clip.backing)), clip.pitch)
            for clip in mir1k.clips_of(workspace.work / "sources", singers)
        ]
        for singers in (mir1k.TUNING_SINGERS, mir1k.HELD_OUT_SINGERS)
    ]


def f0_figures(clips: list[Clip]) -> dict[str, list[float]]:
    """By mir_eval, within 50 cents."""
    scores = []
    for clip in clips:
        times = np.arange(len(clip.pitch)) / FRAME_RATE
        truth = np.where(clip.pitch > 0, midi_to_hz(clip.pitch), 0)
        scores.append(mir_eval.melody.evaluate(times, truth, times, lead_f0(clip.salience)))
    return {
        "raw_pitch": [score["Raw Pitch Accuracy"] for score in scores],
        "overall": [score["Overall Accuracy"] for score in scores],
    }


def chart_figures(songs: list[Song]) -> dict[str, list[float]]:
    """Of the lead's notes as they are written, ignoring octaves."""
    figures: dict[str, list[float]] = {"raw_chroma": [], "as_voice": [], "overall": []}
    for song in songs:
        lead = lead_notes(song.salience)
        lead["pitch"] = lead["pitch"].round()
        truth, heard, sung = (
            note_labels(notes, 0, len(song.salience))[:, PITCH]
            for notes in (song.notes, lead, lead[lead["program"] == VOICE.program])
        )
        is_right = (heard > 0) & (np.abs((heard - truth + 6) % 12 - 6) < IN_TUNE_SEMITONES)
        is_sung_right = is_right & (sung > 0)
        figures["raw_chroma"].append(is_right[truth > 0].mean())
        figures["as_voice"].append(is_sung_right[truth > 0].mean())
        figures["overall"].append(np.where(truth > 0, is_sung_right, sung == 0).mean())
    return figures


def f1s(songs: list[Song]) -> list[float]:
    """The onset F1 of the lead's notes."""
    return [note_f1(song.notes, lead_notes(song.salience)) for song in songs]


def _salience(samples: Floats) -> Floats:
    return singers_melody(hear_lead(spectrogram_blocks([samples])))
