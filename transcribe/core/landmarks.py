"""Spectral landmarks as a record array, and the grid that they lie on."""

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats

LANDMARK_WINDOW, LANDMARK_HOP = 2048, 512  # samples
LANDMARK_RATE = SAMPLE_RATE / LANDMARK_HOP  # frames a second
FIRST_BIN, BINS = 12, 512  # about 100 to 4,100 Hz
Landmarks = NDArray[np.void]
LANDMARK = np.dtype([("frame", "<i4"), ("bin", "<i2"), ("rank", "<i2")])  # rank 0: a block's best


def no_landmarks() -> Landmarks:
    return np.zeros(0, LANDMARK)


def spectrogram_of(landmarks: Landmarks, first: int, frames: int) -> Floats:
    """What stored landmarks still show of some frames, to ask with in the place of the audio."""
    some = landmarks[slice(*np.searchsorted(landmarks["frame"], [first, first + frames]))]
    spectrogram = np.zeros((frames + 2, BINS), np.float32)
    for step, share in ((0, 0.6), (2, 0.6), (1, 1)):
        spectrogram[some["frame"] - first + step, some["bin"]] = share
    return spectrogram[1:-1]
