import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter, uniform_filter

from songsearch._transcribe.features import landmarks
from tests.songs import song

seeds = st.integers(0, 10_000)


@given(seeds, st.integers(1, 70))
def test_peaks_and_means_agree_with_scipy(seed, frames):
    spectrogram = np.random.default_rng(seed).normal(size=(frames, 50)).astype(np.float32)
    for rows, columns in ((0, 3), (4, 0), (2, 9)):
        plain = uniform_filter(spectrogram, (2 * rows + 1, 2 * columns + 1), mode="nearest")
        assert landmarks._box(spectrogram, rows, columns) == pytest.approx(plain, abs=1e-5)
    tops = (spectrogram == maximum_filter(spectrogram, 5, mode="constant")) & (
        spectrogram > landmarks.FAINTEST
    )
    peaks = landmarks.strongest_peaks(spectrogram, 1000)
    assert peaks[["frame", "bin"]].tolist() == list(map(tuple, np.argwhere(tops).tolist()))


def test_landmarks_do_not_depend_on_how_the_stream_is_cut():
    found = []
    for pieces in (1, 37):
        listener = landmarks.LandmarkListener()
        list(listener.tap(np.array_split(song(0), pieces)))
        found.append(listener.landmarks().tolist())
    whole, in_pieces = found
    assert whole
    assert in_pieces == whole
