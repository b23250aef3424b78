"""The weighted edit distance between a line and a salience, whose symbols are soft.

Each note takes a run of frames, and earns what they say for its pitch class. So a wrong note is a
substitution, a run of no frames a deletion, and an ornament costs only the frames that it fills.
A run pays for differing from the note's length, and the key may drift from note to note.
tests/symbolic_search/salience/test_soft_edit.py says the same in plain Python.
"""

from typing import NamedTuple

import numba
import numpy as np

from songsearch._symbolic_search.salience.gains import Gains
from songsearch._transcribe.core.notes import Floats, Ints

REST = -1  # in place of a pitch class
NEVER = np.float32(-1e6)
# A run is between these shares of its note's length, give or take a frame.
SHORTEST_SHARE = 0.45
LONGEST_SHARE = 1.8
SLACK_FRAMES = 1.5  # added to both lengths, so that a frame's error is little to a short note
NOTE, KEY, FIRST_FRAME, STOP_FRAME = range(4)  # the columns of a path


class SoftCosts(NamedTuple):
    """In nats. training/fitting/salience.py fits them."""

    rhythm: float  # for the squared log ratio of a run's length to its note's
    rhythm_cap: float
    rest_rhythm: float  # the same for a rest
    onset: float  # what a note earns if its class starts just where it does
    drift: float  # moving to the next key


class Template(NamedTuple):
    """A line as it is laid over the frames, with one value for each note or rest."""

    classes: Ints
    frames: Floats  # its expected length
    weights: Floats  # what it earns is the mean gain of its run, times this


class Alignment(NamedTuple):
    score: float  # nats
    path: Ints  # a row for each note that is used


def best_score(gains: Gains, line: Template, keys: int, costs: SoftCosts, *, local: bool) -> float:
    """Of the whole line against any frames or, if `local`, of any part of it.

    `keys` is how many neighbouring classes the line may drift through; the middle one is its own.
    """
    table = fill(*gains, line.classes, line.frames, line.weights, keys, costs, local)
    return float((table if local else table[-1]).max())


def best_alignment(
    gains: Gains, line: Template, keys: int, costs: SoftCosts, *, local: bool
) -> Alignment:
    """As `best_score`, with the path."""
    table = fill(*gains, line.classes, line.frames, line.weights, keys, costs, local)
    return Alignment(*_trace(table, *gains, line.classes, line.frames, line.weights, costs, local))


@numba.njit(cache=True, nogil=True, fastmath=True)
def fill(
    sums: Floats, onsets: Floats, classes: Ints, frames: Floats, weights: Floats,
    keys: int, costs: SoftCosts, local: bool,
) -> Floats:  # fmt: skip
    """[n, k, t] is the best score of the notes before n, in key k at last, ending before frame t.

    A row depends on the row before it only, so the loops over frames run on vector lanes.
    """
    size = sums.shape[1]
    table = np.empty((len(classes) + 1, keys, size), np.float32)
    table[0] = 0
    before = np.empty((keys, size), np.float32)
    drift, onset = np.float32(costs.drift), np.float32(costs.onset)
    for n in range(len(classes)):
        for k in range(keys):
            own, start, row = table[n, k], before[k], table[n + 1, k]
            below, above = table[n, max(k - 1, 0)], table[n, min(k + 1, keys - 1)]
            for t in range(size):
                start[t] = max(own[t], max(below[t], above[t]) - drift)
                row[t] = 0 if local else NEVER
        shortest, longest = _run_lengths(frames[n], size)
        for d in range(shortest, longest + 1):
            timing = _timing(d, frames[n], classes[n], costs)
            scale = weights[n] / max(np.float32(d), frames[n])
            for k in range(keys):
                start, row = before[k], table[n + 1, k, d:]
                if classes[n] == REST or d == 0:
                    for t in range(size - d):
                        row[t] = max(row[t], start[t] - timing)
                else:
                    c = (classes[n] + k - keys // 2) % len(sums)
                    first, stop, rise = sums[c], sums[c, d:], onsets[c]
                    for t in range(size - d):
                        gain = scale * (stop[t] - first[t]) + onset * rise[t]
                        row[t] = max(row[t], start[t] - timing + gain)
    return table


@numba.njit(cache=True, inline="always")
def _run_lengths(frames: float, size: int) -> tuple[int, int]:
    return max(int(SHORTEST_SHARE * frames - 0.5), 0), min(
        int(LONGEST_SHARE * frames + 1.5), size - 1
    )


@numba.njit(cache=True, fastmath=True, inline="always")
def _timing(run: int, frames: float, pitch_class: int, costs: SoftCosts) -> np.float32:
    weight = costs.rest_rhythm if pitch_class == REST else costs.rhythm
    log_ratio = np.log((run + SLACK_FRAMES) / (frames + SLACK_FRAMES))
    return np.float32(min(weight * log_ratio**2, costs.rhythm_cap))


@numba.njit(cache=True)
def _trace(
    table: Floats, sums: Floats, onsets: Floats, classes: Ints, frames: Floats, weights: Floats,
    costs: SoftCosts, local: bool,
) -> tuple[float, Ints]:  # fmt: skip
    """Backtrack from the best cell, by finding the step that led into each."""
    _, keys, size = table.shape
    best = np.argmax(table) if local else len(classes) * keys * size + np.argmax(table[-1])
    last, k, t = best // (keys * size), best // size % keys, best % size
    score, path, n = table[last, k, t], np.empty((last, 4), np.int64), last
    while n and table[n, k, t] > (0 if local else NEVER / 2):
        n -= 1
        c = (classes[n] + k - keys // 2) % len(sums)
        shortest, longest = _run_lengths(frames[n], t + 1)
        most, run, earlier_key = -np.inf, 0, k
        for d in range(shortest, longest + 1):
            step = -_timing(d, frames[n], classes[n], costs)
            if classes[n] != REST and d:
                step += weights[n] / max(d, frames[n]) * (sums[c, t] - sums[c, t - d])
                step += costs.onset * onsets[c, t - d]
            for key in range(max(k - 1, 0), min(k + 2, keys)):
                total = table[n, key, t - d] + step - costs.drift * abs(key - k)
                if total > most:
                    most, run, earlier_key = total, d, key
        path[n, NOTE], path[n, KEY] = n, k - keys // 2
        path[n, FIRST_FRAME], path[n, STOP_FRAME] = t - run, t
        k, t = earlier_key, t - run
    return score, path[n:]
