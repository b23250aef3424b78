"""Which part each heard note is written in.

The network names each note's instrument on its own, and a reader needs parts that hang together.
"""

from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.instruments import VOICE, family_name
from songsearch._transcribe.core.notes import Bools, Floats, Ints, Notes

MIN_PART_SHARE = 0.03  # of the notes; fewer are taken for another part's
COUNTING_SECONDS = 1  # in each of which a part's notes are counted
MIN_COUNTS = 10
# Of two parts' counts. About 1% of the pairs of parts in MIDI arrangements are so opposed.
TRADING_CORRELATION = -0.6
RANGE_SEMITONES = 9  # beyond the quartiles of a part's pitches
WIDE_FAMILIES = ("piano", "organ")
NEIGHBOURS = 8  # notes of the same part, each way
NEAR_SEMITONES = 4
MAX_LONE_NOTES = 2  # that are so near among those, with the note itself


def heard_parts(notes: Notes, labels: Ints) -> Ints:
    """A part's number for pitched notes in order. `labels` number their instruments from 0."""
    parts = _without_small_parts(notes["pitch"], labels)
    for one, other in combinations(np.unique(parts).tolist(), 2):
        if _trade_notes(notes[parts == one], notes[parts == other]):
            parts = np.where(parts == other, one, parts)
    return _without_strays(notes, parts)


def _without_small_parts(pitch: Floats, labels: Ints) -> Ints:
    """Each of their notes joins the part that is nearest in pitch."""
    counts = np.bincount(labels)
    real = np.flatnonzero(counts >= min(MIN_PART_SHARE * len(labels), counts.max()))
    distance = np.abs(pitch[:, None] - (np.bincount(labels, pitch) / counts)[real])
    return np.where(np.isin(labels, real), labels, real[distance.argmin(axis=1)])


def _trade_notes(one: Notes, other: Notes) -> bool:
    """Whether one gains the notes that the other loses, as when several play one tune.

    A singer's part stays apart, though the band fills its silences.
    """
    if not (len(one) and len(other)) or VOICE.program in (main_program(one), main_program(other)):
        return False
    onsets = np.append(one["onset"], other["onset"])
    edges = np.arange(onsets.min(), onsets.max(), COUNTING_SECONDS)
    if len(edges) <= MIN_COUNTS:
        return False
    counts = [np.histogram(part["onset"], edges)[0] for part in (one, other)]
    if not np.ptp(counts, axis=1).all():
        return False
    return bool(np.corrcoef(counts)[0, 1] < TRADING_CORRELATION)


def _without_strays(notes: Notes, parts: Ints) -> Ints:
    """A lone note far outside its part's range joins the nearest instrument. Pianos have none."""
    pitch, numbers = notes["pitch"], np.unique(parts)
    low, high = np.transpose([np.percentile(pitch[parts == part], [25, 75]) for part in numbers])
    beyond = np.maximum(low - pitch[:, None], pitch[:, None] - high)
    families = [family_name(main_program(notes[parts == part])) for part in numbers]
    moved = parts.copy()
    for column, family in enumerate(families):
        if family in WIDE_FAMILIES:
            continue
        rows = np.flatnonzero(parts == numbers[column])
        strays = rows[(beyond[rows, column] > RANGE_SEMITONES) & _is_lone(pitch[rows])]
        homes = [i for i, name in enumerate(families) if name != VOICE.name or i == column]
        moved[strays] = numbers[homes][beyond[strays][:, homes].argmin(axis=1)]
    return moved


def _is_lone(pitch: Floats) -> Bools:
    around = sliding_window_view(
        np.pad(pitch, NEIGHBOURS, constant_values=np.inf), 2 * NEIGHBOURS + 1
    )
    return np.asarray(
        (np.abs(around - pitch[:, None]) <= NEAR_SEMITONES).sum(axis=1) <= MAX_LONE_NOTES
    )


def main_program(notes: Notes) -> int:
    return int(np.bincount(notes["program"]).argmax())
