"""A key-invariant embedding of each shingle, or 19 seconds, of chroma. It prunes a search.

The network is a convolution that is max-pooled over the twelve transpositions, a dilated one over
time, and attention pooling. training/networks/embedding.py trains the same one in TensorFlow.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.notes import Floats

FILE = Path(__file__).with_name("embedding.npz")
SHINGLE = 40  # frames
HOP = 10  # frames
KERNEL = 12  # frames
STRIDE = 2  # frames
DILATION = 2  # strides
POSITIONS = (SHINGLE - KERNEL) // STRIDE + 1 - 2 * DILATION  # that attention pools
DIMENSIONS = 128
BATCH_SHINGLES = 64  # bounds memory
NORM_FLOOR = np.float32(1e-6)


@cache
def shipped_weights() -> list[Floats]:
    """In the order in which `_vectors` unpacks them."""
    with np.load(FILE) as file:
        return [file[name].astype(np.float32) for name in file.files]


def in_every_key(contrasts: Floats) -> Floats:
    """The first convolution's input patches, in each transposition.

    From shape (..., frames, views, 12) to (..., positions, 12 keys, KERNEL * views * 12).
    """
    classes = np.arange(12)
    transposed = np.moveaxis(contrasts[..., (classes[:, None] + classes) % 12], -2, -4)
    flat = transposed.reshape(*transposed.shape[:-3], -1)
    frame_size = contrasts.shape[-2] * 12
    patches = sliding_window_view(flat, KERNEL * frame_size, axis=-1)
    return patches[..., :: STRIDE * frame_size, :].swapaxes(-2, -3)


def shingle_vectors(contrasts: Floats, weights: list[Floats] | None = None) -> Floats:
    """Unit vectors of shape (shingles, DIMENSIONS); shingle `i` starts at frame `i * HOP`.

    `contrasts` comes from qmax.contrasts. Up to half a hop at its end is left out.
    """
    count = max(math.ceil((len(contrasts) - SHINGLE - HOP // 2) / HOP), 0) + 1
    length = (count - 1) * HOP + SHINGLE
    padded = np.pad(contrasts, ((0, max(length - len(contrasts), 0)), (0, 0), (0, 0)))[:length]
    span = (BATCH_SHINGLES - 1) * HOP + SHINGLE
    parts = (padded[first * HOP :][:span] for first in range(0, count, BATCH_SHINGLES))
    return np.concatenate([_vectors(part, weights or shipped_weights()) for part in parts])


def _vectors(contrasts: Floats, weights: list[Floats]) -> Floats:
    motifs, bias, dilated, dilated_bias, attention, output = weights
    inputs = in_every_key(contrasts)
    found = (inputs.reshape(-1, len(motifs)) @ motifs).reshape(len(inputs), 12, -1).max(axis=1)
    found = np.maximum(found + bias, 0)
    before, centre, after = found[: -2 * DILATION], found[DILATION:-DILATION], found[2 * DILATION :]
    hidden = centre + np.maximum(np.hstack([before, centre, after]) @ dilated + dilated_bias, 0)
    values, logits = (
        sliding_window_view(rows, POSITIONS, axis=0)[:: HOP // STRIDE]
        for rows in (hidden, hidden @ attention)
    )
    shares = np.exp(logits - logits.max(axis=2, keepdims=True))
    vectors = (values * shares).sum(axis=2) / shares.sum(axis=2) @ output
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + NORM_FLOOR)
