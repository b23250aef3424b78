import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.fingerprint.correlation import correlate
from songsearch._transcribe.features import landmarks

seeds = st.integers(0, 10_000)


@given(seeds, st.floats(0.9, 1.1), st.floats(0.9, 1.1), st.integers(1, 40))
def test_the_correlation_agrees_with_a_plain_sum(seed, tempo, pitch, length):
    rng = np.random.default_rng(seed)
    frames = np.sort(rng.integers(0, 120, 80)).astype(np.int32)
    bins = rng.integers(0, landmarks.BINS, 80).astype(np.int16)
    rows = rng.integers(-40, 40, (landmarks.BINS, length)).astype(np.int16)
    first, sums, expected = rng.uniform(-30, 130), np.zeros(17, np.int16), np.zeros(17)
    correlate(frames, bins, rows, first, tempo, pitch, sums)
    for frame, peak in zip(frames, bins, strict=True):
        row = round((peak + landmarks.FIRST_BIN) * pitch) - landmarks.FIRST_BIN
        for k in range(17):
            at = round((frame - first) / tempo) - k + length // 2
            if 0 <= at < length and 0 <= row < landmarks.BINS:
                expected[k] += rows[row, length - 1 - at]
    assert sums.tolist() == expected.tolist()
