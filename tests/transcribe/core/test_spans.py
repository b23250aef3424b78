import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.spans import span_means


@given(st.sets(st.integers(0, 80), min_size=2))
def test_a_span_is_the_mean_of_the_frames_that_it_covers(quarters):
    frames, quarters = np.random.default_rng(0).random((20, 2)), sorted(quarters)
    fine = np.repeat(frames, 4, axis=0)
    expected = [fine[a:b].mean(axis=0) for a, b in zip(quarters, quarters[1:], strict=False)]
    np.testing.assert_allclose(span_means(frames, np.array(quarters) / 4), expected, atol=5e-3)
