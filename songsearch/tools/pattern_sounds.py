"""The bar-long patterns that a nonnegative Tucker decomposition finds, made audible."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import KEYS, LOWEST_PITCH, SAMPLE_RATE
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.notes import Floats, Ints, hz_to_midi
from songsearch._transcribe.features.spectrogram import DYNAMIC_RANGE
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.structure.bars import SPECTRUM, STEPS
from songsearch._transcribe.structure.sections import PART_BARS
from songsearch._transcribe.structure.tucker import tucker_kl
from songsearch.display.synthesis import played
from songsearch.features.packing import Reading

PATTERNS = 12
LOOPS = 4  # times that each is played
MIN_BARS = 4
MAX_BARS = 2 * PART_BARS
PEAK = 0.8
WINDOW_SAMPLES = 1024
HOP_SAMPLES = 256


class Patterns(NamedTuple):
    edges: Floats  # of the bars, in seconds
    strengths: Floats  # (patterns, bars)
    sounds: list[Floats]  # at SAMPLE_RATE


def find_patterns(path: Path, read: Reading) -> Patterns:
    """Each pattern's sound is cut with a soft mask from the bar where it stands out most."""
    assert read.bars
    edges = read.edges[: MAX_BARS + 1]
    spectrum = read.bars.tensor(edges)[:, :, SPECTRUM]
    if len(spectrum) < MIN_BARS or not spectrum.any():
        raise InputError("has too few bars of music for patterns")
    # A mask needs amplitudes, which add up; their root keeps the quiet parts in the fit.
    found = tucker_kl(np.sqrt(DYNAMIC_RANGE**spectrum) - 1 if read.model else spectrum, PATTERNS)
    strengths, patterns = found.codes.T, found.patterns
    clearest = (strengths**2 / (strengths.sum(axis=0) + 1e-9)).argmax(axis=1)
    order = np.argsort(clearest, kind="stable")
    sounds = []
    for pattern, sound in zip(order, _bar_sounds(path, read, edges, clearest[order]), strict=True):
        shares = (found.bars[clearest[pattern], :, None, None] * patterns) ** 2
        loop = np.tile(_masked(sound, shares[pattern] / (shares.sum(axis=0) + 1e-12)), LOOPS)
        sounds.append(PEAK * loop / (np.abs(loop).max() + 1e-9))
    return Patterns(edges, strengths[order], sounds)


def _bar_sounds(path: Path, read: Reading, edges: Floats, bars: Ints) -> list[Floats]:
    times = np.column_stack([edges[bars], edges[bars + 1]])
    if not read.model:
        return [played(read.music.notes, start, end) for start, end in times.tolist()]
    spans = (times * SAMPLE_RATE).astype(int)
    sounds = [np.zeros(last - first) for first, last in spans]
    at = 0
    for block in read_audio(path):
        for sound, (first, last) in zip(sounds, spans - at, strict=True):
            part = block[max(first, 0) : max(last, 0)]
            sound[max(-first, 0) :][: len(part)] = part
        at += len(block)
    return list(sounds)


def _masked(sound: Floats, mask: Floats) -> Floats:
    """`mask` has shape (STEPS, KEYS)."""
    from scipy.signal import istft, stft

    framing = {
        "fs": SAMPLE_RATE,
        "nperseg": WINDOW_SAMPLES,
        "noverlap": WINDOW_SAMPLES - HOP_SAMPLES,
    }
    hz, times, cells = stft(np.pad(sound, (0, WINDOW_SAMPLES)), window="hann", **framing)
    steps = np.minimum(times * SAMPLE_RATE * STEPS // max(len(sound), 1), STEPS - 1).astype(int)
    keys = np.clip(hz_to_midi(hz + 1).round() - LOWEST_PITCH, 0, KEYS - 1).astype(int)
    _, masked = istft(cells * mask[steps][:, keys].T, window="hann", **framing)
    return masked[: len(sound)]
