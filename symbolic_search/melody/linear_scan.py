"""A cheap edit distance between a query and every place in the catalogue at once.

A row of the table depends on earlier rows only, never on itself, so its loop runs on 16-bit vector
lanes over all tunes laid end to end.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy import int16

from songsearch._transcribe.core.notes import Ints

BLOCK = 2048  # places at a time, to stay in the processor's cache
OPENING_STEPS = 16


class ScanCosts(NamedTuple):
    """In the units of strings.FINENESS. training/fitting/melody.py fits them."""

    pitch: int  # eighths of a unit for each unit of error
    rhythm: int
    pitch_cap: int
    rhythm_cap: int
    extra_note: int
    missed_note: int
    wrong_note: int
    mid_phrase: int  # starting where no phrase does
    later_phrase: int  # starting after the opening
    line_prior: int  # for each nat by which a line is less likely to be hummed from any one place


@numba.njit(cache=True, nogil=True)
def scan(query: Ints, steps: Ints, openings: Ints, c: ScanCosts) -> Ints:
    """The cost of the query's best alignment that ends at each note.

    `query` and `steps` are as strings.fine_steps gives them; `openings` are in OPENING_STEPS.
    """
    notes, reach = steps.shape[1], 2 * query.shape[1]
    costs = np.empty(notes, int16)
    rows = np.empty((3, BLOCK + reach), int16)
    for block in range(0, notes, BLOCK):
        first, last = max(block - reach, 0), min(block + BLOCK, notes)
        size = last - first
        older, old, new = rows[0, :size], rows[1, :size], rows[2, :size]
        intervals, ratios, opens = steps[0, first:last], steps[1, first:last], openings[first:last]
        for j in range(size):
            inside = int16(OPENING_STEPS - opens[j])
            old[j] = int16(int16(inside * c.mid_phrase) >> 4) + int16(c.later_phrase) * (inside > 0)
            older[j] = 8000
        for i in range(1, query.shape[1]):
            rhythm = c.rhythm if i < query.shape[1] - 1 else 0  # the last note is cut short
            for j in range(min(size, 2)):
                new[j] = old[j] + c.wrong_note
            _row(new, old, older, intervals, ratios, query[:, i], query[:, i - 1], rhythm, c)
            older, old, new = old, new, older
        for j in range(block, last):
            costs[j] = old[j - first]
    return costs


@numba.njit(cache=True, inline="always")
def _gap(a: int16, b: int16, cap: int, weight: int) -> int:
    # Every step is narrowed again, or Numba widens it to 64 bits and the lanes are lost.
    distance = min(max(int16(a - b), int16(b - a)), int16(cap))
    return int16(int16(distance * int16(weight)) >> 3)  # type: ignore[return-value]


@numba.njit(cache=True)
def _row(
    new: Ints, old: Ints, older: Ints, intervals: Ints, ratios: Ints,
    step: Ints, previous: Ints, rhythm: int, c: ScanCosts,
) -> None:  # fmt: skip
    interval, ratio, two = step[0], step[1], int16(step[0] + previous[0])
    extra = int16(c.extra_note + min(abs(interval), abs(previous[0]), 8) // 2)
    missed_note, wrong_note = int16(c.missed_note), int16(c.wrong_note)
    for j in range(len(new) - 2):
        one_step = intervals[j + 2]
        two_steps = int16(one_step + intervals[j + 1])
        timing = _gap(ratio, ratios[j + 2], c.rhythm_cap, rhythm)
        same = int16(old[j + 1] + timing + _gap(interval, one_step, c.pitch_cap, c.pitch))
        added = int16(older[j + 1] + extra + _gap(two, one_step, c.pitch_cap, c.pitch))
        missed = int16(old[j] + missed_note + _gap(interval, two_steps, c.pitch_cap, c.pitch))
        wrong = int16(older[j] + wrong_note + _gap(two, two_steps, c.pitch_cap, c.pitch))
        new[j + 2] = min(min(same, added), min(missed, wrong))


@numba.njit(cache=True, nogil=True)
def best_of_each(costs: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """The lowest cost in each stretch `starts[i]:starts[i + 1]`, and the first place it occurs."""
    lowest, places = np.empty(len(starts) - 1, np.int32), np.empty(len(starts) - 1, np.int64)
    for i in range(len(lowest)):
        best = 1 << 40
        stretch = costs[starts[i] : starts[i + 1]]
        for j in range(len(stretch)):
            best = min(best, np.int64(stretch[j]) << 20 | j)  # type: ignore[assignment]
        lowest[i], places[i] = best >> 20, starts[i] + (best & 0xFFFFF)
    return lowest, places
