import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.beats import make_beats
from songsearch._transcribe.structure.bars import STEPS, HeardBars, bar_edges


@given(st.lists(st.floats(0, 300), max_size=60), st.floats(0, 300))
def test_bars_tile_any_piece(downbeats, duration):
    edges = bar_edges(make_beats(sorted(downbeats), 1), duration)
    assert edges[0] == 0
    assert edges[-1] == pytest.approx(duration, abs=2e-3)
    assert (np.diff(edges) >= 0).all()
    assert len(edges) < 2000


def test_a_step_of_a_bar_is_the_mean_of_its_frames():
    activity = np.random.default_rng(0).integers(256, size=(70, 3, 88)).astype(np.uint8)
    tensor = HeardBars(activity).tensor(np.array([2, 34, 66]) / 12.5)
    assert tensor == pytest.approx(
        activity[2:66].reshape(2, STEPS, 2, 3, 88).mean(2) / 255, abs=1e-4
    )
