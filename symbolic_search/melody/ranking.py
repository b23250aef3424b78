"""Rank shortlisted places by the full edit distance, and rerank them by the pitch as sung.

Scores are log odds, so the prior chance of starting at a place can be added to them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from songsearch._symbolic_search.fitted import weighted_sum
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.contour import contour_distances
from songsearch._symbolic_search.melody.costs import edit_costs
from songsearch._symbolic_search.melody.index import start_weights
from songsearch._symbolic_search.melody.shortlist import Shortlist
from songsearch._symbolic_search.query import Melody
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Floats, Ints

FINALIST_TRACKS = 30  # that are compared with the contour
USUAL_NOTES = 20
OPENING_SHARE = 0.5  # of queries, which start where the tune does
USUAL_TEMPO_DOUBLINGS = 0.7  # each way, within which people hum
ODD_TEMPO_NATS = 3.0  # for each doubling beyond
WORST_NATS_PER_NOTE = 10
DISTANCE_FLOOR = 0.15  # keeps the logarithm of a perfect fit finite


@dataclass(frozen=True)
class Ranking:
    """Places in order, the best first."""

    windows: Ints  # rows of the shortlist
    reports: Floats  # as edit_distance.align gives them
    priors: Floats  # log probabilities of starting there
    features: dict[str, Floats]
    fits: Floats  # the scores without their priors

    @property
    def scores(self) -> Floats:
        return self.fits + self.priors

    @property
    def bare_fits(self) -> Floats:
        """Without what a recording is allowed for its own errors, which chance would earn too."""
        if "transcribed" not in self.features:
            return self.fits
        return weighted_sum("sung_score", self.features | {"transcribed": np.zeros(len(self.fits))})

    def take(self, rows: Ints) -> "Ranking":
        features = {name: values[rows] for name, values in self.features.items()}
        return Ranking(
            self.windows[rows], self.reports[rows], self.priors[rows], features, self.fits[rows]
        )


def uses_contour(melody: Melody, weights: Weights) -> bool:
    """The contour rerank knows no weights, so it steps aside for a user who sets them."""
    return melody.contour is not None and weights == Weights()


def rank(found: Shortlist, weights: Weights, tracks: int = FINALIST_TRACKS) -> Ranking:
    """The best place in each of the best `tracks`."""
    ranking = finalists(found, weights, tracks)
    order = np.argsort(-ranking.scores, kind="stable")
    return ranking.take(order[_first_of_each(found.track_ids[ranking.windows[order]])])


def finalists(found: Shortlist, weights: Weights, tracks: int = FINALIST_TRACKS) -> Ranking:
    """The best places by edit distance, down to the first of the last track that is wanted."""
    melody = found.melody
    costs, line = edit_costs(melody, weights), melody.readings[0]
    reports = edit.align(line, found.compared_notes, found.windows, costs)
    priors, distances = log_prior(found, reports), tempered(reports[:, edit.COST], len(line))
    rows = np.argsort(distances - priors, kind="stable")
    rows = rows[: _first_of_each(found.track_ids[rows])[:tracks].max(initial=0) + 1]
    rows = rows[reports[rows, edit.COST] < edit.NEVER / 2]
    features, fits = {"edit": distances[rows]}, -distances[rows]
    if len(rows) and uses_contour(melody, weights):
        features |= _contour_features(found, rows, reports[rows], costs)
        fits = weighted_sum("sung_score", features)
    return Ranking(rows, reports[rows], priors[rows], features, fits)


def tempered(cost: Floats, notes: int) -> Floats:
    """A singer's mistakes are not independent, so evidence grows more slowly than the notes."""
    return cost * (USUAL_NOTES / notes) ** 0.5


def log_prior(found: Shortlist, reports: Floats) -> Floats:
    """The chance of humming from this very place, so that a long piece gains nothing by length."""
    first = reports[:, edit.FIRST].astype(int)
    first_notes = found.notes[found.windows[:, 0] + first]
    anywhere = start_weights(first_notes) / found.lines["total_start_weight"]
    opening = 0.5 ** (1.0 + found.skipped + first)  # a first note or two may go unheard
    opening[found.lines["is_recording"]] = 0  # a recording opens with an introduction
    place = OPENING_SHARE * opening + (1 - OPENING_SHARE) * anywhere
    prior = np.log(found.lines["prior"] * place)
    if found.melody.source != "written":
        doublings = np.abs(np.log2(reports[:, edit.TEMPO]))
        prior -= ODD_TEMPO_NATS * np.maximum(doublings - USUAL_TEMPO_DOUBLINGS, 0)
    return prior


def _first_of_each(track_ids: NDArray[np.str_]) -> Ints:
    return np.sort(np.unique(track_ids, return_index=True)[1])


def _contour_features(
    found: Shortlist, rows: Ints, reports: Floats, costs: edit.Costs
) -> dict[str, Floats]:
    melody, windows = found.melody, found.windows[rows]
    assert melody.contour is not None
    notes = len(melody.readings[0])
    others = [edit.align(line, found.notes, windows, costs) for line in melody.readings[1:]]
    per_note = [
        np.minimum(report[:, edit.COST] / len(line), WORST_NATS_PER_NOTE)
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
    distances = {
        "best_edit": np.min(per_note, axis=0),
        "mean_edit": np.mean(per_note, axis=0),
        "warped": warped,
        "straight": straight,
        "key_spread": reports[:, edit.KEY_SPREAD],
        "tempo_spread": reports[:, edit.TEMPO_SPREAD],
        "unpaired": 1 - reports[:, edit.PAIRED] / notes,
    }
    # Logarithms, because a poor singer is further from every tune, the right one included.
    features = {
        name: np.sqrt(notes) * np.log(DISTANCE_FLOOR + values) for name, values in distances.items()
    }
    # A recording's line has errors of its own, which must not count against it.
    return features | {
        "transcribed": np.where(found.lines["is_recording"][rows], np.sqrt(notes), 0)
    }
