import numpy as np
import pytest

from songsearch._symbolic_search.salience.scan import BLOCK, scan
from songsearch._symbolic_search.salience.soft_edit import REST


def plain_scan(costs, classes, warp_costs, key):
    totals = np.zeros(costs.shape[1])
    for pitch_class, warp_cost in zip(classes, warp_costs, strict=True):
        padded = np.append([np.inf, np.inf], totals)
        totals = np.minimum(padded[1:-1], np.minimum(padded[:-2], padded[2:]) + warp_cost)
        if pitch_class != REST:
            totals += costs[(pitch_class - key) % 12]
    return totals


@pytest.mark.parametrize("frames", [1, 50, 2 * BLOCK + 7])
def test_the_scan_agrees_with_plain_numpy(frames):
    rng = np.random.default_rng(frames)
    costs = rng.integers(-50, 128, (12, frames)).astype(np.int8)
    classes, warp_costs = rng.integers(REST, 12, 30), rng.integers(0, 41, 30).astype(np.int16)
    by_key = np.array([plain_scan(costs, classes, warp_costs, key) for key in range(12)])
    best, keys = scan(costs, classes, warp_costs)
    np.testing.assert_array_equal(best, by_key.min(axis=0))
    np.testing.assert_array_equal(keys, by_key.argmin(axis=0))
