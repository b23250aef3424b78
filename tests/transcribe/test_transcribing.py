import numpy as np
import pytest

from songsearch import transcribe
from songsearch._transcribe.core.axes import FRAME_RATE, SAMPLE_RATE
from songsearch._transcribe.pitch.tuning import resolve_tuning
from songsearch._transcribe.rhythm.beat_tracking import track_beats
from songsearch._transcribe.rhythm.beats_from_notes import count_beats
from songsearch.display.synthesis import hum, strike
from tests.music import TUNES, audio_file, drum_loop, found_share, melody, performed, random_piece

ODE = TUNES["Ode to Joy"].notes


@pytest.mark.parametrize(
    ("semitones", "harmonics"), [(-12.4, 6), (39, 1)], ids=["sung", "whistled"]
)
def test_one_voice_keeps_its_own_pitch_and_its_repeated_notes(semitones, harmonics):
    sung = performed(ODE[:15], semitones)
    heard = transcribe(audio_file("a.wav", hum(sung, harmonics=harmonics)))
    assert (heard.model, len(heard.notes), found_share(sung, heard.notes, 0.06)) == ("mono", 15, 1)
    assert np.mean(heard.notes["pitch"] - sung["pitch"]) == pytest.approx(0, abs=0.15)


def test_polyphony_is_the_same_wherever_chunks_meet():
    played = random_piece(0)
    sound = strike(played)
    heard = transcribe(audio_file("a.wav", sound))
    assert heard.model == "poly" and not heard.notes["is_drum"].any()
    assert min(found_share(played, heard.notes), found_share(heard.notes, played)) > 0.85
    later = transcribe(
        audio_file("b.wav", np.pad(sound, (61 * SAMPLE_RATE, 0)), rate=44100), model="poly"
    ).notes
    later["onset"] -= 61
    assert min(found_share(heard.notes, later, 0.01), found_share(later, heard.notes, 0.01)) > 0.96


def test_silence_has_no_notes_in_any_format(tmp_path):
    heard = transcribe(audio_file("a.wav", np.zeros(100)))
    assert len(heard.notes) == len(heard.beats) == 0
    for suffix in ("mid", "musicxml", "json", "csv", "svg"):
        heard.save(f"a.{suffix}")
        assert (tmp_path / f"a.{suffix}").stat().st_size


def test_drums_and_their_beat():
    sound, hits = drum_loop(8)
    heard = transcribe(audio_file("a.wav", sound), model="drums")
    assert min(found_share(hits, heard.notes), found_share(heard.notes, hits)) > 0.75
    assert np.median(np.diff(heard.beats["time"])) == pytest.approx(0.5, abs=0.01)


def test_auto_hears_drums_in_a_mix():
    sound, hits = drum_loop(8)
    mix = strike(random_piece(0, 18))[: len(sound)] / 2 + sound
    heard = transcribe(audio_file("a.wav", mix / 2)).notes
    assert found_share(hits[hits["pitch"] != 42], heard[heard["is_drum"]]) > 0.8


@pytest.mark.parametrize("metre", [3, 4])
def test_beats_are_followed_through_a_change_of_tempo(metre):
    times = 1 + np.cumsum(np.concatenate([np.linspace(0.6, 0.5, 20), np.full(20, 0.38)]))
    positions = (np.arange(40) + 1) % metre + 1
    shapes = np.maximum(1 - np.abs(np.arange(25 * FRAME_RATE)[:, None] - times * FRAME_RATE) / 3, 0)
    shapes[:, 9] = 0  # a beat that nobody plays
    beats = track_beats(0.8 * shapes.sum(axis=1), 0.6 * shapes[:, positions == 1].sum(axis=1))
    np.testing.assert_allclose(beats["time"], times, atol=0.03)
    assert list(beats["position"]) == list(positions)


@pytest.mark.parametrize("title", ["Ode to Joy", "Amazing Grace"])
def test_one_voice_is_counted_from_its_note_lengths(title):
    notes, truth = TUNES[title].notes.copy(), TUNES[title].beats
    notes["onset"] += np.random.default_rng(0).normal(0, 0.02, len(notes))
    beats = count_beats(notes)
    np.testing.assert_allclose(beats["time"][:24], truth["time"][:24], atol=0.08)
    assert beats["position"].max() == truth["position"].max()


def test_a_drifting_singer_gets_the_scale_that_was_meant():
    meant = ODE[:30]["pitch"]
    sung = melody(meant - np.linspace(0, 1.1, 30) + np.random.default_rng(0).normal(0, 0.12, 30))
    assert list(np.diff(resolve_tuning(sung)["pitch"])) == list(np.diff(meant))
