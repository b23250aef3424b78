"""The networks' front end."""

import numpy as np

from songsearch._transcribe.features.spectrogram import spectrogram, spectrogram_blocks


def test_a_streamed_spectrogram_has_no_seams():
    samples = np.random.default_rng(0).normal(size=40 * 16000).astype(np.float32)
    streamed = np.concatenate(list(spectrogram_blocks(np.array_split(samples, 7))))
    np.testing.assert_allclose(streamed[60:-60], spectrogram(samples)[60:-60], atol=1e-3)
