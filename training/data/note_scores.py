"""Score transcribed notes against labels, by mir_eval's rules."""

from pathlib import Path

import mir_eval
import numpy as np

from songsearch._transcribe.core.notes import Notes, make_notes, midi_to_hz

OFFSET_TOLERANCE = 0.2  # of a note's length


def read_columns(audio: Path) -> Notes:
    """The labels in the CSV that has the same stem, as records."""
    return np.genfromtxt(audio.with_suffix(".csv"), None, delimiter=",", names=True, ndmin=1)


def read_truth(audio: Path) -> Notes:
    """The labelled notes of a recording."""
    table = read_columns(audio)
    return make_notes(table["onset"], table["offset"], table["pitch"])


def matched_notes(truth: Notes, heard: Notes, offsets: bool = False) -> list[tuple[int, int]]:
    """Pairs of indices into `truth` and `heard`.

    Onsets are within 50 ms and pitches within 50 cents; offsets, if asked, within 20% or 50 ms.
    """
    pairs = mir_eval.transcription.match_notes(
        ref_intervals=np.column_stack([truth["onset"], truth["offset"]]),
        ref_pitches=midi_to_hz(truth["pitch"]),
        est_intervals=np.column_stack([heard["onset"], heard["offset"]]),
        est_pitches=midi_to_hz(heard["pitch"]),
        offset_ratio=OFFSET_TOLERANCE if offsets else None,
    )
    return list(pairs)


def note_f1(truth: Notes, heard: Notes, offsets: bool = False) -> float:
    """The note-level F-measure."""
    return 2 * len(matched_notes(truth, heard, offsets)) / (len(truth) + len(heard))
