"""A cheap edit distance between a query and every place in the catalogue at once.

A row of the table depends on earlier rows only, never on itself, so its loop runs on 16-bit vector
lanes over all tunes laid end to end.
"""

import numba
import numpy as np
from numpy import int16

from transcribe.notes import Ints

BLOCK = 2048  # places at a time, to stay in the processor's cache
# Costs, in the units of strings.FINENESS.
PITCH_CAP, RHYTHM_CAP = 22, 10
EXTRA_NOTE, MISSED_NOTE, WRONG_NOTE = 9, 11, 22


@numba.njit(cache=True, nogil=True)
def scan(
    query: Ints, steps: Ints, start_costs: Ints, pitch_weight: int, rhythm_weight: int
) -> Ints:
    """The cost of the query's best alignment that ends at each note. Weights are in eighths.

    `query` and `steps` are as strings.fine_steps gives them.
    """
    notes, reach = steps.shape[1], 2 * query.shape[1]
    costs = np.empty(notes, int16)
    rows = np.empty((3, BLOCK + reach), int16)
    for block in range(0, notes, BLOCK):
        first, last = max(block - reach, 0), min(block + BLOCK, notes)
        size = last - first
        older, old, new = rows[0, :size], rows[1, :size], rows[2, :size]
        older[:], old[:] = 8000, start_costs[first:last]
        for i in range(1, query.shape[1]):
            rhythm = rhythm_weight if i < query.shape[1] - 1 else 0  # the last note is cut short
            new[:2] = old[:2] + PITCH_CAP
            _row(
                new, old, older, steps[0, first:last], steps[1, first:last],
                query[0, i], query[0, i - 1], query[1, i], int16(pitch_weight), int16(rhythm),
            )  # fmt: skip
            older, old, new = old, new, older
        costs[block:last] = old[block - first :]
    return costs


@numba.njit(cache=True, inline="always")
def _gap(a: int, b: int, cap: int, weight: int) -> int:
    # Every step is narrowed again, or Numba widens it to 64 bits and the lanes are lost.
    distance = min(max(int16(a - b), int16(b - a)), int16(cap))
    return int16(int16(distance * weight) >> 3)  # type: ignore[return-value]


@numba.njit(cache=True)
def _row(
    new: Ints, old: Ints, older: Ints, intervals: Ints, ratios: Ints,
    interval: int, previous: int, ratio: int, pitch_weight: int, rhythm_weight: int,
) -> None:  # fmt: skip
    two = int16(interval + previous)
    extra = int16(EXTRA_NOTE + min(abs(interval), abs(previous), 8) // 2)
    for j in range(len(new) - 2):
        one_step = intervals[j + 2]
        two_steps = int16(one_step + intervals[j + 1])
        timing = _gap(ratio, ratios[j + 2], RHYTHM_CAP, rhythm_weight)
        same = int16(old[j + 1] + timing + _gap(interval, one_step, PITCH_CAP, pitch_weight))
        added = int16(older[j + 1] + extra + _gap(two, one_step, PITCH_CAP, pitch_weight))
        missed = int16(old[j] + MISSED_NOTE + _gap(interval, two_steps, PITCH_CAP, pitch_weight))
        wrong = int16(older[j] + WRONG_NOTE + _gap(two, two_steps, PITCH_CAP, pitch_weight))
        new[j + 2] = min(min(same, added), min(missed, wrong))


@numba.njit(cache=True, nogil=True)
def best_of_each(costs: Ints, starts: Ints) -> tuple[Ints, Ints]:
    """The lowest cost in each stretch `starts[i]:starts[i + 1]`, and the first place it occurs."""
    lowest, places = np.empty(len(starts) - 1, np.int32), np.empty(len(starts) - 1, np.int64)
    for i in range(len(lowest)):
        best = 1 << 40
        stretch = costs[starts[i] : starts[i + 1]]
        for j in range(len(stretch)):
            best = min(best, np.int64(stretch[j]) << 20 | j)
        lowest[i], places[i] = best >> 20, starts[i] + (best & 0xFFFFF)
    return lowest, places
