"""Several players in a room, and hums against recordings, through the networks."""

import numpy as np
import pytest

from songsearch import Library
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import join_notes
from songsearch.display.synthesis import hum, strike
from tests.music import audio_file, melody, midi_file, performed

D_MAJOR = np.array([62, 64, 66, 67, 69, 71, 73, 74, 76, 78, 79])
REEL_SECONDS = 32


def reel(seed):
    rng = np.random.default_rng(seed)
    places = rng.choice((-2, -1, 1, 2, 3), 200).cumsum() % (2 * len(D_MAJOR) - 2)
    return melody(D_MAJOR[len(D_MAJOR) - 1 - np.abs(places - len(D_MAJOR) + 1)], REEL_SECONDS / 200)


def session(notes):
    """Two players an octave apart, over a drone and chatter."""
    end = notes["offset"][-1]
    drone = melody(np.full(int(end), notes["pitch"].min() - 12), 1.0)
    sound = strike(join_notes([notes, performed(notes, -12, start=notes["onset"][0]), drone]))
    sound = sound[: int(end * SAMPLE_RATE)]
    return sound + np.random.default_rng(0).normal(0, sound.std() / 4, len(sound))


@pytest.fixture
def reels(tmp_path):
    with Library() as library:
        library.add([midi_file(tmp_path / f"{seed}.mid", reel(seed)) for seed in range(6)])
        yield library


@pytest.fixture
def two_tunes():
    return audio_file("set.wav", np.concatenate([session(reel(seed)) for seed in (4, 1)]))


def test_a_room_names_its_tune(reels):
    passage = reel(2)[50:120]
    result = reels.search(audio_file("q.wav", session(performed(passage, 3, 0.9))), explain=True)
    best = result.results[0]
    assert result.matched
    assert (best.title, best.matcher) == ("2", "tune")
    assert best.start == pytest.approx(passage["onset"][0], abs=0.7)
    assert best.transposition % 12 == pytest.approx(3, abs=0.2)
    assert best.tempo_ratio == pytest.approx(0.9, rel=0.1)
    assert np.mean([step["operation"] == "match" for step in best.alignment]) > 0.8


def test_a_quick_hum_is_still_a_hum(reels):
    sung = performed(reel(2)[50:100], -12, 0.7)
    result = reels.search(audio_file("q.wav", hum(sung)), explain=True)
    assert result.results[0].title == "2"
    assert result.mode == "hum"
    assert result.heard["pitch"]


def test_a_sure_tune_spares_the_other_matchers_the_scores(reels):
    result = reels.search(audio_file("q.wav", session(reel(2)[:70])))
    assert "tune" in result.milliseconds
    assert not {"harmony", "melody"} & set(result.milliseconds)


def test_a_tune_that_is_not_there_does_not_match(reels):
    assert not reels.search(audio_file("q.wav", session(reel(9)[:70]))).matched


def test_a_search_with_a_set_says_where_each_tune_lies(reels, two_tunes, run):
    spans = {hit.title: (hit.query_start, hit.query_end) for hit in reels.search(two_tunes).results}
    assert spans["4"] == pytest.approx((0, REEL_SECONDS), abs=2)
    assert spans["1"] == pytest.approx((REEL_SECONDS, 2 * REEL_SECONDS), abs=2)
    lines = run("search", two_tunes)[1].splitlines()
    assert [line[-1] for line in lines if "of the query" in line] == ["4", "1"]


def test_scan_says_where_each_tune_of_a_set_starts(reels, two_tunes):
    found = [played for played in reels.scan(two_tunes) if played.id]
    assert [played.title for played in found] == ["4", "1"]
    assert [played.start for played in found] == pytest.approx([0, REEL_SECONDS], abs=2)


def test_typed_notes_find_their_place_in_a_recordings_salience(library, tmp_path):
    rng = np.random.default_rng(1)
    tune = melody(60 + rng.integers(1, 9, 40).cumsum() % 10, rng.choice([0.3, 0.6], 40), 0.3)
    voice, chords = hum(tune), melody(np.resize([38, 43, 45], 24), 1.0)
    mix = 0.3 * strike(join_notes([chords, performed(chords, 19, start=0)]))
    mix[: len(voice)] += voice
    library.add(audio_file(tmp_path / "song.wav", mix))
    passage = tune[12:30]
    notes = " ".join(
        f"{n['pitch'] + 5:.0f}:{(n['offset'] - n['onset']) / 0.3:.0f}" for n in passage
    )
    result = library.search(notes=notes, using="lead")
    [hit] = result.results
    assert result.matched
    assert hit.start == pytest.approx(passage["onset"][0], abs=0.3)
    assert hit.transposition == pytest.approx(5, abs=0.4)
