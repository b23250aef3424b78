import numpy as np
import pytest

from songsearch import transcribe
from songsearch.display.synthesis import hum
from tests.music import TUNES, audio_file, found_share, performed

ODE = TUNES["Ode to Joy"].notes


@pytest.mark.parametrize(
    ("semitones", "harmonics"), [(-12.4, 6), (39, 1)], ids=["sung", "whistled"]
)
def test_one_voice_keeps_its_own_pitch_and_its_repeated_notes(semitones, harmonics):
    sung = performed(ODE[:15], semitones)
    heard = transcribe(audio_file("a.wav", hum(sung, harmonics=harmonics)))
    assert heard.model == "mono"
    assert len(heard.notes) == 15
    assert found_share(sung, heard.notes, 0.06) == 1
    assert np.mean(heard.notes["pitch"] - sung["pitch"]) == pytest.approx(0, abs=0.15)
