import numpy as np
import pytest

from songsearch import transcribe
from songsearch._transcribe.core.beats import Music, main_metre, main_tempo
from songsearch._transcribe.core.notes import join_notes
from songsearch.display.synthesis import strike
from tests.music import audio_file
from tests.transcribe.rhythm.dances import dance


@pytest.mark.parametrize(
    ("metre", "period", "model"),
    [((6, 8), 0.52, "poly"), ((3, 4), 0.5, "poly"), ((9, 8), 0.5, "poly"), ((6, 8), 0.55, "mono")],
)
def test_the_metre_of_a_dance_is_heard(metre, period, model):
    played = dance(metre, period, is_accompanied=model == "poly")
    heard = transcribe(audio_file("a.wav", strike(played.notes)), model=model)
    assert main_metre(Music(heard.notes, heard.beats)) == metre
    assert main_tempo(heard.beats) == pytest.approx(60 / period, rel=0.02)


def test_a_set_of_two_dances_changes_metre_once():
    jig = dance((6, 8), 0.52, bars=64)
    waltz = dance((3, 4), 0.44, bars=72, start=jig.notes["offset"].max())
    sound = strike(join_notes([jig.notes, waltz.notes]))
    beats = transcribe(audio_file("a.wav", sound), model="drums").beats
    changes = beats["time"][1:][np.diff(beats["quarters"]) != 0]
    assert changes == pytest.approx([waltz.beats["time"][0]], abs=3)
    assert main_tempo(beats[beats["quarters"] == 1]) == pytest.approx(60 / 0.44, rel=0.02)
