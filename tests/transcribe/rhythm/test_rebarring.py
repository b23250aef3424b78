from dataclasses import replace

import numpy as np
import pytest

from songsearch._transcribe.core.beats import Music, main_metre, main_tempo, make_beats
from songsearch._transcribe.core.notes import make_notes
from songsearch._transcribe.core.written import Metre
from songsearch._transcribe.rhythm.rebarring import rebar
from tests.transcribe.rhythm.dances import dance


def misheard(music, period, count=4):
    times = np.arange(music.beats["time"][0], music.notes["offset"].max(), period)
    return replace(music, beats=make_beats(times, np.arange(len(times)) % count + 1))


def assert_same_bars(beats, truth):
    beats = beats[beats["time"] > truth["time"][0] - 0.1][: len(truth) - 2]
    np.testing.assert_allclose(beats["time"], truth["time"][:-2], atol=0.03)
    assert list(beats["position"]) == list(truth["position"][:-2])
    assert list(beats["quarters"]) == list(truth["quarters"][:-2])


@pytest.mark.parametrize(
    ("metre", "period", "heard_period"),
    [
        ((6, 8), 0.54, 0.54),
        ((6, 8), 0.54, 0.36),
        ((3, 4), 0.5, 0.75),
        ((3, 4), 0.5, 0.5),
        ((2, 2), 0.6, 0.6),
        ((2, 2), 0.6, 0.3),
    ],
)
def test_a_metre_regroups_the_beats(metre, period, heard_period):
    truth = dance(metre, period)
    assert_same_bars(rebar(misheard(truth, heard_period), Metre(*metre)), truth.beats)


@pytest.mark.parametrize("heard_period", [0.25, 1.0, 0.585])
def test_a_tempo_finds_the_beats_that_were_played(heard_period):
    truth = dance((4, 4), 0.5)
    assert_same_bars(rebar(misheard(truth, heard_period), tempo=116), truth.beats)


@pytest.mark.parametrize("tempo", [20, 90, 400])
def test_music_without_beats_gets_them(tempo):
    music = Music(make_notes([0], [1], [60]))
    beats = rebar(music, Metre(5, 4), tempo)
    assert main_tempo(beats) == pytest.approx(tempo, rel=0.13)
    assert beats["position"].max() <= 5


def test_a_metre_alone_gives_beats_to_music_without_them():
    music = Music(dance((3, 4), 0.6).notes)
    assert main_metre(replace(music, beats=rebar(music, Metre(3, 4)))) == (3, 4)
