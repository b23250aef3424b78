import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.structure import block_matching

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 8))
def test_block_posteriors_agree_with_listing_every_tiling(seed, bars):
    scores, weights = np.random.default_rng(seed).normal(size=(bars, 3)), np.zeros((bars, 3))
    for inner in itertools.product((False, True), repeat=bars - 1):
        cuts = np.flatnonzero([True, *inner, True])
        if np.diff(cuts).max() <= 3:
            weights[cuts[:-1], np.diff(cuts) - 1] += np.exp(
                scores[cuts[:-1], np.diff(cuts) - 1].sum()
            )
    log_partition, posteriors = block_matching.block_posteriors(scores)
    assert log_partition == pytest.approx(np.log(weights[0].sum()))
    assert posteriors == pytest.approx(weights / weights[0].sum())


@given(seeds, st.integers(0, 14), st.integers(1, 12))
def test_a_blocks_evidence_agrees_with_its_definition(seed, first, size):
    similarity = np.random.default_rng(seed).uniform(-1, 1, (26, 26)).astype(np.float32)
    similarity = (similarity + similarity.T) / 2
    features = block_matching.block_features(similarity, 2.0 * np.arange(27))
    bars = range(first, first + size)
    block = sum(similarity[i, j] for i in bars for j in bars if 0 < abs(i - j) <= 7) / size
    stripes = [
        np.trace(similarity[first : first + size, j:]) for j in range(26) if abs(j - first) >= size
    ]
    assert features["block"][first, size - 1] == pytest.approx(block, abs=1e-4)
    assert features["repeat"][first, size - 1] == pytest.approx(
        max([0, *stripes]) ** 2 / size, abs=1e-4
    )
