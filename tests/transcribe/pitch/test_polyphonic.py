import numpy as np

from songsearch import transcribe
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import strike
from tests.music import audio_file, found_share, random_piece


def test_polyphony_is_the_same_wherever_chunks_meet():
    played = random_piece(0)
    sound = strike(played)
    heard = transcribe(audio_file("a.wav", sound))
    assert heard.model == "poly"
    assert not heard.notes["is_drum"].any()
    assert found_share(played, heard.notes) > 0.85
    assert found_share(heard.notes, played) > 0.85
    later = transcribe(
        audio_file("b.wav", np.pad(sound, (61 * SAMPLE_RATE, 0)), rate=44100), model="poly"
    ).notes
    later["onset"] -= 61
    assert found_share(heard.notes, later, 0.01) > 0.96
    assert found_share(later, heard.notes, 0.01) > 0.96
