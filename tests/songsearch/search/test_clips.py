"""Naming a recording from a clip."""

import numpy as np
import pytest
from scipy.signal import resample_poly

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import strike
from tests.music import (
    audio_file,
    performed,
    random_piece,
)
from tests.songs import cut, noisy


@pytest.mark.parametrize("seconds", [3, 8, 22])
def test_a_noisy_clip_gives_the_recording_and_the_second(recordings, seconds):
    result = recordings.search(audio_file("q.ogg", noisy(cut(2, 6.83, seconds)), "libopus"))
    best = result.results[0]
    assert result.matched
    assert result.mode == "clip"
    assert best.title == "2"
    assert best.kind == "recording"
    assert best.start == pytest.approx(6.83, abs=0.05)
    assert best.end == pytest.approx(6.83 + seconds, abs=0.05)
    assert best.transposition == 0
    assert best.tempo_ratio == 1
    assert result.uncovered == 0
    assert not {"stretched", "notes", "melody"} & result.milliseconds.keys()


def test_a_clip_that_starts_before_the_track_or_after_much_silence(recordings):
    early = np.concatenate([cut(7, 0, 4), cut(1, 0, 6)])
    best = recordings.search(audio_file("q.wav", early)).results[0]
    assert best.title == "1"
    assert best.start == 0
    assert best.end == pytest.approx(6, abs=0.1)
    late = np.pad(cut(3, 10, 8), (200 * SAMPLE_RATE, 50 * SAMPLE_RATE))
    best = recordings.search(audio_file("q.wav", late)).results[0]
    assert best.title == "3"
    assert best.kind == "recording"


@pytest.mark.parametrize("percent", [91, 99, 104, 110])
def test_a_change_of_speed_is_measured(recordings, percent):
    result = recordings.search(audio_file("q.wav", resample_poly(cut(1, 12, 9), 100, percent)))
    best = result.results[0]
    assert result.matched
    assert best.title == "1"
    assert best.kind == "recording"
    assert best.tempo_ratio == pytest.approx(percent / 100, abs=0.005)
    assert best.transposition == pytest.approx(12 * np.log2(percent / 100), abs=0.06)
    assert best.start == pytest.approx(12, abs=0.1)


def test_other_music_and_silence_match_nothing(recordings):
    for sound in (cut(9, 3, 10), np.zeros(50_000), np.zeros(10), noisy(cut(8, 0, 2))):
        assert not recordings.search(audio_file("q.wav", sound)).matched


def test_another_performance_is_the_piece_and_not_the_recording(recordings, tmp_path):
    recordings.add(tmp_path / "1.wav")
    again = performed(random_piece(1, 30), speed=1.04)
    again["onset"] += np.random.default_rng(0).uniform(0, 0.03, len(again))
    result = recordings.search(audio_file("q.wav", strike(again)[: 20 * SAMPLE_RATE]))
    assert result.matched
    assert result.results[0].title == "1"
    assert result.results[0].kind == "piece"
