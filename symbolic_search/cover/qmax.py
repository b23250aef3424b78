"""Align two pieces' chroma wherever they agree, in any key: cross-similarity and Qmax.

A similarity counts by how far it stands out in its row and its column, so that a chord which fits
everywhere earns nothing. A path moves on in both pieces, at up to twice or half the tempo.
"""

from dataclasses import dataclass

import numba
import numpy as np

from songsearch._transcribe.core.chroma import CHROMA_RATE, VIEWS
from songsearch._transcribe.core.notes import Floats, Ints

VIEW_SHARES = np.array([1, 1.5, 0.5, 0.5], np.float32)  # all that sounds, lead, bass, onsets
VIEW_WEIGHTS = np.sqrt(VIEW_SHARES / VIEW_SHARES.sum())
QUIET_SHARE = 0.4  # of a view's mean norm, under which a frame fades
NORM_FLOOR = np.float32(0.003)  # so that a view of noise, such as an absent bass, stays small
LOCAL_KEY_FRAMES = 20  # each way: their mean stands for the local key
LOCAL_KEY_SHARE = 0.75  # of that mean, which is taken out
STACKED_FRAMES = 2
SPREAD_FLOOR = 2e-3
# In standard deviations of similarity.
THRESHOLD = 0.95  # above which a cell adds to a path
MIN_GAIN = -1.5
SIDE_STEP_COST = 0.4  # for leaving the diagonal
TRANSPOSITIONS = range(-5, 7)  # semitones
TRANSPOSITIONS_TRIED = 3


@dataclass(frozen=True)
class Passage:
    score: float
    transposition: int  # the first piece's semitones above the second, from -5 to 6
    path: Ints  # rows (frame in the first, frame in the second)

    @property
    def seconds(self) -> Floats:
        """Rows start and end; a column for each piece."""
        return (self.path[[0, -1]] + [[0], [STACKED_FRAMES]]) / CHROMA_RATE

    @property
    def tempo(self) -> float:
        """The path's slope: over 1 when the first piece is faster."""
        if len(self.path) <= 2:
            return 1.0
        ours, theirs = self.path.T
        slope, _ = np.polyfit(ours, theirs, 1)
        return float(slope)


def contrasts(chroma: Floats) -> Floats:
    """What sets each frame apart from the key around it, at one level whatever the loudness.

    Both the chroma and the result have shape (frames, VIEWS, 12).
    """
    centred = chroma.astype(np.float32) - chroma.mean(axis=2, keepdims=True, dtype=np.float32)
    norms = np.sqrt((centred**2).sum(axis=2, keepdims=True))
    centred /= norms + QUIET_SHARE * norms.mean(axis=0) + NORM_FLOOR
    centred *= VIEW_WEIGHTS[:, None]
    sums = np.cumsum(np.pad(centred, ((1, 0), (0, 0), (0, 0))), axis=0)
    first = np.maximum(np.arange(len(centred)) - LOCAL_KEY_FRAMES, 0)
    last = np.minimum(np.arange(len(centred)) + LOCAL_KEY_FRAMES + 1, len(centred))
    share = (LOCAL_KEY_SHARE / (last - first)).astype(np.float32)[:, None, None]
    return centred - share * (sums[last] - sums[first])


def optimal_transpositions(
    ours: Floats, theirs: Floats, count: int = TRANSPOSITIONS_TRIED
) -> list[int]:
    """The best optimal transposition indices (OTI): semitones of `ours` above `theirs`."""
    products = ours.sum(axis=0).T @ theirs.sum(axis=0)
    classes = np.arange(12)
    fits = products[(classes + classes[:, None]) % 12, classes].sum(axis=1)
    lowest = TRANSPOSITIONS.start
    return [(key - lowest) % 12 + lowest for key in np.argsort(-fits)[:count].tolist()]


