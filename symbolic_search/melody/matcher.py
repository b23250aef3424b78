"""Find a melody anywhere in any line, in any key and tempo, mistakes and all.

A cascade: hashes and a vectorised scan shortlist, the full edit distance ranks, and the sung
contour reranks. Scores are log odds, so the chance of starting at a place can be added to them.
"""

from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz

from songsearch._symbolic_search.fitted import FITTED, confidences, weighted_sum
from songsearch._symbolic_search.matching import (
    Arrays,
    IndexSegment,
    Match,
    Melody,
    Query,
    Step,
    TrackFeatures,
)
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.contour import contour_distances
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, PITCH
from songsearch._symbolic_search.melody.shortlist import (
    OPENINGS,
    RECORDED,
    SHARE,
    Shortlist,
    index_lines,
    recurrences,
    shortlist,
    start_weights,
)
from songsearch._symbolic_search.melody.strings import intervals
from songsearch._symbolic_search.melody.weights import Weights
from songsearch._transcribe.core.notes import Floats, Ints

FINALISTS = 30  # tracks that are compared with the contour
USUAL_NOTES = 20
OPENING_SHARE = 0.5  # of queries, which start where the tune does
TEMPO_RANGE, ODD_TEMPO = 0.7, 3.0  # doublings within which people hum; nats for each one beyond
SAME_TUNE = 85  # percent of intervals that two versions of one tune share around a place
WIDEST_MARGIN = 12.0  # nats; also the margin when there is no rival


@dataclass(frozen=True)
class Ranking:
    """The best place in each track, best first."""

    windows: Ints  # rows of the shortlist
    reports: Floats  # as edit_distance.align gives them
    features: dict[str, Floats]
    scores: Floats


class MelodyMatcher:
    name = index_name = "melody"
    takes = "melodies"

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        return index_lines(tracks)

    def shortlist(self, query: Query, segments: list[IndexSegment]) -> list[Shortlist]:
        return [
            shortlist(melody, segments, usable_weights(melody, query.weights), query)
            for melody in query.melodies
        ]

    def score(self, query: Query, shortlists: list[Shortlist]) -> list[Match]:
        matches = []
        for found in shortlists:
            melody, ranking = found.melody, rank(found, query)
            if not len(ranking.windows):
                continue
            name = f"{query_kind(melody, query.weights)}_confidence"
            sure = confidences(name, confidence_features(found, ranking))
            # Each further phrase of a long query is one more chance of a coincidence.
            sure /= sure + (1 - sure) * len(shortlists)
            for row, report, score, confidence in zip(
                ranking.windows, ranking.reports, ranking.scores, sure, strict=True
            ):
                start, stop, end = found.windows[row]
                sung = found.notes[start:][int(report[edit.FIRST]) : int(report[edit.LAST]) + 1]
                first, last = sung[0], sung[-1]
                matches.append(
                    Match(
                        str(found.track_ids[row]), self.name, "piece", float(score),
                        confidence=1.0 if query.strict else float(confidence),
                        start=float(first[ONSET]),
                        end=float(last[ONSET] + last[DURATION]),
                        transposition=float(report[edit.KEY]) if melody.has_intervals else None,
                        tempo_ratio=float(report[edit.TEMPO]) if melody.has_rhythm else None,
                        evidence=(melody, found.notes[start:stop], end - start),
                        elsewhere=recurrences(found, row, sung) if confidence > 0.3 else (),
                    )
                )  # fmt: skip
        return matches

    def explain(self, query: Query, match: Match) -> list[Step]:
        melody, line, end = match.evidence
        sung = melody.readings[0]
        _, path = edit.best_path(sung, line, end, edit_costs(melody, query.weights))
        steps = []
        for i0, i1, j0, j1 in path:
            ours, theirs = (
                [(round(t, 3), round(p, 2)) for t, p in notes[:, [ONSET, PITCH]].tolist()]
                for notes in (sung[i0:i1], line[j0:j1])
            )
            steps.append(Step(_operation(ours, theirs, match.transposition), ours, theirs))
        return steps


