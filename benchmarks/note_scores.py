"""Score transcribed notes against labels, by mir_eval's rules."""

from pathlib import Path

import mir_eval
import numpy as np

from transcribe.notes import Notes, make_notes, midi_to_hz


def read_truth(audio: Path) -> Notes:
    """The notes in the CSV that has the same stem."""
    table = np.genfromtxt(audio.with_suffix(".csv"), delimiter=",", names=True, ndmin=1)
    return make_notes(table["onset"], table["offset"], table["pitch"])


def note_f1(truth: Notes, heard: Notes, offsets: bool = False) -> float:
    """Onsets within 50 ms, pitch within 50 cents; offsets, if asked, within 20% or 50 ms."""
    if not len(heard):
        return 0.0
    columns = []
    for notes in (truth, heard):
        columns += [np.column_stack([notes["onset"], notes["offset"]]), midi_to_hz(notes["pitch"])]
    ratio = 0.2 if offsets else None
    return mir_eval.transcription.precision_recall_f1_overlap(*columns, offset_ratio=ratio)[2]
