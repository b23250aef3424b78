import numpy as np
import pytest

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.rhythm.beat_tracking import track_beats


@pytest.mark.parametrize("metre", [3, 4])
def test_beats_are_followed_through_a_change_of_tempo(metre):
    times = 1 + np.cumsum(np.concatenate([np.linspace(0.6, 0.5, 20), np.full(20, 0.38)]))
    positions = (np.arange(40) + 1) % metre + 1
    shapes = np.maximum(1 - np.abs(np.arange(25 * FRAME_RATE)[:, None] - times * FRAME_RATE) / 3, 0)
    shapes[:, 9] = 0  # a beat that nobody plays
    beats = track_beats(0.8 * shapes.sum(axis=1), 0.6 * shapes[:, positions == 1].sum(axis=1))
    np.testing.assert_allclose(beats["time"], times, atol=0.03)
    assert list(beats["position"]) == list(positions)
