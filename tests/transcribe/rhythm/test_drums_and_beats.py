import numpy as np
import pytest

from songsearch import transcribe
from tests.music import audio_file, drum_loop, found_share


def test_drums_and_their_beat():
    sound, hits = drum_loop(8)
    heard = transcribe(audio_file("a.wav", sound), model="drums")
    assert found_share(hits, heard.notes) > 0.75
    assert found_share(heard.notes, hits) > 0.75
    assert np.median(np.diff(heard.beats["time"])) == pytest.approx(0.5, abs=0.01)
