"""A short vector for each 19 seconds of a harmony, the same in any key: what prunes a search.

The network is MOVE's in small (Yesiler and others, 2020): a convolution tried in all twelve keys,
a dilated one over time, and attention pooling.
training/networks/embedding.py has its twin in TensorFlow.
"""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.notes import Floats

FILE = Path(__file__).with_name("embedding.npz")
SHINGLE, HOP = 40, 10  # frames
KERNEL, STRIDE, DILATION = 12, 2, 2  # frames, frames and strides
POSITIONS = (SHINGLE - KERNEL) // STRIDE + 1 - 2 * DILATION  # that attention pools
DIMENSIONS = 128
AT_ONCE = 64  # shingles, which bounds memory


@cache
def shipped_weights() -> list[Floats]:
    with np.load(FILE) as file:
        return [file[name].astype(np.float32) for name in file.files]


def in_every_key(contrasts: Floats) -> Floats:
    """(..., frames, views, 12) to (..., positions, 12 keys, inputs)."""
    classes = np.arange(12)
    turned = np.moveaxis(contrasts[..., (classes[:, None] + classes) % 12], -2, -4)
    rows = turned.reshape(*turned.shape[:-3], -1)
    size = contrasts.shape[-2] * 12
    return sliding_window_view(rows, KERNEL * size, axis=-1)[..., :: STRIDE * size, :].swapaxes(
        -2, -3
    )


def shingle_vectors(contrasts: Floats, weights: list[Floats] | None = None) -> Floats:
    """Rows of length 1; the one at `i` starts at frame `i * HOP`."""
    count = max(-(-(len(contrasts) - SHINGLE - HOP // 2) // HOP), 0) + 1
    length = (count - 1) * HOP + SHINGLE
    padded = np.pad(contrasts, ((0, max(length - len(contrasts), 0)), (0, 0), (0, 0)))[:length]
    span = (AT_ONCE - 1) * HOP + SHINGLE
    parts = (padded[first * HOP :][:span] for first in range(0, count, AT_ONCE))
    return np.concatenate([_vectors(part, weights or shipped_weights()) for part in parts])


def _vectors(contrasts: Floats, weights: list[Floats]) -> Floats:
    motifs, bias, dilated, dilated_bias, attention, output = weights
    inputs = in_every_key(contrasts)
    found = (inputs.reshape(-1, len(motifs)) @ motifs).reshape(len(inputs), 12, -1).max(axis=1)
    found = np.maximum(found + bias, 0)
    taps = found[: -2 * DILATION], found[DILATION:-DILATION], found[2 * DILATION :]
    hidden = taps[1] + np.maximum(np.hstack(taps) @ dilated + dilated_bias, 0)
    values, logits = (
        sliding_window_view(rows, POSITIONS, axis=0)[:: HOP // STRIDE]
        for rows in (hidden, hidden @ attention)
    )
    shares = np.exp(logits - logits.max(axis=2, keepdims=True))
    vectors = (values * shares).sum(axis=2) / shares.sum(axis=2) @ output
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + np.float32(1e-6))
