"""Align two harmonies wherever they agree, in any key: cross-recurrence and a Qmax recursion.

A similarity counts by how far it stands out in its row and its column, so that a chord which fits
everywhere earns nothing. A path moves on in both pieces, at up to twice or half the tempo.
"""

from dataclasses import dataclass

import numba
import numpy as np

from songsearch._transcribe.core.chroma import CHROMA_RATE, VIEWS
from songsearch._transcribe.core.notes import Floats, Ints

VIEW_WEIGHTS = np.sqrt(np.array([1, 1.5, 0.5, 0.5], np.float32) / 3.5)
QUIET = 0.4  # of a view's usual strength, under which a frame fades
BACKGROUND, BACKGROUND_FRAMES = 0.75, 20  # how much of the mean within so many each way is removed
THRESHOLD, WORST, SIDE_STEP = 0.95, -1.5, 0.4  # standard deviations
TRANSPOSITIONS_TRIED = 3


@dataclass(frozen=True)
class Passage:
    score: float
    transposition: int  # the first piece's semitones above the second, from -5 to 6
    path: Ints  # rows (frame in the first, frame in the second)

    @property
    def seconds(self) -> Floats:
        """Rows start and end; a column for each piece."""
        return (self.path[[0, -1]] + [[0], [2]]) / CHROMA_RATE

    @property
    def tempo(self) -> float:
        """Over 1 when the first piece is faster."""
        return (
            float(np.polyfit(self.path[:, 0], self.path[:, 1], 1)[0]) if len(self.path) > 2 else 1.0
        )


def contrasts(chroma: Floats) -> Floats:
    """What sets each frame apart from the key around it, at one level whatever the loudness."""
    centred = chroma.astype(np.float32) - chroma.mean(axis=2, keepdims=True, dtype=np.float32)
    strength = np.sqrt((centred**2).sum(axis=2, keepdims=True))
    # The last term keeps a view that holds only noise, such as an absent bass, from growing.
    centred /= strength + QUIET * strength.mean(axis=0) + np.float32(0.003)
    centred *= VIEW_WEIGHTS[:, None]
    sums = np.cumsum(np.pad(centred, ((1, 0), (0, 0), (0, 0))), axis=0)
    first = np.maximum(np.arange(len(centred)) - BACKGROUND_FRAMES, 0)
    last = np.minimum(np.arange(len(centred)) + BACKGROUND_FRAMES + 1, len(centred))
    share = (BACKGROUND / (last - first)).astype(np.float32)[:, None, None]
    return centred - share * (sums[last] - sums[first])


def optimal_transpositions(
    ours: Floats, theirs: Floats, count: int = TRANSPOSITIONS_TRIED
) -> list[int]:
    """The transpositions under which the two pieces use the same pitch classes most."""
    products = ours.sum(axis=0).T @ theirs.sum(axis=0)
    classes = np.arange(12)
    fits = products[(classes + classes[:, None]) % 12, classes].sum(axis=1)
    return [(key + 5) % 12 - 5 for key in np.argsort(-fits)[:count].tolist()]


def similarities(ours: Floats, theirs: Floats, key: int) -> Floats:
    lowered = np.roll(ours, -key, axis=2).reshape(-1, 12 * VIEWS)
    return lowered @ theirs.reshape(-1, 12 * VIEWS).T


def gains(ours: Floats, theirs: Floats, key: int) -> Floats:
    """What a path earns at each pair of frames, each stacked with the next."""
    return _gains(similarities(ours, theirs, key))


def best_key(ours: Floats, theirs: Floats, keys: list[int]) -> tuple[float, int]:
    """The best path's score, and its transposition."""
    return max((_best_score(gains(ours, theirs, key)), key) for key in keys)


def best_passage(earned: Floats, key: int) -> Passage:
    totals = np.zeros((len(earned) + 2, earned.shape[1] + 2), np.float32)
    _fill(earned, totals)
    return Passage(float(totals.max()), key, _trace(totals))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _gains(alike: Floats) -> Floats:
    height, width = alike.shape[0] - 1, alike.shape[1] - 1
    earned, tiny = np.empty((height, width), np.float32), np.float32(2e-3)
    means, squares = np.zeros(width, np.float32), np.zeros(width, np.float32)
    for i in range(height):
        row, now, then = earned[i], alike[i], alike[i + 1, 1:]
        for j in range(width):
            row[j] = now[j] + then[j]
            means[j] += row[j]
            squares[j] += row[j] * row[j]
    means /= np.float32(height)
    spreads = np.sqrt(np.abs(squares / np.float32(height) - means * means))
    scales = np.float32(0.5) / (spreads + tiny)
    for row in earned:
        total = square = np.float32(0)
        for j in range(width):
            total += row[j]
            square += row[j] * row[j]
        mean = np.float32(total / width)
        scale = np.float32(0.5 / (np.sqrt(abs(square / width - mean * mean)) + tiny))
        for j in range(width):
            standing = (row[j] - mean) * scale + (row[j] - means[j]) * scales[j]
            row[j] = max(standing - np.float32(THRESHOLD), np.float32(WORST))
    return earned


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fill(earned: Floats, totals: Floats) -> float:
    """`totals` has two columns more than `earned`; with three rows, it keeps only the last ones."""
    best, rows = np.zeros(earned.shape[1], np.float32), len(totals)
    for i, gain in enumerate(earned):
        above, into = totals[(i + 1) % rows], totals[(i + 2) % rows, 2:]
        straight, steep = above[1:], totals[i % rows, 1:]
        for j in range(len(gain)):
            before = max(straight[j], max(above[j], steep[j]) - np.float32(SIDE_STEP))
            into[j] = total = max(before + gain[j], np.float32(0))
            best[j] = max(best[j], total)
    return best.max()


def _best_score(earned: Floats) -> float:
    return _fill(earned, np.zeros((3, earned.shape[1] + 2), np.float32))


@numba.njit(cache=True, nogil=True)
def _trace(totals: Floats) -> Ints:
    i, j = divmod(np.argmax(totals), totals.shape[1])
    path = [(max(i - 2, 0), max(j - 2, 0))]
    while totals[i, j] > 0:
        best, down, across = totals[i - 1, j - 1], 1, 1
        for rows, columns in ((1, 2), (2, 1)):
            if totals[i - rows, j - columns] - np.float32(SIDE_STEP) > best:
                best = totals[i - rows, j - columns] - np.float32(SIDE_STEP)
                down, across = rows, columns
        if best <= 0:
            break
        i, j = i - down, j - across
        path.append((i - 2, j - 2))
    return np.array(path[::-1])
