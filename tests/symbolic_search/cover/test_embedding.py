import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.cover import embedding

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(20, 800), st.integers(1, 11))
def test_shingles_are_the_same_in_any_key_and_place(seed, frames, key):
    contrasts = np.random.default_rng(seed).normal(size=(frames, 4, 12)).astype(np.float32) / 7
    vectors = embedding.shingle_vectors(contrasts)
    assert embedding.shingle_vectors(np.roll(contrasts, key, 2)) == pytest.approx(vectors, abs=1e-4)
    last = contrasts[(len(vectors) - 1) * embedding.HOP :][: embedding.SHINGLE]
    assert embedding.shingle_vectors(last)[0] == pytest.approx(vectors[-1], abs=1e-4)
