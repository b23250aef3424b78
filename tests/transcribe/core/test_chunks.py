"""Cutting a stream into overlapping chunks."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.chunks import chunks


@given(st.lists(st.integers(0, 30), min_size=1, max_size=8), st.integers(1, 12), st.integers(1, 6))
def test_chunks_are_slices_of_the_padded_stream(sizes, length, margin):
    stream = np.arange(1.0, sum(sizes) + 1)
    found = list(chunks(np.split(stream, np.cumsum(sizes)[:-1]), length, margin))
    assert [chunk.start for chunk in found] == list(range(0, len(stream), length))
    for data, start, size in found:
        assert size == min(length, len(stream) - start)
        assert list(data) == list(np.pad(stream, margin)[start : start + size + 2 * margin])
