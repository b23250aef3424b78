import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.cover import qmax

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(2, 14), st.integers(2, 14))
def test_the_alignment_agrees_with_a_plain_one(seed, height, width):
    similarity = np.random.default_rng(seed).normal(size=(height, width)).astype(np.float32)
    stacked = similarity[:-1, :-1] + similarity[1:, 1:]
    z_scores = sum(
        (stacked - stacked.mean(axis, keepdims=True))
        / (stacked.std(axis, keepdims=True) + qmax.SPREAD_FLOOR)
        / 2
        for axis in (0, 1)
    )
    gains = np.maximum(z_scores - qmax.THRESHOLD, qmax.MIN_GAIN)
    assert qmax._gains(similarity) == pytest.approx(gains, abs=0.02)

    gains, totals = (gains + 1).astype(np.float32), np.zeros((height + 1, width + 1))
    for i, j in np.ndindex(gains.shape):
        aside = max(totals[i + 1, j], totals[i, j + 1]) - qmax.SIDE_STEP_COST
        totals[i + 2, j + 2] = max(max(totals[i + 1, j + 1], aside) + gains[i, j], 0)
    passage = qmax.best_passage(gains, 0)
    assert passage.score == pytest.approx(totals.max(), abs=1e-4)
    assert passage.score == qmax._best_score(gains)
    side_steps = (np.diff(passage.path, axis=0).sum(axis=1) == 3).sum()
    walked = gains[*passage.path.T].sum() - side_steps * qmax.SIDE_STEP_COST
    assert max(walked, 0) == pytest.approx(passage.score, abs=1e-4)
