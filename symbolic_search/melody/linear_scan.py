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
OPENING_BITS = 4
OPENING_STEPS = 1 << OPENING_BITS  # in which lines.OPENING, from 0 to 1, is stored
WEIGHT_BITS = 3  # the weights of pitch and rhythm are in eighths
UNREACHABLE = 8000  # above any path's cost, and far from overflowing 16 bits
MAX_EXTRA_INTERVAL = 8  # fine steps: an extra note is the cheaper, the nearer to a neighbour
PLACE_BITS = 20  # a cost and its place in a line are packed, to find both in one minimum
INTERVAL, RATIO = range(2)  # the rows of strings.fine_steps


class ScanCosts(NamedTuple):
    """In the units of strings.FINENESS. training/fitting/melody.py fits them."""

    pitch: int  # eighths of a unit for each unit of error
    rhythm: int  # likewise
    pitch_cap: int  # the largest error that counts
    rhythm_cap: int  # likewise
    extra_note: int
    missed_note: int
    wrong_note: int
    mid_phrase: int  # starting where no phrase does
    later_phrase: int  # starting after the opening
    line_prior: int  # for each nat by which a line is less likely to be hummed from any one place


@numba.njit(cache=True, nogil=True)
def scan(query: Ints, steps: Ints, openings: Ints, c: ScanCosts) -> Ints:
    """The cost of the query's best alignment that ends at each note.

    Semi-global edit distance over intervals. `query` and `steps` have shape (2, notes), as
    strings.fine_steps gives them; `openings` and the result have one value for each of `steps`.
    """
    notes = steps.shape[1]
    reach = 2 * query.shape[1]  # notes that an alignment can span
    costs = np.empty(notes, int16)
    rows = np.empty((3, BLOCK + reach), int16)
    for block in range(0, notes, BLOCK):
        first, last = max(block - reach, 0), min(block + BLOCK, notes)
        size = last - first
        older, old, new = rows[0, :size], rows[1, :size], rows[2, :size]
        intervals, ratios = steps[INTERVAL, first:last], steps[RATIO, first:last]
        opens = openings[first:last]
        for j in range(size):
            inside = int16(OPENING_STEPS - opens[j])
            later = int16(c.later_phrase * min(inside, int16(1)))
            old[j] = int16(int16(inside * c.mid_phrase) >> OPENING_BITS) + later
            older[j] = UNREACHABLE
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
    """The weighted, capped difference."""
    # Every step is narrowed again, or Numba widens it to 64 bits and the lanes are lost.
    distance = min(max(int16(a - b), int16(b - a)), int16(cap))
    return int16(int16(distance * int16(weight)) >> WEIGHT_BITS)  # type: ignore[return-value]


@numba.njit(cache=True)
def _row(
    new: Ints, old: Ints, older: Ints, intervals: Ints, ratios: Ints,
    step: Ints, previous: Ints, rhythm: int, c: ScanCosts,
) -> None:  # fmt: skip
    """Fill `new` from the two rows before it, for the query's `step`, which follows `previous`."""
    interval, ratio = step[INTERVAL], step[RATIO]
    two = int16(interval + previous[INTERVAL])  # the query's interval over two steps
    nearest = min(abs(interval), abs(previous[INTERVAL]), MAX_EXTRA_INTERVAL)
    extra = int16(c.extra_note + nearest // 2)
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
        best = 1 << (2 * PLACE_BITS)
        stretch = costs[starts[i] : starts[i + 1]]
        for j in range(len(stretch)):
            best = min(best, np.int64(stretch[j]) << PLACE_BITS | j)  # type: ignore[assignment]
        lowest[i] = best >> PLACE_BITS
        places[i] = starts[i] + (best & ((1 << PLACE_BITS) - 1))
    return lowest, places
