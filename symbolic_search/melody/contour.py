"""Compare the pitch as sung, frame by frame, with a passage: no note boundary has to be right."""

import numba
import numpy as np

from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._transcribe.core.notes import Floats

CONTOUR_RATE = 20  # frames a second
MAX_ERROR_SEMITONES = 2.5  # in one frame
SLACK_FRAMES = 10  # by which the ends may move
UNREACHABLE = 1e6
# With time warped:
BEND_SEMITONES = 0.35  # the cost of a frame gained or lost
PAUSE_BEND_SHARE = 0.3  # of that cost, paid where nothing is sung: pauses vary freely
SPARE_SHARE = 0.25  # of the query's length, by which the passage may be longer
KEY_TRIALS_SEMITONES = (-0.4, 0.0, 0.4)
# With time only stretched:
STRETCH_TRIALS = (0.92, 0.96, 1.0, 1.04, 1.08)
SHIFT_TRIALS_FRAMES = (-4, -2, 0, 2, 4)


@numba.njit(cache=True, nogil=True)
def contour_distances(
    contour: Floats, line: Floats, first: int, key: float, tempo: float
) -> Floats:
    """Two mean distances in semitones: by dynamic time warping, and by linear scaling.

    `contour` is MIDI pitch at CONTOUR_RATE, NaN where nothing is sung, and starts near note `first`
    of `line`. It lies `key` semitones above the line, and goes `tempo` times as fast.
    """
    sung = np.isfinite(contour).astype(np.float32)  # as weights, so that the loops have no branch
    pitch = np.where(sung > 0, contour - key, 0).astype(np.float32)
    sung_frames = max(sung.sum(), 1)
    frames = len(contour) + 2 * SLACK_FRAMES

    written = _render(line, first, tempo, frames + int(SPARE_SHARE * len(contour)))
    warped = np.inf
    for trial in KEY_TRIALS_SEMITONES:
        warped = min(warped, _warp(pitch + np.float32(trial), sung, written))

    straight = np.inf
    for stretch in STRETCH_TRIALS:
        written = _render(line, first, tempo * stretch, frames)
        for shift in SHIFT_TRIALS_FRAMES:
            straight = min(straight, _distance(pitch, sung, written[SLACK_FRAMES + shift :]))
    return np.array([warped / sung_frames, straight / sung_frames])


@numba.njit(cache=True)
def _render(line: Floats, first: int, tempo: float, frames: int) -> Floats:
    """The line's pitch at the query's tempo, from SLACK_FRAMES before note `first`."""
    out = np.empty(frames, np.float32)
    j = first
    until = SLACK_FRAMES + line[first, IOI] * CONTOUR_RATE / tempo  # the frame where note j ends
    out[:SLACK_FRAMES] = line[max(first - 1, 0), PITCH]
    for t in range(SLACK_FRAMES, frames):
        while t >= until and j < len(line) - 1:
            j += 1
            until += line[j, IOI] * CONTOUR_RATE / tempo
        out[t] = line[j, PITCH]
    return out


@numba.njit(cache=True, fastmath=True)
def _distance(pitch: Floats, sung: Floats, written: Floats) -> float:
    total = np.float32(0)
    for t in range(len(pitch)):
        total += sung[t] * min(abs(pitch[t] - written[t]), np.float32(MAX_ERROR_SEMITONES))
    return float(total)


@numba.njit(cache=True, fastmath=True)
def _warp(pitch: Floats, sung: Floats, written: Floats) -> float:
    """Dynamic time warping in which each query frame advances the passage by 0, 1 or 2."""
    old = np.full(len(written) + 2, UNREACHABLE, np.float32)  # cell j is at j + 2
    new = old.copy()
    old[2 : 2 + 2 * SLACK_FRAMES] = 0
    for t in range(len(pitch)):
        heard, weight = pitch[t], sung[t]
        share = np.float32(PAUSE_BEND_SHARE) + np.float32(1 - PAUSE_BEND_SHARE) * weight
        bend = np.float32(BEND_SEMITONES) * share
        for j in range(len(written)):
            before = min(old[j + 1], min(old[j], old[j + 2]) + bend)
            error = min(abs(heard - written[j]), np.float32(MAX_ERROR_SEMITONES))
            new[j + 2] = before + weight * error
        old, new = new, old
    return float(old.min())
