import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as strategies

from songsearch._transcribe.core.notes import NOTE
from songsearch.features import npz
from songsearch.features.npz import from_npz, to_npz

ARRAYS = strategies.arrays(
    strategies.integer_dtypes() | strategies.floating_dtypes(), strategies.array_shapes(min_side=0)
) | strategies.arrays(NOTE, strategies.array_shapes(max_dims=1, min_side=0))


def assert_same(found, array):
    assert found.dtype == array.dtype
    assert found.shape == array.shape
    assert found.tobytes() == array.tobytes()


@given(ARRAYS)
def test_numpy_reads_what_we_write(array):
    with np.load(io.BytesIO(to_npz({"plain": array, "turned": array.T}, 3))) as found:
        assert_same(found["plain"], array)
        assert_same(found["turned"], array.T)


@given(ARRAYS)
def test_we_read_what_numpy_writes(array):
    np.savez_compressed(file := io.BytesIO(), plain=array, turned=array.T)
    found = from_npz(file.getvalue())
    assert_same(found["plain"], array)
    assert_same(found["turned"], array.T)
    assert found["plain"].flags.writeable


def test_pickles_are_refused():
    np.savez(file := io.BytesIO(), objects=np.array([{}]))
    with pytest.raises(ValueError, match="damaged"):
        from_npz(file.getvalue())


def test_an_archive_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(npz, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="damaged"):
        from_npz(to_npz({"zeros": np.zeros(1000)}, 3))
