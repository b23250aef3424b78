"""Frames pooled over spans of any length, such as beats."""

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints

SHORTEST_SPAN_FRAMES = 1e-3


def span_means(frames: Floats | Ints, edges: Floats) -> Floats:
    """The mean along the first axis between each two rising `edges`, which count frames.

    Frame `i` lasts from `i` to `i + 1`. A span beyond the ends has a mean of 0.
    """
    edges = np.clip(edges, 0, len(frames) - SHORTEST_SPAN_FRAMES / 2)
    whole = edges.astype(int)
    own, at = frames[whole[0] : whole[-1] + 1], whole - whole[0]
    column = (-1, *[1] * (frames.ndim - 1))
    exact = np.int32 if frames.dtype == np.uint8 else np.float64
    means = np.diff(np.cumsum(own, axis=0, dtype=exact)[at], axis=0).astype(np.float32)
    means += np.diff((edges - whole - 1).astype(np.float32).reshape(column) * own[at], axis=0)
    means /= np.maximum(np.diff(edges), SHORTEST_SPAN_FRAMES).reshape(column)
    return means
