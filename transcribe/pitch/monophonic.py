"""Cut one voice's pitch track into notes, with a small network that reads the track."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.chunks import chunks
from songsearch._transcribe.core.notes import Floats, Notes, make_notes, midi_to_hz
from songsearch._transcribe.features.f0 import BANDS, CONFIDENCE, PITCH, TRACK_RATE
from songsearch._transcribe.models.manifests import manifest
from songsearch._transcribe.models.runtime import peak_offsets, run_network, sigmoid

WINDOW = 512  # frames
MARGIN = 40  # frames
PITCH_LAGS = (-8, -4, -2, -1, 1, 2, 4, 8)  # frames
FEATURES = 32
# Probabilities. training/networks/segmenter.py reports the scores of other onset thresholds.
THRESHOLDS = manifest("segmenter")["thresholds"]
SHORTEST_NOTE = 4  # frames
VIBRATO_FRAMES = 11  # about one cycle
HELD_QUANTILE = 0.8  # of a note's pitches
HELD_SEMITONES = 1.5  # a frame further from the note's median is no part of its pitch
CLEAR_TONE = 0.7  # the pitch model's confidence
FAINT_TONE = 0.3  # the same, under which a frame has no pitch
CLEAR_RANGE_DB = 25  # under the loudest frame nearby
NEARBY_FRAMES = 60  # each way
SURE_ONSET = 0.5  # the probability from which a note certainly starts anew
SURE_GAP_SECONDS = 0.2  # and the silence after which it does
ONSET_REACH_FRAMES = 3  # each way, within which an onset is the likeliest
# A voice that enters is no new note if one was struck so shortly before or after.
STRUCK_BEFORE_FRAMES = 6
STRUCK_AFTER_FRAMES = 4
LOUDEST_VELOCITY = 105
VELOCITY_DECADE_DB = 60  # the fall in level that divides the velocity by ten


@dataclass(frozen=True)
class Voice:
    """One row a frame, at TRACK_RATE."""

    track: Floats
    onset: Floats  # the probability that a note starts
    sounding: Floats  # the probability that a note sounds

    def generous(self) -> "Voice":
        """With every clear tone as a note. A score leaves out what a search can still use."""
        level = self.track[:, BANDS].max(axis=1)
        loud = level > _loudest_nearby(level) - CLEAR_RANGE_DB
        clear = loud & (self.track[:, CONFIDENCE] > CLEAR_TONE)
        return replace(self, sounding=np.maximum(self.sounding, clear))

    @property
    def clarity(self) -> float:
        """The share of the time, from the first clear tone to the last, that has one."""
        clear = np.flatnonzero(self.track[:, CONFIDENCE] > CLEAR_TONE)
        return float(len(clear) / (np.ptp(clear) + 1)) if len(clear) else 0.0

    @property
    def notes_per_second(self) -> float:
        """From the first note to the last."""
        notes = self.notes()
        return float(len(notes) / (notes["offset"][-1] - notes["onset"][0])) if len(notes) else 0.0

    def certainty(self, notes: Notes) -> Floats:
        """From 0 to 1: how sure it is that each note starts anew."""
        frames = np.round(notes["onset"] * TRACK_RATE).astype(int)
        gaps = notes["onset"] - np.append(-1, notes["offset"][:-1])
        return np.clip(
            self.onset[frames] / SURE_ONSET + np.maximum(gaps, 0) / SURE_GAP_SECONDS, 0, 1
        )

    @property
    def contour(self) -> Floats:
        """The pitch as sung, NaN where there is no note."""
        heard = (self.sounding > THRESHOLDS["sounding"]) & (self.track[:, CONFIDENCE] > FAINT_TONE)
        return np.where(heard, self.track[:, PITCH], np.nan)

    @property
    def hertz(self) -> Floats:
        """The f0, negative where no tone is heard."""
        is_heard = np.isfinite(self.generous().contour)
        return np.where(is_heard, 1, -1) * midi_to_hz(self.track[:, PITCH])

    def notes(self, threshold: float = THRESHOLDS["onset"]) -> Notes:
        """Notes with unrounded pitch; a lower threshold cuts more finely."""
        reach = ONSET_REACH_FRAMES
        around = sliding_window_view(np.pad(self.onset, reach), 2 * reach + 1)
        sounding = self.sounding > THRESHOLDS["sounding"]
        struck = (self.onset > threshold) & (around.argmax(axis=1) == reach)
        # A voice that comes in from silence has started a note, however softly.
        entering = sounding & ~np.concatenate([[False], sounding[:-1]])
        margins = STRUCK_BEFORE_FRAMES, STRUCK_AFTER_FRAMES
        lately = sliding_window_view(np.pad(struck, margins), sum(margins) + 1).any(axis=1)
        starts = np.flatnonzero(struck | (entering & ~lately))
        late = np.where(struck[starts], peak_offsets(*around[starts, reach - 1 : reach + 2].T), 0)
        level = self.track[:, BANDS].max(axis=1)

        rows = []
        for start, shift, limit in zip(starts, late, [*starts[1:], len(sounding)], strict=False):
            silent = np.flatnonzero(~sounding[start + SHORTEST_NOTE : limit])
            end = start + SHORTEST_NOTE + silent[0] if len(silent) else limit
            pitch = held_pitch(self.track[start:end])
            if end - start >= SHORTEST_NOTE and sounding[start:end].any() and np.isfinite(pitch):
                rows.append((max(start + shift, 0), end, pitch, level[start:end].max()))
        onset, offset, pitches, loudness = np.array(rows).reshape(-1, 4).T
        decibels = loudness - loudness.max(initial=-np.inf)
        velocity = LOUDEST_VELOCITY * 10 ** (decibels / VELOCITY_DECADE_DB)
        return make_notes(
            onset / TRACK_RATE, offset / TRACK_RATE, pitches, velocity=np.maximum(velocity, 1)
        )


def segment_notes(track: Floats) -> Voice:
    """Note segmentation of a pitch track, as `track_pitch` gives it."""
    logits = [
        run_network("segmenter", chunk.data[:, None], WINDOW + 2 * MARGIN)[:, MARGIN:-MARGIN, 0]
        for chunk in chunks([segmenter_features(track)], WINDOW, MARGIN)
    ]
    return Voice(track, *sigmoid(np.concatenate(logits, axis=1)))


def held_pitch(track: Floats) -> float:
    """The pitch that a note reaches, with vibrato averaged out.

    Scoops, sags and falls nearly all lie below it, so it is a high quantile and not the mean.
    """
    heard = track[track[:, CONFIDENCE] > FAINT_TONE]
    if not len(heard):
        return np.nan
    order = np.argsort(heard[:, PITCH])
    weights = np.cumsum((heard[:, CONFIDENCE] ** 2 * np.hanning(len(heard) + 4)[3:-1])[order])
    middle = heard[order[np.searchsorted(weights, weights[-1] / 2)], PITCH]
    pitch = heard[np.abs(heard[:, PITCH] - middle) < HELD_SEMITONES, PITCH]
    size = min(VIBRATO_FRAMES, len(pitch) // 3 + 1)
    smooth = np.sort(np.convolve(pitch, np.ones(size) / size, "valid"))
    return float(smooth[round(HELD_QUANTILE * (len(smooth) - 1))])


def _loudest_nearby(level: Floats) -> Floats:
    return sliding_window_view(np.pad(level, NEARBY_FRAMES, "edge"), 2 * NEARBY_FRAMES + 1).max(
        axis=1
    )


def segmenter_features(track: Floats) -> Floats:
    """Shape (frames, FEATURES); free of key and of recording level.

    The numbers only scale each input to about 1. The network was trained with them.
    """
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
