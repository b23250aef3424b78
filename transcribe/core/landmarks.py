"""Spectral landmarks as a record array, and the grid that they lie on."""

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats

LANDMARK_WINDOW = 2048  # samples
LANDMARK_HOP = 512  # samples
LANDMARK_RATE = SAMPLE_RATE / LANDMARK_HOP  # frames a second
FIRST_BIN = 12  # about 100 Hz
BINS = 512  # up to about 4,100 Hz
NEIGHBOUR_LEVEL = 0.6  # of a landmark, in the frames before and after it
Landmarks = NDArray[np.void]
LANDMARK = np.dtype([("frame", "<i4"), ("bin", "<i2"), ("rank", "<i2")])  # rank 0: a block's best


def no_landmarks() -> Landmarks:
    return np.zeros(0, LANDMARK)


def spectrogram_of(landmarks: Landmarks, first: int, frames: int) -> Floats:
    """Shape (frames, BINS), from frame `first` on: a stand-in for the audio's, as a query."""
    some = landmarks[slice(*np.searchsorted(landmarks["frame"], [first, first + frames]))]
    spectrogram = np.zeros((frames + 2, BINS), np.float32)
    for step, share in ((0, NEIGHBOUR_LEVEL), (2, NEIGHBOUR_LEVEL), (1, 1)):
        spectrogram[some["frame"] - first + step, some["bin"]] = share
    return spectrogram[1:-1]
