"""Combine the answers to some words with the answers to a hum, a clip or notes.

The two are independent evidence. So the words give each track its prior odds, in the place of one
in the catalogue's size, and the music multiplies them by its likelihood ratio.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from songsearch._symbolic_search.decision import PRIOR_TRACKS, Answer
from songsearch._symbolic_search.matcher import Match
from songsearch._symbolic_search.text.matcher import TextMatch

MISREMEMBERED = 0.02  # the probability that the track lacks words which another track has
UNHEARD = 0.1  # that the music does not resemble the right track at all
NATS_PER_TYPO = 3.0  # of a fit's cost, by which it is less likely to be the one that was meant
MIN_PROBABILITY = 1e-9


def among_all(answer: Answer[Match], searched: int, tracks: int) -> Answer[Match]:
    """An answer from a search of a few tracks, with the odds that it would have among all."""
    narrowing = math.log((tracks + PRIOR_TRACKS) / (searched + PRIOR_TRACKS))
    return replace(answer, log_odds=answer.log_odds - narrowing)


def combine(
    by_music: Sequence[Answer[Match]], by_words: Sequence[Answer[TextMatch]], tracks: int
) -> list[Answer[Match]]:
    """One answer for each track, best first. `tracks` is how many were searched.

    A track keeps the music's match and place, unless the music speaks against it.
    """
    if not by_words:
        return list(by_music)
    priors = _priors(by_words)
    log_size = math.log(tracks + PRIOR_TRACKS)
    elsewhere = 1 - sum(priors.values())
    # Music that surely is another track's was not merely sung too badly.
    surest = by_music[0].confidence if by_music else 0.0
    unheard = math.log(max(UNHEARD * (1 - surest), MIN_PROBABILITY))
    combined = {
        answer.match.track_id: replace(answer, log_odds=answer.log_odds + math.log(elsewhere))
        for answer in by_music
    }
    ratios = {answer.match.track_id: answer.log_odds + log_size for answer in by_music}
    for answer in by_words:
        track_id = answer.match.track_id
        prior = priors[track_id] + elsewhere / (tracks + PRIOR_TRACKS)
        ratio = max(ratios.get(track_id, unheard), unheard)
        log_odds = math.log(prior / (1 - prior)) + ratio
        if track_id in ratios and ratio > 0:
            combined[track_id] = replace(combined[track_id], log_odds=log_odds)
        else:
            combined[track_id] = Answer(answer.match, log_odds, answer.kind)
    return sorted(combined.values(), key=lambda answer: -answer.log_odds)


def _priors(answers: Sequence[Answer[TextMatch]]) -> dict[str, float]:
    """That each track is the one meant. Tracks that have the same words share the probability."""
    least = min(answer.match.fit.cost for answer in answers)
    weights = [math.exp(NATS_PER_TYPO * (least - answer.match.fit.cost)) for answer in answers]
    scale = (1 - MISREMEMBERED) / sum(weights)
    return {
        answer.match.track_id: answer.confidence * weight * scale
        for answer, weight in zip(answers, weights, strict=True)
    }