def similarities(ours: Floats, theirs: Floats, key: int) -> Floats:
    """Shape (our frames, their frames), with `ours` lowered by `key` semitones."""
    lowered = np.roll(ours, -key, axis=2).reshape(-1, 12 * VIEWS)
    return lowered @ theirs.reshape(-1, 12 * VIEWS).T


def gains(ours: Floats, theirs: Floats, key: int) -> Floats:
    """What a path earns at each pair of frames, each stacked with the next."""
    return _gains(similarities(ours, theirs, key))


def best_key(ours: Floats, theirs: Floats, keys: list[int]) -> tuple[float, int]:
    """The Qmax score of two pieces' contrasts in the best of `keys`, and that key."""
    return max((_best_score(gains(ours, theirs, key)), key) for key in keys)


def best_passage(gain_matrix: Floats, key: int) -> Passage:
    """The best local alignment through the result of `gains`."""
    totals = np.zeros((len(gain_matrix) + 2, gain_matrix.shape[1] + 2), np.float32)
    _fill(gain_matrix, totals)
    return Passage(float(totals.max()), key, _trace(totals))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _gains(similarity: Floats) -> Floats:
    """The mean of each stacked cell's z-scores in its row and its column, less THRESHOLD."""
    height, width = similarity.shape[0] - 1, similarity.shape[1] - 1
    gain_matrix, floor = np.empty((height, width), np.float32), np.float32(SPREAD_FLOOR)
    means, squares = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for i in range(height):
        row, frame, next_frame = gain_matrix[i], similarity[i], similarity[i + 1, 1:]
        for j in range(width):
            row[j] = frame[j] + next_frame[j]
            means[j] += row[j]
            squares[j] += row[j] * row[j]
    means /= np.float32(height)
    spreads = np.sqrt(np.abs(squares / np.float32(height) - means * means))
    scales = np.float32(0.5) / (spreads + floor)
    for row in gain_matrix:
        total = square = np.float32(0)
        for j in range(width):
            total += row[j]
            square += row[j] * row[j]
        mean = np.float32(total / width)
        scale = np.float32(0.5 / (np.sqrt(abs(square / width - mean * mean)) + floor))
        for j in range(width):
            z_score = (row[j] - mean) * scale + (row[j] - means[j]) * scales[j]
            row[j] = max(z_score - np.float32(THRESHOLD), np.float32(MIN_GAIN))
    return gain_matrix


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fill(gain_matrix: Floats, totals: Floats) -> float:
    """The Qmax recursion; returns the best total.

    `totals` has two rows and columns of margin. With only three rows, it is a ring buffer.
    """
    best, rows = np.zeros(gain_matrix.shape[1], np.float32), len(totals)
    for i, gain in enumerate(gain_matrix):
        above, into = totals[(i + 1) % rows], totals[(i + 2) % rows, 2:]
        straight, steep = above[1:], totals[i % rows, 1:]
        for j in range(len(gain)):
            before = max(straight[j], max(above[j], steep[j]) - np.float32(SIDE_STEP_COST))
            into[j] = total = max(before + gain[j], np.float32(0))
            best[j] = max(best[j], total)
    return best.max()


def _best_score(gain_matrix: Floats) -> float:
    return _fill(gain_matrix, np.zeros((3, gain_matrix.shape[1] + 2), np.float32))


@numba.njit(cache=True, nogil=True)
def _trace(totals: Floats) -> Ints:
    """Backtrack from the best cell."""
    i, j = divmod(np.argmax(totals), totals.shape[1])
    path = [(max(i - 2, 0), max(j - 2, 0))]
    while totals[i, j] > 0:
        best, down, across = totals[i - 1, j - 1], 1, 1
        for rows, columns in ((1, 2), (2, 1)):
            if totals[i - rows, j - columns] - np.float32(SIDE_STEP_COST) > best:
                best = totals[i - rows, j - columns] - np.float32(SIDE_STEP_COST)
                down, across = rows, columns
        if best <= 0:
            break
        i, j = i - down, j - across
        path.append((i - 2, j - 2))
    return np.array(path[::-1])