def _operation(
    ours: list[tuple[float, float]], theirs: list[tuple[float, float]], key: float | None
) -> str:
    if len(ours) == len(theirs) == 1:
        in_tune = key is None or abs(ours[0][1] - theirs[0][1] - key) < 0.8
        return "match" if in_tune else "substitution"
    if not ours or not theirs:
        return "insertion" if ours else "deletion"
    if len(ours) == len(theirs):
        return "swap"
    return "fragmentation" if len(ours) > len(theirs) else "consolidation"


def query_kind(melody: Melody, weights: Weights) -> str:
    """The contour rerank knows no weights, so it steps aside for a user who sets them."""
    return "sung" if melody.contour is not None and weights == Weights() else "written"


def usable_weights(melody: Melody, weights: Weights) -> Weights:
    """What a query leaves out cannot count."""
    if not melody.has_rhythm:
        weights = weights._replace(rhythm=0, metre=0, salience=0)
    if not melody.has_intervals:
        weights = weights._replace(interval=0, degree=0, contour=4 * weights.contour)
    if not melody.has_pitch:
        weights = weights._replace(contour=0, rhythm=2 * weights.rhythm)
    if not (weights.interval or weights.contour or weights.rhythm):
        raise ValueError("the weights leave nothing in this query to match")
    return weights


def edit_costs(melody: Melody, weights: Weights) -> edit.Costs:
    costs = edit.WRITTEN_COSTS._asdict() if melody.contour is None else dict(FITTED["sung_costs"])
    weights = usable_weights(melody, weights)
    costs["breath"] *= weights.rhythm
    for name, weight in (*weights._asdict().items(), ("step", weights.interval)):
        costs[name] *= weight
    if not (weights.interval and weights.rhythm):
        # With pitch or rhythm unchecked, splitting and joining notes could make anything fit.
        costs["fragmentation"] = costs["consolidation"] = costs["deletion"]
    return edit.Costs(**{name: float(cost) for name, cost in costs.items()})


def tempered(cost: Floats, notes: int) -> Floats:
    """A singer's mistakes are not independent, so evidence grows more slowly than the notes."""
    return cost * (USUAL_NOTES / notes) ** 0.5


def finalists(found: Shortlist, query: Query) -> tuple[Ints, Floats, dict[str, Floats]]:
    """The best windows by edit distance, their reports, and the features that rerank them."""
    melody = found.melody
    costs, line = edit_costs(melody, query.weights), melody.readings[0]
    reports = edit.align(line, found.notes, found.windows, costs)
    prior, distance = log_prior(found, reports), tempered(reports[:, edit.COST], len(line))
    rows = np.argsort(distance - prior, kind="stable")
    firsts = np.sort(np.unique(found.track_ids[rows], return_index=True)[1])
    rows = rows[: firsts[: max(FINALISTS, query.top)].max(initial=0) + 1]
    rows = rows[reports[rows, edit.COST] < edit.NEVER / 2]
    features = {"edit": distance[rows], "prior": prior[rows]}
    if len(rows) and query_kind(melody, query.weights) == "sung":
        features |= _sung_features(found, rows, reports[rows], costs)
    return rows, reports[rows], features


def rank(found: Shortlist, query: Query) -> Ranking:
    rows, reports, features = finalists(found, query)
    is_sung = "warped" in features
    scores = features["prior"] + (
        weighted_sum("sung_score", features) if is_sung else -features["edit"]
    )
    order = np.argsort(-scores, kind="stable")
    best = order[np.sort(np.unique(found.track_ids[rows[order]], return_index=True)[1])]
    features = {name: values[best] for name, values in features.items()}
    return Ranking(rows[best], reports[best], features, scores[best])


def log_prior(found: Shortlist, reports: Floats) -> Floats:
    """The chance of humming from this very place, so that a long piece gains nothing by length."""
    first = reports[:, edit.FIRST].astype(int)
    anywhere = start_weights(found.notes[found.windows[:, 0] + first]) / found.lines[:, OPENINGS]
    opening = 0.5 ** (1.0 + found.skipped + first)  # a first note or two may go unheard
    opening *= 1 - found.lines[:, RECORDED]  # a recording opens with an introduction
    pace = np.maximum(np.abs(np.log2(reports[:, edit.TEMPO])) - TEMPO_RANGE, 0)
    return -ODD_TEMPO * pace * (found.melody.contour is not None) + np.log(
        found.lines[:, SHARE] * (OPENING_SHARE * opening + (1 - OPENING_SHARE) * anywhere)
    )


