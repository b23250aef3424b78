"""Fit the segmenter's weights on POP909: `python -m training.fitting.sections DATA WORK`.

The model is a semi-Markov CRF, fitted by maximum likelihood with an L2 penalty.
"""

import json

import numpy as np
from scipy.optimize import minimize

from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.structure.block_matching import (
    FILE,
    MAX_SECTION_BARS,
    block_features,
    block_posteriors,
)
from training.data.labelled_songs import Song, labelled_songs
from training.data.workspace import Workspace, run_parts
from training.fitting.regression import minimum

# Piano phrases are seldom alike within, but on records a stretch of one sound is one section.
MIN_BLOCK_WEIGHT = 0.5
SPLIT_BARS = 16  # that are cut off a labelled section too long for the model


def _labelled_cuts(song: Song) -> Ints:
    nearest = np.abs(song.edges[:, None] - song.times[1:-1]).argmin(axis=0)
    cuts = np.unique([0, *nearest, len(song.edges) - 1])
    while (sizes := np.diff(cuts)).max() > MAX_SECTION_BARS:
        cuts = np.insert(cuts, sizes.argmax() + 1, cuts[sizes.argmax()] + SPLIT_BARS)
    return cuts


def fitted_weights(songs: list[Song], similarities: list[Floats]) -> dict[str, float]:
    """Each block feature's weight, from each song's self-similarity matrix of (bars, bars)."""
    features = [block_features(s, song.edges) for s, song in zip(similarities, songs, strict=True)]
    blocks = [np.stack(np.broadcast_arrays(*each.values()), -1).astype(float) for each in features]
    cuts = [_labelled_cuts(song) for song in songs]
    labelled = sum(x[c[:-1], np.diff(c) - 1].sum(axis=0) for x, c in zip(blocks, cuts, strict=True))

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gradient = weights @ (weights / 2 - labelled), weights - labelled
        for x in blocks:
            log_partition, posteriors = block_posteriors(x @ weights)
            total, gradient = total + log_partition, gradient + np.tensordot(posteriors, x, 2)
        return float(total), gradient

    bounds = [(MIN_BLOCK_WEIGHT if name == "block" else None, None) for name in features[0]]
    result = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds)
    return dict(zip(features[0], minimum(result).round(3).tolist(), strict=True))


def fit(workspace: Workspace) -> None:
    songs = labelled_songs(workspace)
    weights = fitted_weights(songs, [song.similarity() for song in songs])
    FILE.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    run_parts(Workspace, fit)
