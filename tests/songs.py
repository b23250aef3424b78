"""Synthetic recordings of 30 seconds, for the tests of clip search."""

from functools import cache

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from tests.music import band, random_piece


@cache
def song(seed):
    return band(random_piece(seed, 30), seed)[: 30 * SAMPLE_RATE]


def cut(seed, start, seconds):
    return song(seed)[int(start * SAMPLE_RATE) :][: int(seconds * SAMPLE_RATE)]


def noisy(sound, level=1.0):
    return (sound + np.random.default_rng(0).normal(0, level * sound.std(), len(sound))) / 3
