import numpy as np

from songsearch import transcribe
from songsearch.display.synthesis import strike
from tests.music import audio_file, drum_loop, found_share, random_piece


def test_silence_has_no_notes_in_any_format(tmp_path):
    heard = transcribe(audio_file("a.wav", np.zeros(100)))
    assert len(heard.notes) == 0
    assert len(heard.beats) == 0
    for suffix in ("mid", "musicxml", "json", "csv", "svg"):
        heard.save(f"a.{suffix}")
        assert (tmp_path / f"a.{suffix}").stat().st_size


def test_auto_hears_drums_in_a_mix():
    sound, hits = drum_loop(8)
    mix = strike(random_piece(0, 18))[: len(sound)] / 2 + sound
    heard = transcribe(audio_file("a.wav", mix / 2)).notes
    assert found_share(hits[hits["pitch"] != 42], heard[heard["is_drum"]]) > 0.8
