"""Ways to compress bars before they are compared. Each gives a row for each bar."""

from functools import partial

import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.structure.bars import Compress, uncompressed
from songsearch._transcribe.structure.tucker import TINY, rank_for, tucker, tucker_kl

NMF_ITERATIONS = 120
NMF_START_BLEND = 0.1  # of the mean bar in each first part, since a zero would stay zero


def compressor(method: str) -> Compress:
    """A method by its name. Raises ImportError for an autoencoder without TensorFlow."""
    if method.endswith("autoencoder"):
        from songsearch._transcribe.structure.autoencoders import autoencoded

        return partial(autoencoded, through_tucker=method.startswith("ntd"))
    methods: dict[str, Compress] = {
        "none": uncompressed,
        "pca": pca,
        "nmf": nmf,
        "ntd": lambda tensor: tucker(tensor).codes,
        "ntd-kl": lambda tensor: tucker_kl(tensor).codes,
    }
    return methods[method]


def pca(tensor: Floats) -> Floats:
    """Principal components, from the bars' Gram matrix."""
    centred = uncompressed(tensor - tensor.mean(axis=0))
    variances, axes = np.linalg.eigh(centred @ centred.T)
    return (axes * np.sqrt(np.abs(variances)))[:, -rank_for(tensor) :]


def nmf(tensor: Floats) -> Floats:
    """Nonnegative matrix factorisation by multiplicative updates, started from spread-out bars."""
    rows, rank = uncompressed(tensor), rank_for(tensor)
    spread = np.linspace(0, len(rows) - 1, rank).astype(int)
    parts = rows[spread] + NMF_START_BLEND * rows.mean(axis=0)
    mixes = np.full((len(rows), rank), 1 / rank, np.float32)
    for _ in range(NMF_ITERATIONS):
        mixes *= rows @ parts.T / (mixes @ (parts @ parts.T) + TINY)
        parts *= mixes.T @ rows / (mixes.T @ mixes @ parts + TINY)
        parts += TINY**2  # denormal numbers are slow
    return mixes * np.linalg.norm(parts, axis=1)
