"""The lead network: which pitch carries the melody in each frame, and whether it is sung.

A frame's logits feed one softmax, over every pitch sung, every pitch played, and silence, whose
logit is 0. Only the few highest peaks of that distribution are kept.
"""

from collections import deque
from collections.abc import Iterable

import numpy as np

from songsearch._transcribe.core.chunks import Chunk, Listener
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.core.salience import (
    CANDIDATES,
    FIELDS,
    LEAD_KEYS,
    LOWEST_LEAD_PITCH,
    PITCH,
    PLAYED,
    SUNG,
    no_salience,
)
from songsearch._transcribe.features.spectrogram import BINS_PER_SEMITONE
from songsearch._transcribe.models.runtime import run_network

WINDOW = 1024  # frames
MARGIN = 64  # frames: most of the network's reach
LEAD_BINS = LEAD_KEYS * BINS_PER_SEMITONE
BIN_PITCHES = LOWEST_LEAD_PITCH + (np.arange(LEAD_BINS) - 1) / BINS_PER_SEMITONE
MAX_LOGIT = 30
PEAK_BINS = np.arange(-1, 2)  # around a peak, which count as that candidate


class LeadListener(Listener):
    """Listens in on a stream of spectrogram blocks, and keeps only the salience."""

    def __init__(self) -> None:
        super().__init__(WINDOW, MARGIN)
        self._heard = [no_salience()]

    def _hear(self, windows: Iterable[Chunk]) -> None:
        for window in windows:
            logits = run_network("lead", window.data, WINDOW + 2 * MARGIN)
            self._heard.append(candidates(logits[:, MARGIN:-MARGIN]))

    def salience(self) -> Floats:
        """As core/salience.py describes it, at FRAME_RATE."""
        return np.concatenate(self._heard)


def hear_lead(spectrograms: Iterable[Floats]) -> Floats:
    """The salience at FRAME_RATE of a stream of spectrogram blocks."""
    listener = LeadListener()
    deque(listener.tap(spectrograms), maxlen=0)
    return listener.salience()


def candidates(logits: Floats) -> Floats:
    """The network's logits, shape (2 * BINS_PER_SEMITONE, frames, LEAD_KEYS), as a salience."""
    frames = logits.shape[1]
    by_kind = logits.reshape(2, BINS_PER_SEMITONE, frames, LEAD_KEYS).transpose(0, 2, 3, 1)
    odds = np.exp(by_kind.reshape(2, frames, LEAD_BINS).clip(-MAX_LOGIT, MAX_LOGIT))
    odds /= 1 + odds.sum(axis=(0, 2))[:, None]
    sung, played = np.pad(odds, ((0, 0), (0, 0), (1, 1)))
    left, rows = sung + played, np.arange(frames)[:, None]
    salience = np.empty((frames, CANDIDATES, FIELDS), np.float32)
    for rank in range(CANDIDATES):
        peak = left[:, 1:-1].argmax(axis=1)
        near = rows, 1 + peak[:, None] + PEAK_BINS
        weights = left[near]
        is_unclaimed = weights > 0
        shift = weights @ PEAK_BINS / (weights.sum(axis=1) + np.finfo(np.float32).tiny)
        salience[:, rank, PITCH] = BIN_PITCHES[peak] + shift / BINS_PER_SEMITONE
        salience[:, rank, SUNG] = sung[near].sum(axis=1, where=is_unclaimed)
        salience[:, rank, PLAYED] = played[near].sum(axis=1, where=is_unclaimed)
        left[near] = 0
    return salience
