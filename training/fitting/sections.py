"""Fit the segmenter's weights and the chorus's: `python -m training.fitting.sections DATA WORK`.

The segmenter learns from POP909's phrases and from arrangers' markers.
It is a semi-Markov CRF, fitted by maximum likelihood with an L2 penalty.
"""

import json
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.structure import heard_boundaries, roles
from songsearch._transcribe.structure.block_matching import (
    FILE,
    MAX_SECTION_BARS,
    block_features,
    block_posteriors,
)
from training.data.labelled_songs import Song, band_songs, labelled_songs
from training.data.workspace import Workspace, run_parts
from training.fitting.regression import fit_probability, minimum

# Piano phrases are seldom alike within, but on records a stretch of one sound is one section.
MIN_BLOCK_WEIGHT = 0.5
HEARD_RIDGE = 5
BAR_WEIGHT = 0.02  # the bars of a song are far from independent
SPLIT_BARS = 16  # that are cut off a labelled section too long for the model


def _labelled_cuts(song: Song) -> Ints:
    nearest = np.abs(song.edges[:, None] - song.times[1:-1]).argmin(axis=0)
    cuts = np.unique([0, *nearest, len(song.edges) - 1])
    while (sizes := np.diff(cuts)).max() > MAX_SECTION_BARS:
        cuts = np.insert(cuts, sizes.argmax() + 1, cuts[sizes.argmax()] + SPLIT_BARS)
    return cuts


def _fitted_weights(
    songs: list[Song], features: list[dict[str, Floats]], ridge: float
) -> dict[str, float]:
    blocks = [np.stack(np.broadcast_arrays(*each.values()), -1).astype(float) for each in features]
    cuts = [_labelled_cuts(song) for song in songs]
    labelled = sum(x[c[:-1], np.diff(c) - 1].sum(axis=0) for x, c in zip(blocks, cuts, strict=True))

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = weights @ (ridge * weights / 2 - labelled), ridge * weights - labelled
        for x in blocks:
            log_partition, posteriors = block_posteriors(x @ weights)
            total, gradient = total + log_partition, gradient + np.tensordot(posteriors, x, 2)
        return float(total), gradient

    bounds = [(MIN_BLOCK_WEIGHT if name == "block" else None, None) for name in features[0]]
    result = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds)
    return dict(zip(features[0], minimum(result).round(3).tolist(), strict=True))


def heard_weights(songs: list[Song], similarities: list[Floats]) -> dict[str, float]:
    """From each song's self-similarity matrix of (bars, bars)."""
    pairs = zip(songs, similarities, strict=True)
    features = [heard_boundaries.heard_features(s, song.edges, song.cues) for song, s in pairs]
    return _fitted_weights(songs, features, HEARD_RIDGE)


def chorus_weights(songs: list[Song]) -> dict[str, float]:
    """Logistic regression of choruses against verses, within each song."""
    rows: list[dict[str, float]] = []
    is_chorus: list[bool] = []
    for song in (song for song in songs if "chorus" in song.labels):
        labels, repeats = song.bar_labels(), roles.repeat_weights(song.similarity())
        features = roles.chorus_features(repeats, song.labelled_voice())
        named = np.column_stack(list(features.values()))[labels != "other"]
        rows += (dict(zip(features, row, strict=True)) for row in named - named.mean(axis=0))
        is_chorus += list(labels[labels != "other"] == "chorus")
    weights = np.full(len(rows), BAR_WEIGHT)
    fitted = fit_probability(rows, np.array(is_chorus), weights, np.zeros(len(rows)))
    return {name: weight for name, weight in fitted.items() if name != "bias"}


def _save(file: Path, weights: dict[str, float]) -> None:
    file.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


def scores(workspace: Workspace) -> None:
    """New weights outdate the sections of every stored score."""
    songs = labelled_songs(workspace)
    features = [block_features(song.similarity(), song.edges) for song in songs]
    _save(FILE, _fitted_weights(songs, features, ridge=1))


def recordings(workspace: Workspace) -> None:
    bands = band_songs(workspace)
    songs = labelled_songs(workspace) + bands
    _save(heard_boundaries.FILE, heard_weights(songs, [song.similarity() for song in songs]))
    _save(roles.FILE, chorus_weights(bands))


if __name__ == "__main__":
    run_parts(Workspace, scores, recordings)
