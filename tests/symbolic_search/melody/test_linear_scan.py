"""The vectorised scan against a plain recursion."""

from functools import cache

import numpy as np
import pytest

from songsearch._symbolic_search.melody.linear_scan import BLOCK, ScanCosts, best_of_each, scan


def slow_scan(query, steps, openings, c):
    def gap(a, b, cap, weight):
        return min(abs(a - b), cap) * weight // 8

    @cache
    def cost(i, j):
        if i <= 0:
            inside = 16 - openings[j]
            return 8000 if i else inside * c.mid_phrase // 16 + (c.later_phrase if inside else 0)
        if j < 2:
            return cost(i - 1, j) + c.wrong_note
        one, two = query[0][i], query[0][i] + query[0][i - 1]
        step, both = steps[0][j], steps[0][j] + steps[0][j - 1]
        timing = gap(query[1][i], steps[1][j], c.rhythm_cap, c.rhythm)
        if i == len(query[0]) - 1:
            timing = 0
        extra = c.extra_note + min(abs(one), abs(two - one), 8) // 2
        return min(
            cost(i - 1, j - 1) + timing + gap(one, step, c.pitch_cap, c.pitch),
            cost(i - 2, j - 1) + extra + gap(two, step, c.pitch_cap, c.pitch),
            cost(i - 1, j - 2) + c.missed_note + gap(one, both, c.pitch_cap, c.pitch),
            cost(i - 2, j - 2) + c.wrong_note + gap(two, both, c.pitch_cap, c.pitch),
        )

    return [cost(len(query[0]) - 1, j) for j in range(len(openings))]


@pytest.mark.parametrize(("notes", "size"), [(3, 3), (3, 40), (9, BLOCK + 60), (14, 2 * BLOCK + 1)])
def test_scan(notes, size):
    rng, costs = np.random.default_rng(size), ScanCosts(8, 5, 24, 20, 13, 11, 19, 19, 4, 4)
    query, steps = (rng.integers(-30, 30, (2, n)).astype(np.int16) for n in (notes, size))
    openings = rng.integers(0, 17, size).astype(np.int8)
    fast = scan(query, steps, openings, costs)
    assert fast.tolist() == slow_scan(query.tolist(), steps.tolist(), openings.tolist(), costs)
    lowest, places = best_of_each(fast, np.array([0, 2, size]))
    assert list(lowest) == [min(fast[:2]), min(fast[2:])]
    assert list(places) == [fast[:2].argmin(), 2 + fast[2:].argmin()]
