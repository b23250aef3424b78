"""What tells whether some beats are the written ones, and in which metre."""

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.chroma import FINE_RATE
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.core.spans import span_means
from songsearch._transcribe.rhythm.downbeats import beat_cues, downbeat_log_odds
from songsearch._transcribe.rhythm.pulse import LEVELS, Pulse, tone_chroma

STEPS = 12  # in a beat
LAGS = (3, 4, 6, 8, 9, 12, 16, 18, 24, 36, 48, 72, 96, 108, 144, 192)  # steps
BAR_BEATS = (2, 3, 4)
REGISTERS = 8  # of equal width, whose levels describe the texture
MIN_BEATS = 4
# The columns of `Passage.curves`.
ONSETS, BEAT, DOWNBEAT, BASS, KICK, SNARE = range(6)


class Passage:
    """Some seconds of a pulse, against which several candidates' beats are measured."""

    def __init__(self, pulse: Pulse, start: float, end: float) -> None:
        self.pulse, self.start, self.end = pulse, start, end
        self.first_frame, self.first_tone = int(start * FRAME_RATE), int(start * FINE_RATE)
        span = slice(self.first_frame, int(end * FRAME_RATE) + 1)
        bass, broad, tonal = (pulse.flux[span] / (pulse.flux[span].std(axis=0) + 1e-4)).T
        self.curves = np.column_stack(
            [broad + tonal, pulse.beat[span], pulse.downbeat[span], bass, pulse.hits[span, :2]]
        )
        tones = pulse.tones[self.first_tone : int(end * FINE_RATE) + 1].astype(np.float32)
        chroma = tone_chroma(tones).sum(axis=1)
        self.chroma = chroma / (np.linalg.norm(chroma, axis=1, keepdims=True) + 1e-6)
        registers = tones.reshape(len(tones), REGISTERS, -1).mean(axis=(0, 2)) / LEVELS
        self.texture = np.append(registers, np.sqrt(pulse.hits[span, :3].mean(axis=0)))

    def features(self, beat_times: Floats) -> Floats | None:
        """A vector, or None if too few of the beats fall within the passage."""
        times = beat_times[slice(*np.searchsorted(beat_times, (self.start, self.end)))]
        if len(times) < MIN_BEATS:
            return None
        log_periods = np.log(np.diff(times))
        tempo = [log_periods.mean(), 10 * log_periods.std(), 10 * np.diff(log_periods).std()]
        places = (np.arange(STEPS * (len(times) - 1) + 1) - 0.5) / STEPS
        edges = np.interp(places, np.arange(-1, len(times)), [2 * times[0] - times[1], *times])
        curves = span_means(self.curves, edges * FRAME_RATE + 0.5 - self.first_frame)
        chroma = span_means(self.chroma, edges * FINE_RATE - self.first_tone)
        by_step = curves.reshape(-1, STEPS, curves.shape[1]).mean(axis=0)
        profiles = (by_step - by_step.mean(axis=0)) / (curves.std(axis=0) + 0.02)
        cues = beat_cues(self.pulse, times)
        accents = np.column_stack([downbeat_log_odds(cues), cues[:, :2]])
        return np.concatenate(
            [
                tempo,
                self.texture,
                profiles[:, [ONSETS, BEAT]].ravel(),
                profiles[:: STEPS // 2, DOWNBEAT:].ravel(),
                accents.mean(axis=0),
                accents.std(axis=0),
                *(_bar_contrast(accents, count) for count in BAR_BEATS),
                *map(_autocorrelation, (curves[:, [ONSETS]], curves[:, [KICK, SNARE]], chroma)),
                _autocorrelation(curves[:, [DOWNBEAT]])[LAGS.index(STEPS) :],
            ],
            dtype=np.float32,
        )


def _autocorrelation(rows: Floats) -> Floats:
    """At each of LAGS; 0 at one that is too long."""
    flat, width = (rows - rows.mean(axis=0)).ravel(), rows.shape[1]
    products = np.array([flat[lag * width :] @ flat[: -lag * width] for lag in LAGS])
    overlaps = np.maximum(1 - np.array(LAGS) / len(rows), 0.25)
    return products / overlaps / (flat @ flat + 1e-3 * len(rows))


def _bar_contrast(accents: Floats, count: int) -> Floats:
    """For each column, how far the strongest place in bars of `count` stands above the mean."""
    bars = accents[: len(accents) // count * count].reshape(-1, count, accents.shape[1])
    means = bars.mean(axis=0)
    return means.max(axis=0) - means.mean(axis=0)
