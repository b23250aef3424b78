"""Small catalogues, copies, and queries that are not music."""

import numpy as np
import pytest

from songsearch import Library
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import hum
from tests.music import TUNES, audio_file, band, melody, midi_file, performed, random_piece

ODE = "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4 E4:1.5 D4:0.5 D4:2"
TWINKLE = [60, 60, 67, 67, 69, 69, 67, 65, 65, 64, 64, 62, 62, 60]


def after_silence(sound):
    return np.pad(sound, (8 * SAMPLE_RATE, 0))


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """They open with digital silence, and are cut off in the middle of a note."""
    folder = tmp_path_factory.mktemp("recordings")
    for seed in range(4):
        sound = band(random_piece(seed, 12), seed)[: 10 * SAMPLE_RATE]
        audio_file(folder / f"{seed}.wav", after_silence(sound))
    with Library(folder / "catalogue.db", cache=folder) as library:
        library.add(folder.glob("*.wav"), jobs=1)
        yield library


@pytest.mark.parametrize("title", sorted(set(TUNES) - {"Ode to Joy"}))
def test_the_only_track_is_no_match_for_another_tune(title):
    with Library() as library:
        library.add(midi_file("only.mid", TUNES[title].notes))
        assert not library.search(notes=ODE).matched
        assert library.search(midi_file("own.mid", TUNES[title].notes[:20])).matched


@pytest.mark.parametrize("notes", ["C4 D4 E4", "E4 E4 F4 G4", "C4 C4 G4"])
def test_a_few_notes_are_no_match_even_if_they_fit(tunes, notes):
    result = tunes.search(notes=notes)
    assert result.results
    assert not result.matched


@pytest.mark.parametrize("seed", range(3))
def test_a_shared_silence_is_no_match(recordings, seed):
    sound = after_silence(hum(performed(TUNES["Greensleeves"].notes[:16], -3 * seed), seed))
    result = recordings.search(audio_file("q.wav", sound))
    assert not result.matched
    assert {hit.kind for hit in result.results} == {"piece"}


def test_clicks_beeps_and_sirens_are_no_match(recordings):
    time = np.arange(6 * SAMPLE_RATE) / SAMPLE_RATE
    hiss = np.random.default_rng(0).normal(0, 1e-3, len(time))
    clicks = hiss + 0.5 * (time % 1.3 < 0.002)
    beeps = hiss + 0.3 * np.sin(2 * np.pi * 784 * time) * (time % 0.5 < 0.3)
    siren = hum(melody([67, 72] * 8, 0.5))
    for sound in (clicks, beeps, siren):
        assert not recordings.search(audio_file("q.wav", sound)).matched


def test_copies_of_a_tune_leave_it_as_sure(tunes):
    alone = tunes.search(notes=ODE).results[0].confidence
    ode = TUNES["Ode to Joy"].notes
    tunes.add([midi_file(f"{key}.mid", performed(ode, key)) for key in range(1, 7)])
    result = tunes.search(notes=ODE, top=7)
    assert result.matched
    assert [hit.confidence for hit in result.results] == pytest.approx([alone] * 7, abs=0.02)


def test_forty_copies_of_a_recording_leave_it_as_sure():
    sound, rng = band(random_piece(0, 8)), np.random.default_rng(0)
    clip = audio_file("q.wav", (sound + rng.normal(0, sound.std(), len(sound)))[40_000:110_000] / 3)
    copies = [audio_file(f"{i}.wav", sound * (1 - i / 100)) for i in range(40)]
    with Library() as library:
        library.add(copies[0], fingerprints_only=True)
        alone = library.search(clip).results[0].confidence
        library.add(copies, fingerprints_only=True, jobs=1)
        result = library.search(clip)
    assert result.matched
    assert result.results[0].confidence == pytest.approx(alone, abs=0.02)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("notes", ["C C G G A A G F F E E D D C", "c4 c g g a a g f f e e d d c"])
def test_notes_without_octaves_fit_any_octave(tunes, notes, strict):
    tunes.add(midi_file("leaps.mid", melody(np.array(TWINKLE) + 2)))
    result = tunes.search(notes=notes, strict=strict, explain=True, where="title:leaps")
    [hit] = result.results
    assert hit.transposition == -2
    assert [step["operation"] for step in hit.alignment] == ["match"] * len(TWINKLE)
    assert [step["track"][0][1] - 2 for step in hit.alignment] == TWINKLE


def test_a_table_lists_plausible_results_and_json_lists_all(tunes, run):
    _, table, _ = run("search", "--notes", ODE)
    assert "Ode to Joy" in table
    assert " 0%" not in table
    assert len(tunes.search(notes=ODE, top=5).results) == 5
