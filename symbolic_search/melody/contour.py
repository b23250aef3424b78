"""Compare the pitch as sung, frame by frame, with a passage: no note boundary has to be right."""

import numba
import numpy as np

from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._transcribe.core.notes import Floats

CONTOUR_RATE = 20  # frames a second
CAP = 2.5  # semitones
SLACK = 10  # frames by which the ends may move
BEND = 0.35  # the cost of a frame gained or lost, in semitones
KEY_TRIALS = (-0.4, 0.0, 0.4)


@numba.njit(cache=True, nogil=True)
def contour_distances(
    contour: Floats, line: Floats, first: int, key: float, tempo: float
) -> Floats:
    """Mean semitones apart: with time warped, and with time only stretched.

    `contour` is NaN where nothing is sung, and starts near note `first` of `line`.
    """
    sung = np.isfinite(contour).astype(np.float32)
    pitch = np.where(sung > 0, contour - key, 0).astype(np.float32)
    frames = max(sung.sum(), 1)
    written = _render(line, first, tempo, len(contour) + len(contour) // 4 + 2 * SLACK)
    warped = np.inf
    for trial in KEY_TRIALS:
        warped = min(warped, _warp(pitch + np.float32(trial), sung, written))
    straight = np.inf
    for stretch in (0.92, 0.96, 1.0, 1.04, 1.08):
        written = _render(line, first, tempo * stretch, len(contour) + 2 * SLACK)
        for shift in range(SLACK - 4, SLACK + 5, 2):
            straight = min(straight, _apart(pitch, sung, written[shift:]))
    return np.array([warped / frames, straight / frames])


@numba.njit(cache=True)
def _render(line: Floats, first: int, tempo: float, frames: int) -> Floats:
    """The line's pitch at the query's tempo, from SLACK frames before note `first`."""
    out = np.empty(frames, np.float32)
    j, until = first, SLACK + line[first, IOI] * CONTOUR_RATE / tempo
    out[:SLACK] = line[max(first - 1, 0), PITCH]
    for t in range(SLACK, frames):
        while t >= until and j < len(line) - 1:
            j += 1
            until += line[j, IOI] * CONTOUR_RATE / tempo
        out[t] = line[j, PITCH]
    return out


@numba.njit(cache=True, fastmath=True)
def _apart(pitch: Floats, sung: Floats, written: Floats) -> float:
    total = np.float32(0)
    for t in range(len(pitch)):
        total += sung[t] * min(abs(pitch[t] - written[t]), np.float32(CAP))
    return float(total)


@numba.njit(cache=True, fastmath=True)
def _warp(pitch: Floats, sung: Floats, written: Floats) -> float:
    """Dynamic time warping in which each query frame advances the passage by 0, 1 or 2."""
    old = np.full(len(written) + 2, 1e6, np.float32)
    new = old.copy()
    old[2 : 2 + 2 * SLACK] = 0
    for t in range(len(pitch)):
        heard, weight = pitch[t], sung[t]
        bend = np.float32(BEND) * (np.float32(0.3) + np.float32(0.7) * weight)  # pauses vary freely
        for j in range(len(written)):
            before = min(old[j + 1], min(old[j], old[j + 2]) + bend)
            new[j + 2] = before + weight * min(abs(heard - written[j]), np.float32(CAP))
        old, new = new, old
    return float(old.min())
