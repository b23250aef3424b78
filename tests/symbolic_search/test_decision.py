import math
from dataclasses import dataclass, replace

import pytest

from songsearch._symbolic_search import decision
from songsearch._symbolic_search.decision import decide
from songsearch._symbolic_search.matcher import Evidence, Match
from training.fitting.provenance import fitted_on


@dataclass(frozen=True, kw_only=True)
class PlainMatch(Match):
    def alignment(self):
        return []


@pytest.fixture
def plain_models(monkeypatch):
    """Evidence is then its own log odds."""
    models = dict.fromkeys(["plain", "same_sound"], {"bias": 0, "odds": 1})
    monkeypatch.setitem(decision.CALIBRATION, "models", models)


def features(probability):
    return probability and {"odds": math.log(probability / (1 - probability))}


def match(right, track="a", same=None, searched=0, start=0):
    return PlainMatch(
        track_id=track,
        matcher="any",
        score=0,
        evidence=Evidence("plain", features(right), searched, features(same)),
        start=start,
        end=start + 1,
        transposition=0,
        tempo_ratio=1,
    )


def test_matchers_that_heard_the_same_thing_count_once(plain_models):
    [answer] = decide([match(0.3), match(0.45, same=0.9), match(0.3), match(0.3)])
    assert answer.confidence == pytest.approx(0.45)


def test_copies_do_not_compete(plain_models):
    answers = decide([match(0.9, track=str(copy)) for copy in range(40)])
    assert [answer.confidence for answer in answers] == pytest.approx([0.9] * 40)


def test_the_best_of_more_tracks_is_less_sure(plain_models):
    [few], [many] = decide([match(0.9, searched=1)]), decide([match(0.9, searched=800)])
    assert few.confidence == pytest.approx(0.9, abs=0.01)
    assert many.confidence == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("right", "same", "kind"), [(0.9, 0.9, "recording"), (0.9, 0.3, "piece"), (0.3, 0.99, "piece")]
)
def test_a_result_is_the_recording_only_when_that_is_likely(plain_models, right, same, kind):
    [answer] = decide([match(right, same=same)])
    assert answer.kind == kind


def test_a_likely_recording_gives_the_place(plain_models):
    [answer] = decide([match(0.99, start=7), match(0.8, same=0.99, start=3)])
    assert answer.kind == "recording"
    assert answer.match.start == 3
    assert answer.confidence == pytest.approx(0.99)


def test_the_calibration_was_fitted_to_the_shipped_networks():
    """After a change of network, embedding or costs, run `training.fitting.decision` again."""
    assert decision.CALIBRATION["fitted_on"] == fitted_on()


def test_a_tracks_place_in_the_query_joins_its_likely_matches_that_overlap(plain_models):
    spans = {0.99: (18, 28), 0.9: (0, 32), 0.8: (60, 90), 0.1: (20, 50)}
    [answer] = decide(
        replace(match(right), query_start=start, query_end=end)
        for right, (start, end) in spans.items()
    )
    assert (answer.match.query_start, answer.match.query_end) == (0, 32)
