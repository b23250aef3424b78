import numpy as np
import pytest

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.rhythm.beat_tracking import candidate_beats
from songsearch._transcribe.rhythm.downbeats import find_bars


def peaks_at(times, seconds):
    frames = np.arange(seconds * FRAME_RATE)[:, None]
    return 0.8 * np.maximum(1 - np.abs(frames - times * FRAME_RATE) / 3, 0).sum(axis=1)


def test_the_free_candidate_follows_a_change_of_tempo():
    times = 1 + np.cumsum(np.concatenate([np.linspace(0.6, 0.5, 20), np.full(20, 0.38)]))
    beat = peaks_at(np.delete(times, 9), 25)  # nobody plays one of them
    free = candidate_beats(beat, beat / 4)[0]
    np.testing.assert_allclose(free[(free > 1.3) & (free < times[-1] + 0.2)], times, atol=0.03)


def test_half_time_is_a_candidate_and_keeps_the_downbeats():
    times = np.arange(0.2, 20, 0.4)
    candidates = candidate_beats(peaks_at(times, 20), peaks_at(times[1::4], 20))
    halved = [each for each in candidates if len(each) == len(times) // 2]
    np.testing.assert_allclose(halved[0], times[1::2], atol=0.03)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_bars_start_with_an_upbeat_and_ignore_a_stray_accent(count):
    positions = (np.arange(40) + 1) % count + 1
    log_odds = np.where(positions == 1, 2.0, -2.0)
    log_odds[12] = 4
    assert list(find_bars(log_odds, count).positions) == list(positions)


def test_the_metre_changes_at_the_bar_where_the_accents_do():
    positions = np.array([1, 2, 3, 4] * 10 + [1, 2, 3] * 12)
    expected = np.where(np.arange(len(positions)) < 48, 4, 3)
    assert list(find_bars(np.where(positions == 1, 3, -3), expected).positions) == list(positions)
