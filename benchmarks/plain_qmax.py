"""Baselines for versions: HPCP with binary Qmax, and 2-D Fourier transform magnitudes."""

import numba
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chroma import pooled
from songsearch._transcribe.core.notes import Bools, Floats, hz_to_midi
from songsearch._transcribe.features.spectrogram import magnitudes

WINDOW_SAMPLES = 2048
HOP_SAMPLES = 768
USED_BINS = np.arange(12, 450)  # from 94 Hz to 3.5 kHz
HARMONICS = 4
HARMONIC_DECAY = 0.6
WINDOW_SEMITONES = 1.33  # the width of the weighting around each pitch class

STACKED_FRAMES = 9
NEIGHBOUR_SHARE = 0.095  # of a row and of a column, which count as recurring
GAP_COST = 0.5

SHINGLE_FRAMES = 40
SHINGLE_HOP_FRAMES = 10
SLOW_MODULATIONS = np.r_[0:11, 30:40]  # of a shingle's spectrum over time, with either sign


def hpcp(sound: Floats, frames: int = 10) -> Floats:
    """Harmonic pitch class profiles of shape (time, 12), each pooled from `frames` of 48 ms."""
    level = magnitudes(sound, WINDOW_SAMPLES, HOP_SAMPLES)[:, USED_BINS]
    hz = USED_BINS * SAMPLE_RATE / WINDOW_SAMPLES
    is_peak = (level > np.roll(level, 1, axis=1)) & (level >= np.roll(level, -1, axis=1))
    bank = np.zeros((len(hz), 12))
    for harmonic in range(1, HARMONICS + 1):
        semitones = (hz_to_midi(hz / harmonic)[:, None] - np.arange(12) + 6) % 12 - 6
        window = np.cos(np.pi * np.clip(semitones / WINDOW_SEMITONES, -0.5, 0.5)) ** 2
        bank += HARMONIC_DECAY ** (harmonic - 1) * window
    whitened_peaks = np.where(is_peak, level, 0) * np.sqrt(hz)
    return _unit_max(pooled(_unit_max(whitened_peaks @ bank), frames)).astype(np.float32)


def _unit_max(profiles: Floats) -> Floats:
    return profiles / (profiles.max(axis=1, keepdims=True) + 1e-9)


def qmax(a: Floats, b: Floats) -> float:
    """The longest trace in two HPCPs' cross-recurrence plot, in their optimal transposition."""
    key = max(range(12), key=lambda k: a.sum(axis=0) @ np.roll(b.sum(axis=0), k))
    x, y = _stacked(a), _stacked(np.roll(b, key, axis=1))
    distances = (x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * x @ y.T
    return float(_longest_trace(_is_near(distances, axis=1) & _is_near(distances, axis=0)))


def _stacked(profiles: Floats) -> Floats:
    return sliding_window_view(profiles, STACKED_FRAMES, axis=0).reshape(-1, 12 * STACKED_FRAMES)


def _is_near(distances: Floats, axis: int) -> Bools:
    rank = int(NEIGHBOUR_SHARE * distances.shape[axis])
    return distances <= np.partition(distances, rank, axis).take([rank], axis)


@numba.njit(cache=True)
def _longest_trace(recurs: Bools) -> float:
    totals = np.zeros(recurs.shape, np.float32)
    for i in range(2, len(recurs)):
        for j in range(2, recurs.shape[1]):
            before = max(totals[i - 1, j - 1], totals[i - 2, j - 1], totals[i - 1, j - 2])
            totals[i, j] = before + 1 if recurs[i, j] else max(before - GAP_COST, 0)
    return totals.max()


def fourier_vectors(contrasts: Floats) -> Floats:
    """A key-invariant vector for each shingle, to compare with the learned embedding."""
    shingles = sliding_window_view(contrasts, SHINGLE_FRAMES, axis=0)[::SHINGLE_HOP_FRAMES]
    shingles = shingles * np.hanning(SHINGLE_FRAMES + 2)[1:-1]
    spectra = np.abs(np.fft.rfft2(shingles, axes=(3, 2)))[:, :, 1:, SLOW_MODULATIONS]
    vectors = np.sqrt(spectra).reshape(len(spectra), -1)
    return vectors.astype(np.float32)
