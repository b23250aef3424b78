"""Score transcribed notes against labels, by mir_eval's rules."""

from pathlib import Path

import mir_eval
import numpy as np

from songsearch._transcribe.core.notes import Notes, make_notes, midi_to_hz


def read_columns(audio: Path) -> Notes:
    """The CSV that has the same stem."""
    return np.genfromtxt(audio.with_suffix(".csv"), None, delimiter=",", names=True, ndmin=1)


def read_truth(audio: Path) -> Notes:
    table = read_columns(audio)
    return make_notes(table["onset"], table["offset"], table["pitch"])


def matched_notes(truth: Notes, heard: Notes, offsets: bool = False) -> list[tuple[int, int]]:
    """Onsets within 50 ms, pitch within 50 cents; offsets, if asked, within 20% or 50 ms."""
    columns = []
    for notes in (truth, heard):
        columns += [np.column_stack([notes["onset"], notes["offset"]]), midi_to_hz(notes["pitch"])]
    return list(mir_eval.transcription.match_notes(*columns, offset_ratio=0.2 if offsets else None))


def note_f1(truth: Notes, heard: Notes, offsets: bool = False) -> float:
    return 2 * len(matched_notes(truth, heard, offsets)) / (len(truth) + len(heard))
