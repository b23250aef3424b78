"""Turn the matchers' evidence into probabilities, and choose one answer for each track.

Evidence is absolute, so a match is judged alike with no rivals or with forty copies.
The size of the catalogue is a prior. training/fitting/decision.py fits calibration.json.
"""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, Literal

from songsearch._symbolic_search.matcher import Evidence, M, Match

CALIBRATION_FILE = Path(__file__).with_name("calibration.json")
CALIBRATION: dict[str, Any] = json.loads(CALIBRATION_FILE.read_text(encoding="utf-8"))
# Added to every catalogue's size. Among three tracks a fair resemblance is a good bet, but
# it is not yet a match.
PRIOR_TRACKS = 100
LIKELY = 0.5  # the probability from which a result is called the very recording
CERTAIN_LOG_ODDS = 40.0
SAME_SOUND = "same_sound"  # the model that tells a recording from another performance


@dataclass(frozen=True)
class Answer(Generic[M]):
    match: M
    log_odds: float
    kind: Literal["recording", "piece"]

    @property
    def confidence(self) -> float:
        return logistic(self.log_odds)


def decide(matches: Iterable[M]) -> list[Answer[M]]:
    """One answer for each track, best first.

    All matchers heard the same query, so their evidence is not independent: the best one counts.
    """
    best: dict[str, Answer[M]] = {}
    likely: dict[str, list[M]] = {}
    for match in matches:
        odds = CERTAIN_LOG_ODDS if match.evidence is None else log_odds(match.evidence)
        answer = Answer(match, odds, _kind(match, odds))
        best[match.track_id] = _better(best.get(match.track_id, answer), answer)
        if answer.confidence >= LIKELY:
            likely.setdefault(match.track_id, []).append(match)
    answers = (_widened(answer, likely.get(track_id, [])) for track_id, answer in best.items())
    return sorted(answers, key=lambda answer: (-answer.log_odds, -answer.match.score))


def log_odds(evidence: Evidence) -> float:
    """That the match is right: a logistic model of its features and of the catalogue's size."""
    size_prior = -math.log1p(evidence.searched / PRIOR_TRACKS)
    return _linear_model(evidence.model, evidence.features) + size_prior


def chance_of(evidence: Evidence) -> float:
    """About how often so much unrelated music gives evidence as strong."""
    share = evidence.searched / (evidence.searched + PRIOR_TRACKS)
    return min(share * math.exp(min(-log_odds(evidence), CERTAIN_LOG_ODDS)), 1.0)


def logistic(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


def _linear_model(name: str, features: dict[str, float]) -> float:
    weights = CALIBRATION["models"][name]
    return float(weights["bias"] + sum(weights[key] * value for key, value in features.items()))


def _kind(match: Match, odds: float) -> Literal["recording", "piece"]:
    """Fingerprints also find a piece that is played again with nearly the same timing."""
    if not match.evidence or not match.evidence.sound_features:
        return "piece"
    same_sound = logistic(_linear_model(SAME_SOUND, match.evidence.sound_features))
    return "recording" if logistic(odds) * same_sound >= LIKELY else "piece"


def _better(first: Answer[M], second: Answer[M]) -> Answer[M]:
    """The sound gives the more exact place, so a likely recording stands for its track."""
    kept = max(first, second, key=lambda answer: (answer.kind == "recording", answer.log_odds))
    return Answer(kept.match, max(first.log_odds, second.log_odds), kept.kind)


def _widened(answer: Answer[M], likely: list[M]) -> Answer[M]:
    """Its matcher may have used only a part of the seconds in which others hear the track."""
    start, end = answer.match.query_start, answer.match.query_end
    if start is None or end is None or len(likely) < 2:
        return answer
    for other in likely:
        first, last = other.query_start, other.query_end
        if first is not None and last is not None and first < end and start < last:
            start, end = min(start, first), max(end, last)
    return replace(answer, match=replace(answer.match, query_start=start, query_end=end))
