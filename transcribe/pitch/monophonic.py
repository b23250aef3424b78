"""Cut one voice's pitch track into notes, with a small network that reads the track."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.chunks import chunks
from songsearch._transcribe.core.notes import Floats, Notes, make_notes
from songsearch._transcribe.features.f0 import BANDS, CONFIDENCE, PITCH, TRACK_RATE
from songsearch._transcribe.models.manifests import manifest
from songsearch._transcribe.models.runtime import peak_offsets, run_network, sigmoid

WINDOW, MARGIN = 512, 40  # frames
PITCH_LAGS = (-8, -4, -2, -1, 1, 2, 4, 8)
FEATURES = 32
# Probabilities. training/networks/segmenter.py reports the scores of other onset thresholds.
THRESHOLDS = manifest("segmenter")["thresholds"]
SHORTEST_NOTE = 4  # frames
VIBRATO_FRAMES, REACHED = 11, 0.8  # about one cycle; a quantile
CLEAR_TONE = 0.7  # the pitch model's confidence


@dataclass(frozen=True)
class Voice:
    """One row a frame, at TRACK_RATE."""

    track: Floats
    onset: Floats  # the probability that a note starts
    sounding: Floats  # the probability that a note sounds

    def generous(self) -> "Voice":
        """With every clear tone as a note. A score leaves out what a search can still use."""
        level = self.track[:, BANDS].max(axis=1)
        clear = (self.track[:, CONFIDENCE] > CLEAR_TONE) & (level > _loudest_nearby(level) - 25)
        return replace(self, sounding=np.maximum(self.sounding, clear))

    @property
    def clarity(self) -> float:
        """The share of the time, from the first clear tone to the last, that has one."""
        clear = np.flatnonzero(self.track[:, CONFIDENCE] > CLEAR_TONE)
        return float(len(clear) / (np.ptp(clear) + 1)) if len(clear) else 0.0

    def certainty(self, notes: Notes) -> Floats:
        """From 0 to 1: how sure it is that each note starts anew."""
        frames = np.round(notes["onset"] * TRACK_RATE).astype(int)
        gaps = notes["onset"] - np.append(-1, notes["offset"][:-1])
        return np.clip(self.onset[frames] / 0.5 + np.maximum(gaps, 0) / 0.2, 0, 1)

    @property
    def contour(self) -> Floats:
        """The pitch as sung, NaN where there is no note."""
        heard = (self.sounding > THRESHOLDS["sounding"]) & (self.track[:, CONFIDENCE] > 0.3)
        return np.where(heard, self.track[:, PITCH], np.nan)

    def notes(self, threshold: float = THRESHOLDS["onset"]) -> Notes:
        """Notes with unrounded pitch; a lower threshold cuts more finely."""
        around = sliding_window_view(np.pad(self.onset, 3), 7)
        sounding = self.sounding > THRESHOLDS["sounding"]
        struck = (self.onset > threshold) & (around.argmax(axis=1) == 3)
        # A voice that comes in from silence has started a note, however softly.
        entering = sounding & ~np.concatenate([[False], sounding[:-1]])
        lately = sliding_window_view(np.pad(struck, (6, 4)), 11).any(axis=1)
        starts = np.flatnonzero(struck | (entering & ~lately))
        late = peak_offsets(*around[starts, 2:5].T) * struck[starts]
        level = self.track[:, BANDS].max(axis=1)

        rows = []
        for start, shift, limit in zip(starts, late, [*starts[1:], len(sounding)], strict=False):
            silent = np.flatnonzero(~sounding[start + SHORTEST_NOTE : limit])
            end = start + SHORTEST_NOTE + silent[0] if len(silent) else limit
            pitch = held_pitch(self.track[start:end])
            if end - start >= SHORTEST_NOTE and sounding[start:end].any() and np.isfinite(pitch):
                rows.append((max(start + shift, 0), end, pitch, level[start:end].max()))
        onset, offset, pitches, loudness = np.array(rows).reshape(-1, 4).T
        velocity = 105 * 10 ** ((loudness - loudness.max(initial=-np.inf)) / 60)
        return make_notes(
            onset / TRACK_RATE, offset / TRACK_RATE, pitches, velocity=np.maximum(velocity, 1)
        )


def segment_notes(track: Floats) -> Voice:
    logits = [
        run_network("segmenter", chunk.data[:, None], WINDOW + 2 * MARGIN)[:, MARGIN:-MARGIN, 0]
        for chunk in chunks([segmenter_features(track)], WINDOW, MARGIN)
    ]
    return Voice(track, *sigmoid(np.concatenate(logits, axis=1)))


def held_pitch(track: Floats) -> float:
    """The pitch that a note reaches, with vibrato averaged out.

    Scoops, sags and falls nearly all lie below it, so it is a high quantile and not the mean.
    """
    heard = track[track[:, CONFIDENCE] > 0.3]
    if not len(heard):
        return np.nan
    order = np.argsort(heard[:, PITCH])
    weights = np.cumsum((heard[:, CONFIDENCE] ** 2 * np.hanning(len(heard) + 4)[3:-1])[order])
    middle = heard[order[np.searchsorted(weights, weights[-1] / 2)], PITCH]
    pitch = heard[np.abs(heard[:, PITCH] - middle) < 1.5, PITCH]
    size = min(VIBRATO_FRAMES, len(pitch) // 3 + 1)
    smooth = np.sort(np.convolve(pitch, np.ones(size) / size, "valid"))
    return float(smooth[round(REACHED * (len(smooth) - 1))])


def _loudest_nearby(level: Floats) -> Floats:
    return sliding_window_view(np.pad(level, 60, "edge"), 121).max(axis=1)


def segmenter_features(track: Floats) -> Floats:
    """Shape (frames, FEATURES); free of key and of recording level."""
    pitch, confidence, bands = track[:, PITCH], track[:, CONFIDENCE], track[:, BANDS]
    level = bands.max(axis=1)
    nearby = _loudest_nearby(level)
    loudness = np.maximum(level - nearby + 50, 0) / 25
    bands = np.maximum(bands - nearby[:, None], -60)

    def at(values: Floats, lag: int) -> Floats:
        return values[np.clip(np.arange(len(values)) + lag, 0, len(values) - 1)]

    columns = [confidence, loudness, 4 * (loudness - at(loudness, -1))]
    for lag in PITCH_LAGS:
        step = np.tanh((at(pitch, lag) - pitch) / 1.5) * confidence * at(confidence, lag)
        columns += [step, np.abs(step)]
    change = np.tanh((at(bands, 1) - at(bands, -1)) / 12)
    slow_change = np.tanh((at(bands, 3) - at(bands, -3)) / 15)
    columns += [change, slow_change, np.abs(change).mean(axis=1), np.abs(slow_change).mean(axis=1)]
    columns.append(loudness * (bands[:, 0] - bands[:, 1:].max(axis=1)) / 40)
    return np.column_stack(columns).astype(np.float32)
