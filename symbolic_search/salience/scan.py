"""A coarse alignment of a line with every place of every recording, in every key.

It is dynamic time warping in which each frame of the line advances the recording by 0, 1 or 2.
"""

import numba
import numpy as np
from numpy import int16

from songsearch._symbolic_search.salience.soft_edit import REST
from songsearch._transcribe.core.notes import Ints

BLOCK = 4096  # frames at a time, to stay in the processor's cache
UNREACHABLE = 8000
MOST_FRAMES = 120  # of a line, so that no sum overflows 16 bits


@numba.njit(cache=True, nogil=True)
def scan(costs: Ints, classes: Ints, warp_costs: Ints) -> tuple[Ints, Ints]:
    """The cost of the best alignment that ends at each frame, and the line's semitones above it.

    `costs` has shape (12, frames). For each frame of the line, `classes` has its pitch class or
    REST, and `warp_costs` the cost of not advancing by 1.
    """
    frames, reach = costs.shape[1], 2 * len(classes)
    best, keys = np.full(frames, np.iinfo(np.int16).max, int16), np.zeros(frames, np.int8)
    rows, silence = np.empty((2, BLOCK + reach + 2), int16), np.zeros(BLOCK + reach, np.int8)
    rows[:, :2] = UNREACHABLE  # frame t is at t + 2
    for block in range(0, frames, BLOCK):
        first, stop = max(block - reach, 0), min(block + BLOCK, frames)
        for key in range(12):
            old, new = rows[0, : stop - first + 2], rows[1, : stop - first + 2]
            old[2:] = 0
            for pitch_class, warp_cost in zip(classes, warp_costs):  # noqa: B905
                if pitch_class == REST:
                    _row(new, old, silence, warp_cost)
                else:
                    _row(new, old, costs[(pitch_class - key) % 12, first:stop], warp_cost)
                old, new = new, old
            _keep_lower(best[block:stop], keys[block:stop], old[block - first + 2 :], key)
    return best, keys


@numba.njit(cache=True)
def _row(new: Ints, old: Ints, costs: Ints, warp_cost: int16) -> None:
    # Every step is narrowed again, or Numba widens it to 64 bits and the lanes are lost.
    for t in range(len(new) - 2):
        bent = int16(min(old[t], old[t + 2]) + warp_cost)
        new[t + 2] = int16(int16(costs[t]) + min(old[t + 1], bent))


@numba.njit(cache=True)
def _keep_lower(best: Ints, keys: Ints, costs: Ints, key: int) -> None:
    for t in range(len(best)):
        keys[t] = key if costs[t] < best[t] else keys[t]
        best[t] = min(best[t], costs[t])
