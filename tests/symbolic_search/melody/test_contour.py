"""Contour distances, and the warping against a plain recursion."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.melody import contour
from songsearch._symbolic_search.melody.lines import IOI, PITCH, describe
from tests.music import melody

seeds = st.integers(0, 10_000)


PITCHES = [60, 62, 64, 67, 65, 64, 72, 71, 69, 65, 62, 59, 60]


@given(seeds)
def test_warping(seed):
    rng = np.random.default_rng(seed)
    pitch, written = (rng.normal(0, 2, n).astype(np.float32) for n in (12, 40))
    sung = (rng.random(12) < 0.8).astype(np.float32)

    @cache
    def cost(t, j):
        if t < 0 or j < 0:
            return 0 if 0 <= j < 2 * contour.SLACK_FRAMES else np.inf
        bend = contour.BEND_SEMITONES * (0.3 + 0.7 * sung[t])
        before = min(cost(t - 1, j - 1), cost(t - 1, j) + bend, cost(t - 1, j - 2) + bend)
        return before + sung[t] * min(abs(pitch[t] - written[j]), contour.MAX_ERROR_SEMITONES)

    assert contour._warp(pitch, sung, written) == pytest.approx(
        min(cost(11, j) for j in range(40)), abs=1e-3
    )


def test_a_contour_is_no_distance_from_its_own_line():
    line = describe(melody(PITCHES))
    sung = np.repeat(line[2:9, PITCH] + 3, round(line[0, IOI] * contour.CONTOUR_RATE))
    assert contour.contour_distances(sung, line, 2, 3.0, 1.0).max() < 0.01
    assert contour.contour_distances(sung[::-1].copy(), line, 2, 3.0, 1.0).min() > 0.5