def _sung_features(
    found: Shortlist, rows: Ints, reports: Floats, costs: edit.Costs
) -> dict[str, Floats]:
    melody, windows = found.melody, found.windows[rows]
    assert melody.contour is not None
    notes = len(melody.readings[0])
    others = [edit.align(line, found.notes, windows, costs) for line in melody.readings[1:]]
    per_note = [
        np.minimum(report[:, edit.COST] / len(line), 10)
        for report, line in zip([reports, *others], melody.readings, strict=True)
    ]
    warped, straight = np.array(
        [
            contour_distances(melody.contour, found.notes[start:stop], int(first), key, tempo)
            for (start, stop, _), (first, key, tempo) in zip(
                windows, reports[:, [edit.FIRST, edit.KEY, edit.TEMPO]].tolist(), strict=True
            )
        ]
    ).T
    measures = {
        "best_edit": np.min(per_note, axis=0),
        "mean_edit": np.mean(per_note, axis=0),
        "warped": warped,
        "straight": straight,
        "key_spread": reports[:, edit.KEY_SPREAD],
        "tempo_spread": reports[:, edit.TEMPO_SPREAD],
        "unpaired": 1 - reports[:, edit.PAIRED] / notes,
    }
    # Logarithms, because a poor singer is further from every tune, the right one included.
    features = {name: np.sqrt(notes) * np.log(0.15 + values) for name, values in measures.items()}
    # A recording's line has errors of its own, which must not count against it.
    return features | {"transcribed": np.sqrt(notes) * found.lines[rows, RECORDED]}


def _steadiness(melody: Melody) -> float:
    """The share of a voice's time on held pitches. Speech glides."""
    moves = np.abs(np.diff([0, 0] if melody.contour is None else melody.contour))
    return float((moves < 0.25).sum() / (1 + np.isfinite(moves).sum()))


def confidence_features(found: Shortlist, ranking: Ranking) -> dict[str, Floats]:
    """How well each track fits, and how far it is ahead of the best different tune."""
    melody, scores = found.melody, ranking.scores
    notes = len(melody.readings[0])
    strings = [
        intervals(found.notes[start:stop]).tobytes()
        for start, stop, _ in found.windows[ranking.windows[:FINALISTS]]
    ]
    version = np.zeros(len(scores), bool)
    version[: len(strings)] = [
        min(len(s), len(strings[0])) > notes and fuzz.partial_ratio(s, strings[0]) >= SAME_TUNE
        for s in strings
    ]
    version[0] = True
    rivals = np.append(scores[~version], [-np.inf] * 5)
    margin = np.minimum(scores - np.where(version, rivals[0], scores[0]), WIDEST_MARGIN)
    crowd = np.minimum(scores - rivals[4], 2 * WIDEST_MARGIN)
    size, ones = np.log(found.searched) / 10, np.ones(len(scores))
    fits = {name: values / np.sqrt(notes) for name, values in ranking.features.items()}
    fits["mean_cost"] = np.log(0.1 + ranking.reports[:, edit.COST] / notes)
    return fits | {
        "bias": ones,
        "prior": ranking.features["prior"],
        "size": ones * size,
        "notes": ones * np.log(notes),
        "variety": ones * np.log(1 + np.count_nonzero(intervals(melody.readings[0]))),
        "pitched": ones * melody.has_intervals,
        "timed": ones * melody.has_rhythm,
        "recorded": found.lines[ranking.windows, RECORDED],
        "in_a_mix": ones * (len(melody.readings) == 1 and melody.contour is not None),
        "steady": ones * _steadiness(melody),
        "margin": margin,
        "margin_by_size": margin * size,
        "crowd": crowd,
        "crowd_by_size": crowd * size,
    }
