"""Group hums of one tune, with no score to compare them with.

Linear scaling proposes each hum's nearest few, and dynamic time warping confirms them. A distance
counts against how much the two hums move, so that two flat sounds are not alike.
"""

import numpy as np

from songsearch._symbolic_search.melody.contour import CONTOUR_RATE, contour_distances
from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._transcribe.core.clustering import average_linkage
from songsearch._transcribe.core.notes import Floats

POINTS = 48  # at which a stretch of a hum is sampled
SHARES = (1.0, 0.92, 0.85, 0.78, 0.71, 0.64, 0.57, 0.5)  # of a hum, that another may cover
NEIGHBOURS = 12
MAX_SPREAD_SEMITONES = 2.0  # a tune that moves more is no easier to tell
MIN_SPREAD_SEMITONES = 0.8
MAX_SECONDS = 20  # a longer hum is compared as if it were faster
SAME_TUNE_DISTANCE = 0.24  # as a share of the spread
MIN_LINKED_SHARE = 0.15  # of the pairs between two groups, for them to be one


def group_hums(lines: list[Floats]) -> list[list[int]]:
    """The indices of the lines in each group of two or more: the largest group first, and in each
    the most typical line first.
    """
    if len(lines) < 2:
        return []
    links = _distances(list(map(_shortened, lines))) < SAME_TUNE_DISTANCE
    clusters, groups = average_linkage(links.astype(float), MIN_LINKED_SHARE), []
    for members in (np.flatnonzero(clusters == each) for each in np.unique(clusters)):
        if len(members) > 1:
            link_counts = links[np.ix_(members, members)].sum(axis=1)
            groups.append(members[np.argsort(-link_counts, kind="stable")].tolist())
    return sorted(groups, key=len, reverse=True)


def _shortened(line: Floats) -> Floats:
    line = line.copy()
    line[:, IOI] *= min(MAX_SECONDS / line[:, IOI].sum(), 1)
    return line


def _distances(lines: list[Floats]) -> Floats:
    """Shape (lines, lines), symmetric. A pair that was not proposed is infinitely far."""
    samples = np.array([[_sampled(line, share) for share in SHARES] for line in lines])
    centred = samples - samples.mean(axis=2, keepdims=True)
    shapes = centred / (np.linalg.norm(centred, axis=2, keepdims=True) + 1e-9)
    spreads = np.abs(centred[:, 0]).mean(axis=1)
    distances = np.full((len(lines), len(lines)), np.inf)
    for i, line in enumerate(lines):
        correlations = shapes @ shapes[i, 0]
        correlations[i] = -np.inf
        contour = _sampled(line, 1, round(CONTOUR_RATE * line[:, IOI].sum()) + 1)
        for j in np.argsort(-correlations.max(axis=1))[: min(NEIGHBOURS, len(lines) - 1)]:
            share = correlations[j].argmax()
            spread = min(spreads[i], spreads[j], MAX_SPREAD_SEMITONES)
            if spread >= MIN_SPREAD_SEMITONES:
                key = float(np.median(samples[i, 0] - samples[j, share]))
                tempo = float(SHARES[share] * lines[j][:, IOI].sum() / line[:, IOI].sum())
                distances[i, j] = contour_distances(contour, lines[j], 0, key, tempo)[0] / spread
    return np.minimum(distances, distances.T)


def _sampled(line: Floats, share: float, points: int = POINTS) -> Floats:
    """The pitch at even times, over the first share of a line."""
    ends = np.cumsum(line[:, IOI])
    times = (np.arange(points) + 0.5) / points * share * ends[-1]
    return line[np.minimum(np.searchsorted(ends, times), len(line) - 1), PITCH]
