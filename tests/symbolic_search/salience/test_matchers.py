from dataclasses import replace

import numpy as np
import pytest

from songsearch._symbolic_search.melody.lines import describe
from songsearch._symbolic_search.query import Melody, Options, SymbolicQuery
from songsearch._symbolic_search.salience.matcher import SalienceMatcher
from songsearch._symbolic_search.salience.tunes import TuneMatcher
from songsearch._symbolic_search.segments import TrackFeatures
from songsearch._transcribe.core.notes import make_notes
from songsearch._transcribe.core.salience import (
    PITCH,
    SEARCH_STEP,
    SUNG,
    no_salience,
    salience_of_notes,
)
from songsearch.search.phrases import lead_windows
from tests.music import melody, performed

SCALE = np.array([60, 62, 64, 65, 67, 69, 71, 72, 74])


def tune(seed, seconds=(0.3, 0.3, 0.6), notes=90):
    rng = np.random.default_rng(seed)
    steps = rng.integers(1, len(SCALE), notes).cumsum() % len(SCALE)  # no note repeats
    return melody(SCALE[steps], rng.choice(seconds, notes))


def doubtful(notes, seed=0):
    """A drone is always likelier than the melody, which is now and then an octave off."""
    salience = salience_of_notes(notes)
    salience[:, 1] = salience[:, 0]
    salience[:, 1, SUNG] *= 0.4
    salience[:, 1, PITCH] -= 12 * (np.random.default_rng(seed).random(len(salience)) < 0.2)
    salience[:, 0, PITCH], salience[:, 0, SUNG] = 50, 0.5
    return salience


def search_recordings(saliences, phrase, **options):
    tracks = {
        str(i): TrackFeatures(make_notes(), [], is_recording=True, salience=salience)
        for i, salience in enumerate(saliences)
    }
    matcher, query = (
        SalienceMatcher(),
        SymbolicQuery(melodies=(Melody((describe(phrase),), **options),)),
    )
    return matcher.search(query, [matcher.segment_of(tracks)], Options())


@pytest.mark.parametrize(("semitones", "tempo"), [(0, 1), (-7, 1.4), (15, 0.6)])
def test_a_phrase_is_found_where_it_is_never_the_likeliest_pitch(semitones, tempo):
    passage = tune(3)[40:56]
    best = search_recordings(
        [doubtful(tune(seed)) for seed in range(8)], performed(passage, semitones, tempo)
    )[0]
    assert best.track_id == "3"
    assert best.start == pytest.approx(passage["onset"][0], abs=0.2)
    assert best.end == pytest.approx(passage["offset"][-1], abs=0.3)
    assert best.transposition == pytest.approx(semitones, abs=0.2)
    assert best.tempo_ratio == pytest.approx(tempo, rel=0.1)


def test_a_long_phrase_is_found_at_half_its_tempo():
    slow = performed(tune(1), speed=0.5)
    [match] = search_recordings([salience_of_notes(slow)], tune(1)[20:75])
    assert match.start == pytest.approx(slow["onset"][20], abs=0.3)
    assert {step.operation for step in match.alignment()} == {"match"}


def test_a_recording_without_a_salience_is_passed_over():
    [match] = search_recordings([no_salience(), doubtful(tune(1)), no_salience()], tune(1)[5:21])
    assert match.track_id == "1"


def test_the_alignment_names_a_wrong_note():
    passage = tune(0)[10:26].copy()
    passage["pitch"][7] += 1.0 if passage["pitch"][7] % 12 in (0, 2, 5, 7, 9) else -1.0
    [match] = search_recordings([salience_of_notes(tune(0))], passage)
    operations = [step.operation for step in match.alignment()]
    assert operations == ["match"] * 7 + ["substitution"] + ["match"] * 8


def test_a_repeat_is_listed_and_speaks_for_the_match():
    once = salience_of_notes(tune(0, notes=40))
    phrase = tune(0, notes=40)[10:26]
    [alone] = search_recordings([once], phrase)
    [repeated] = search_recordings([np.concatenate([once, once])], phrase)
    assert not alone.repeats()
    assert abs(repeated.repeats()[0] - repeated.start) == pytest.approx(len(once) / 25, abs=0.4)
    assert repeated.evidence.features["repeat"] > alone.evidence.features["repeat"]


def test_a_recording_shorter_than_the_phrase_is_no_match():
    assert not search_recordings([salience_of_notes(tune(0, notes=2))], tune(0, notes=30))


def search_tunes(salience):
    reels = {str(seed): tune(seed, (0.15,), 200) for seed in range(8)}
    tracks = {name: TrackFeatures(n, [describe(n)], False) for name, n in reels.items()}
    matcher = TuneMatcher()
    query = SymbolicQuery(leads=lead_windows(np.repeat(salience, SEARCH_STEP, axis=0)))
    return matcher.search(query, [matcher.segment_of(tracks)], Options())


def test_a_played_tune_gives_its_place_key_and_tempo():
    passage = tune(5, (0.15,), 200)[60:130]
    best = search_tunes(salience_of_notes(performed(passage, -2, 0.8)))[0]
    assert best.track_id == "5"
    assert best.start == pytest.approx(passage["onset"][0], abs=0.3)
    assert best.transposition == pytest.approx(-2, abs=0.1)
    assert best.tempo_ratio == pytest.approx(0.8, rel=0.1)
    assert {step.operation for step in best.alignment()} == {"match"}


def test_each_tune_of_a_set_has_its_place_in_the_query():
    matches = search_tunes(
        np.concatenate([salience_of_notes(tune(seed, (0.15,), 200)) for seed in (2, 6)])
    )
    spans = {match.track_id: (match.query_start, match.query_end) for match in matches[:4]}
    assert spans["2"] == pytest.approx((0, 30), abs=1)
    assert spans["6"] == pytest.approx((30, 60), abs=1)


def test_a_query_without_intervals_is_left_to_the_melody_matcher():
    phrase = Melody((describe(tune(0, notes=10)),))
    queries = (SymbolicQuery(melodies=(m,)) for m in (phrase, replace(phrase, has_intervals=False)))
    assert [SalienceMatcher().accepts(query, Options()) for query in queries] == [True, False]
