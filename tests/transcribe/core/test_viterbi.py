"""The Viterbi path against every path."""

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.viterbi import cheapest_path

seeds = st.integers(0, 10_000)


@given(seeds)
def test_viterbi(seed):
    rng = np.random.default_rng(seed)
    costs, moves = rng.random((5, 3)), rng.random((3, 3))
    best = min(
        product(range(3), repeat=5),
        key=lambda p: costs[range(5), p].sum() + moves[p[1:], p[:-1]].sum(),
    )
    _, path = cheapest_path(costs, moves)
    assert tuple(path) == best
