"""Baselines for versions: HPCP with Qmax (Serra and others, 2009); 2-D Fourier magnitudes."""

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chroma import pooled
from songsearch._transcribe.core.notes import Floats, hz_to_midi
from songsearch._transcribe.features.spectrogram import magnitudes

STACK, NEIGHBOURS, GAP = 9, 0.095, 0.5
WINDOW, HOP = 2048, 768  # samples


def hpcp(sound: Floats, frames: int = 10) -> Floats:
    """From whitened spectral peaks and four harmonics; about 0.05 s for each of `frames`."""
    level, hz = magnitudes(sound, WINDOW, HOP)[:, 12:450], np.arange(12, 450) * SAMPLE_RATE / WINDOW
    is_peak = (level > np.roll(level, 1, 1)) & (level >= np.roll(level, -1, 1))
    bank = np.zeros((len(hz), 12))
    for harmonic in range(1, 5):
        apart = (hz_to_midi(hz / harmonic)[:, None] - np.arange(12) + 6) % 12 - 6
        bank += 0.6 ** (harmonic - 1) * np.cos(np.pi * np.clip(apart / 1.33, -0.5, 0.5)) ** 2
    profile: Floats = (level * is_peak * np.sqrt(hz)) @ bank
    profile = pooled(profile / (profile.max(axis=1, keepdims=True) + 1e-9), frames)
    return (profile / (profile.max(axis=1, keepdims=True) + 1e-9)).astype(np.float32)


def qmax(a: Floats, b: Floats) -> float:
    key = max(range(12), key=lambda k: a.sum(axis=0) @ np.roll(b.sum(axis=0), k))
    x, y = (
        sliding_window_view(p, STACK, axis=0).reshape(-1, 12 * STACK)
        for p in (a, np.roll(b, key, 1))
    )
    apart = (x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * x @ y.T
    rows, columns = (
        np.partition(apart, k := int(NEIGHBOURS * apart.shape[axis]), axis).take([k], axis)
        for axis in (1, 0)
    )
    return float(_longest_trace((apart <= rows) & (apart <= columns)))


@numba.njit(cache=True)
def _longest_trace(recurs: np.ndarray) -> float:
    totals = np.zeros(recurs.shape, np.float32)
    for i in range(2, len(recurs)):
        for j in range(2, recurs.shape[1]):
            before = max(totals[i - 1, j - 1], totals[i - 2, j - 1], totals[i - 1, j - 2])
            totals[i, j] = before + 1 if recurs[i, j] else max(before - GAP, 0)
    return totals.max()


def fourier_vectors(contrasts: Floats) -> Floats:
    shingles = sliding_window_view(contrasts, 40, axis=0)[::10] * np.hanning(42)[1:-1]
    spectra = np.abs(np.fft.rfft2(shingles, axes=(3, 2)))[:, :, 1:, np.r_[0:11, 30:40]]
    vectors = np.sqrt(spectra).reshape(len(spectra), -1)
    return vectors.astype(np.float32)
