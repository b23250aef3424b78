import numpy as np
import pytest

from songsearch._symbolic_search.cover.works import group_works
from songsearch._symbolic_search.melody.lines import IOI, PITCH, describe
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.settings import Settings
from songsearch._symbolic_search.melody.skip_grams import (
    GRAM_INTERVALS,
    INTERVAL_BITS,
    LATENESS_SHARE,
    MAX_GRAM_POSTINGS,
    WIDEST_SPACING_NOTES,
    GramIndex,
    skip_grams,
)
from songsearch._symbolic_search.segments import TrackFeatures
from tests.music import melody, performed
from tests.tunes import ornamented, part, tune


def settings_of(tunes, searched=None):
    tracks = {name: TrackFeatures(notes, [describe(notes)], False) for name, notes in tunes.items()}
    return Settings([MelodyMatcher().segment_of(tracks)], searched or len(tunes))


def slow_skip_grams(line):
    edges = np.append(0, np.cumsum(line[:, IOI], dtype=float))
    for first in range(len(line)):
        for spacing in edges[first + 1 : -1][:WIDEST_SPACING_NOTES] - edges[first]:
            times = edges[first] + spacing * (np.arange(GRAM_INTERVALS + 1) + LATENESS_SHARE)
            if times[-1] < edges[-1]:
                steps = np.diff(line[np.searchsorted(edges, times, "right") - 1, PITCH])
                digits = steps.astype(int)[::-1] % 2**INTERVAL_BITS
                yield sum(digit << INTERVAL_BITS * i for i, digit in enumerate(digits.tolist()))


@pytest.mark.parametrize("notes", [1, 5, 6, 7, 80])
def test_skip_grams_agree_with_their_slow_twin(notes):
    rng = np.random.default_rng(notes)
    line = describe(melody(rng.integers(40, 90, notes), rng.choice([0.25, 0.5, 0.75], notes)))
    assert skip_grams(line).tolist() == list(slow_skip_grams(line))


def test_a_rare_gram_outweighs_common_ones():
    lines = [np.array([1, 2])] * 50 + [np.array([3, 4])]
    assert GramIndex(lines).similar(np.array([1, 2, 3]), near=0)[0] == 50


def test_a_gram_in_very_many_lines_proposes_those_nearby():
    found = GramIndex([np.array([7])] * 5000).similar(np.array([7]), near=3000)
    assert len(found) == MAX_GRAM_POSTINGS
    assert np.abs(found - 3000).max() <= MAX_GRAM_POSTINGS / 2


@pytest.mark.parametrize(
    "setting",
    [
        performed(tune("AABB"), 5, 2),
        tune("AB"),
        tune("BBAA"),
        tune("AABBCC"),
        ornamented(tune("AABB")),
        performed(ornamented(tune("BA")), -7, 0.5),
    ],
    ids=["key and lengths", "repeats", "order", "a further part", "ornaments", "all at once"],
)
def test_an_evident_setting_is_confident_in_a_large_catalogue(setting):
    settings = settings_of({"a": tune("AABB"), "b": setting}, searched=10_000)
    assert dict(settings.neighbours(["a"], ["a", "b"]))["a"]["b"] > 0.95


def test_a_setting_says_its_key_tempo_and_place():
    later = tune("CDAB")
    settings = settings_of({"a": performed(tune("AB"), 3, 2), "b": later})
    [answer] = settings.of("a", top=5, most_failures=5)
    assert answer.match.transposition == 3
    assert answer.match.tempo_ratio == pytest.approx(2, rel=0.02)
    assert answer.match.start == pytest.approx(later["offset"][-1] / 2, abs=0.5)
    assert answer.match.end == pytest.approx(later["offset"][-1], abs=0.5)


def test_tunes_of_one_style_stay_apart_in_a_small_catalogue():
    tunes = {str(seed): tune("AABB", seed) for seed in range(30)}
    assert group_works(list(tunes), [settings_of(tunes, searched=2)]) == []


@pytest.mark.parametrize("figure", [[60], [60, 62], [60, 64, 67, 64]])
def test_a_shared_drone_or_arpeggio_makes_no_work(figure):
    tunes = {str(seed): melody([*part("A", seed)[:4], *figure * 60], 0.25) for seed in range(2)}
    assert settings_of(tunes).probability("0", "1") < 0.5


def test_200_variants_are_one_work():
    tunes = {f"v{i}": performed(ornamented(tune("AB"), i), i % 12) for i in range(200)}
    others = {str(seed): tune("AB", seed) for seed in range(1, 10)}
    [work] = group_works([*tunes, *others], [settings_of(tunes | others)])
    assert work.keys() == tunes.keys()


def test_a_few_notes_are_no_tune():
    settings = settings_of({"a": tune("A")[:8], "b": tune("A")[:8]})
    assert settings.of("a", top=5, most_failures=5) == []
    assert settings.probability("a", "b") == 0
