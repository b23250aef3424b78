"""Spectral landmarks: the peaks that stand out most from their surroundings.

The frequency axis is linear, because the high partials of a note are what outlasts noise.
"""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chunks import Chunk, Listener, chunks
from songsearch._transcribe.core.landmarks import (
    BINS,
    FIRST_BIN,
    LANDMARK,
    LANDMARK_HOP,
    LANDMARK_WINDOW,
    Landmarks,
    no_landmarks,
)
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.spectrogram import SILENCE, magnitudes

# Each way: what counts as a peak's surroundings.
TIME_REACH = 12  # frames
NEAR_BINS = 10
FAR_BINS = 32
PEAK_REACH_CELLS = 2  # within which a peak tops all others
BLOCK = 32  # frames
BLOCK_PEAKS = 40  # of a track, that are kept in each block
BLOCKS_AT_ONCE = 8
MARGIN = TIME_REACH + LANDMARK_WINDOW // LANDMARK_HOP  # frames that a spectrogram needs around it
FAINTEST = 0.08  # nats above its surroundings
EMPTY_BAND = 0.003  # of the mean level


@dataclass(frozen=True)
class Emphasis:
    floor: float  # times the nearby level, under which sound counts as noise
    steady: float  # the share of a steady tone that is discounted
    loud: float  # how much a peak gains from lying in a loud band


TRACK = Emphasis(floor=1.5, steady=0.5, loud=0.1)
QUERY = Emphasis(floor=3.0, steady=0.7, loud=0.0)
# All that decides a track's landmarks. Stored ones are outdated when any of it changes.
SETTINGS = (
    SAMPLE_RATE, LANDMARK_WINDOW, LANDMARK_HOP, FIRST_BIN, BINS, TIME_REACH, NEAR_BINS, FAR_BINS,
    PEAK_REACH_CELLS, BLOCK, BLOCK_PEAKS, FAINTEST, EMPTY_BAND, astuple(TRACK),
)  # fmt: skip


class LandmarkListener(Listener):
    """Listens in on a stream of samples, and keeps its peaks in order of time."""

    def __init__(self) -> None:
        super().__init__(BLOCKS_AT_ONCE * BLOCK * LANDMARK_HOP, MARGIN * LANDMARK_HOP)
        self._found, self.duration = [no_landmarks()], 0.0

    def _hear(self, windows: Iterable[Chunk]) -> None:
        for window in windows:
            self._found.append(
                strongest_peaks(whitened_spectrogram(window.data, TRACK), BLOCK_PEAKS)
            )
            self._found[-1]["frame"] += window.start // LANDMARK_HOP
            self.duration = (window.start + window.length) / SAMPLE_RATE

    def landmarks(self) -> Landmarks:
        return np.concatenate(self._found)


def sound_windows(blocks: Iterable[Floats], frames: int) -> Iterator[Chunk]:
    """A stream of samples in pieces of so many frames, as `whitened_spectrogram` takes them."""
    return chunks(blocks, frames * LANDMARK_HOP, MARGIN * LANDMARK_HOP)


def whitened_spectrogram(samples: Floats, emphasis: Emphasis = QUERY) -> Floats:
    """Shape (frames, BINS), less the margins: how far each cell stands out, in nats."""
    level = magnitudes(samples, LANDMARK_WINDOW, LANDMARK_HOP, slice(FIRST_BIN, FIRST_BIN + BINS))
    around = _box(level, TIME_REACH, FAR_BINS)
    # The mean holds down bands with nothing in them, such as those above a telephone's.
    around += EMPTY_BAND * np.abs(around, out=around).mean(axis=1, keepdims=True) + SILENCE
    level += np.float32(emphasis.floor) * around
    spectrogram = np.log(level, out=level)
    spectrogram -= _box(spectrogram, 0, NEAR_BINS)
    spectrogram -= np.float32(emphasis.steady) * _box(spectrogram, TIME_REACH, 0)
    if emphasis.loud:
        around /= around.mean(axis=1, keepdims=True)
        spectrogram *= np.exp(np.float32(emphasis.loud) * np.log(around))  # NumPy's power is slower
    return spectrogram[MARGIN:-MARGIN]


def strongest_peaks(spectrogram: Floats, count: int) -> Landmarks:
    """Peak picking: the `count` highest local maxima in each BLOCK of a whitened spectrogram."""
    rows = _strongest_peaks(spectrogram, count, PEAK_REACH_CELLS)
    peaks = np.empty(len(rows), LANDMARK)
    peaks["frame"], peaks["bin"], peaks["rank"] = rows.T
    return peaks


@numba.njit(cache=True, nogil=True, fastmath=True)
def _box(spectrogram: Floats, rows: int, columns: int) -> Floats:
    """The mean within so many rows and columns; the edges repeat."""
    height, width = spectrogram.shape
    means = np.empty_like(spectrogram)
    sums, running = np.zeros(width), np.zeros(width + 2 * columns + 1)
    scale = 1 / ((2 * rows + 1) * (2 * columns + 1))
    for t in range(-2 * rows, height):
        entering = spectrogram[min(max(t + rows, 0), height - 1)]
        for f in range(width):
            sums[f] += entering[f]
        if t < 0:
            continue
        mean, leaving = means[t], spectrogram[max(t - rows, 0)]
        if columns:
            total = 0.0
            for f in range(width + 2 * columns):
                total += sums[min(max(f - columns, 0), width - 1)]
                running[f + 1] = total
        upper = running[2 * columns + 1 :] if columns else sums
        for f in range(width):
            mean[f] = (upper[f] - running[f]) * scale
        for f in range(width):
            sums[f] -= leaving[f]
    return means


@numba.njit(cache=True, nogil=True)
def _strongest_peaks(spectrogram: Floats, count: int, reach: int) -> NDArray[np.int32]:
    height, width = spectrogram.shape
    rows, size = np.empty((count * (height // BLOCK + 1), 3), np.int32), 0
    cells, depths = np.empty(BLOCK * width, np.int32), np.empty(BLOCK * width, np.float32)
    tops, around = np.zeros(width + 2 * reach, np.float32), np.empty(width, np.float32)
    for start in range(0, height, BLOCK):
        found = 0
        for t in range(start, min(start + BLOCK, height)):
            row, inner = spectrogram[t], tops[reach:]
            inner[:width] = FAINTEST
            for other in spectrogram[max(t - reach, 0) : t + reach + 1]:
                for f in range(width):
                    inner[f] = max(inner[f], other[f])
            around[:] = 0
            for step in range(2 * reach + 1):
                shifted = tops[step:]
                for f in range(width):
                    around[f] = max(around[f], shifted[f])
            for f in range(width):
                if row[f] >= around[f]:
                    cells[found], depths[found] = t * width + f, -row[f]
                    found += 1
        best = np.argsort(depths[:found])[:count]
        for rank in np.argsort(best):
            rows[size] = cells[best[rank]] // width, cells[best[rank]] % width, rank
            size += 1
    return rows[:size]
