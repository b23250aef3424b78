"""The edit distance on known slips. tests/gate compares it with its slow twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.lines import describe
from tests.music import melody

PITCHES = [60, 62, 64, 67, 65, 64, 72, 71, 69, 65, 62, 59, 60]


@given(st.floats(-20, 20), st.floats(0.5, 2), st.integers(0, 5))
def test_edit_distance_ignores_key_and_tempo(key, speed, start):
    lengths = np.resize([0.5, 0.25, 0.25, 0.75], len(PITCHES))
    line = describe(melody(PITCHES, lengths))
    query = describe(
        melody(np.add(PITCHES, key)[start : start + 8], lengths[start : start + 8] / speed)
    )
    [report] = edit.align(query, line, np.array([[0, len(line), start + 7]]), edit.WRITTEN_COSTS)
    assert report[edit.FIRST] == start
    assert report[edit.LAST] == start + 7
    assert report[edit.KEY] == pytest.approx(key, abs=1e-3)
    assert report[edit.TEMPO] == pytest.approx(speed, abs=1e-3)


@pytest.mark.parametrize(
    ("middle", "lengths", "shape"),
    [
        ([64, 64, 72], [0.25, 0.25, 0.5], (2, 1)),
        ([72, 64], [0.5, 0.5], (2, 2)),
        ([64, 50, 72], [0.5, 0.1, 0.5], (1, 0)),
        ([72], [0.5], (0, 1)),
    ],
)
def test_each_slip_is_one_step(middle, lengths, shape):
    query = describe(melody(PITCHES[:5] + middle + PITCHES[7:], [0.5] * 5 + lengths + [0.5] * 6))
    _, steps = edit.best_path(query, describe(melody(PITCHES)), 12, edit.WRITTEN_COSTS)
    shapes = [(i1 - i0, j1 - j0) for i0, i1, j0, j1 in steps.tolist()]
    assert [found for found in shapes if found != (1, 1)] == [shape]
