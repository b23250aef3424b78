"""Beats for one voice alone: its note lengths, clustered into multiples of a drifting unit."""

import numpy as np

from songsearch._transcribe.core.beats import Beats, make_beats
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.rhythm.beat_tracking import bar_positions

PERIODS = np.geomspace(0.33, 1.2, 28)  # seconds a beat
# Where in a beat a note may start, and how unusual that is, in nats.
PLACES = {0: 0.0, 1 / 2: 0.7, 3 / 4: 2.0, 1 / 4: 2.6, 2 / 3: 3.0, 1 / 3: 3.4}
SYNCOPATION = 1.3  # nats for a note that starts off the beat and lasts past the next
HELD_BEAT = 0.35  # nats for each beat on which no note starts
MAX_HELD_BEATS = 3  # that cost anything
# Standard deviations: of a note's length, a fixed part and a share of it; and of the log tempo.
TIMING_SECONDS = 0.035
TIMING_SHARE = 0.08
DRIFT = 0.05
MAX_DRIFT_NATS = 12
USUAL_PERIOD_SECONDS = 0.6
UNUSUAL_TEMPO_NATS = 2.0  # a note, for each squared log ratio
MIN_NOTES = 4
# The probability that a beat opens a bar.
DOWNBEAT_PER_USUAL_LENGTH = 0.3  # of the note that starts on it
DOWNBEAT_RANGE = (0.15, 0.7)
DOWNBEAT_WITHOUT_NOTE = 0.06


def count_beats(notes: Notes) -> Beats:
    """Rhythm quantisation by Viterbi decoding over (place in the beat, period), note by note."""
    if len(notes) < MIN_NOTES:
        return make_beats()
    period, place = (grid.ravel() for grid in np.meshgrid(PERIODS, list(PLACES)))
    unusual = np.repeat(list(PLACES.values()), len(PERIODS))
    unusual += UNUSUAL_TEMPO_NATS * np.log(period / USUAL_PERIOD_SECONDS) ** 2
    drift = np.minimum(0.5 * (np.log(period[:, None] / period) / DRIFT) ** 2, MAX_DRIFT_NATS)
    onset, step = notes["onset"], place[:, None] - place  # to, from
    spans = np.diff(onset)

    def lengths(span: float | Floats, step: Floats, period: Floats) -> Floats:
        fewest = np.where(step > 0, 0, 1)  # whole beats, so that every note has a length
        return np.maximum(np.round(span / period - step), fewest) + step

    def moves(i: int) -> Floats:
        beats = lengths(spans[i], step, period)
        error = (spans[i] - beats * period) / (TIMING_SECONDS + TIMING_SHARE * spans[i])
        passed = np.minimum(np.ceil(place + beats - 1e-6) - 1, MAX_HELD_BEATS)
        syncopation = np.where((passed > 0) & (place > 0), SYNCOPATION, 0)
        return drift + error**2 / 2 + HELD_BEAT * passed + syncopation

    _, path = cheapest_path(np.broadcast_to(unusual, (len(notes), len(unusual))), moves)
    values = lengths(spans, np.diff(place[path]), period[path[:-1]])
    counted = np.cumsum([place[path[0]], *values]).round(3)
    whole = np.arange(np.ceil(counted[0]), np.floor(counted[-1]) + 1)
    if len(whole) < 2:
        return make_beats()
    # Long notes tend to open bars, and a beat with no note seldom does.
    nearest = np.searchsorted(counted, whole)
    length = np.append(values, 2 * np.median(values))[nearest] / np.median(values)
    with_note = np.clip(DOWNBEAT_PER_USUAL_LENGTH * length, *DOWNBEAT_RANGE)
    first = np.where(counted[nearest] == whole, with_note, DOWNBEAT_WITHOUT_NOTE)
    return make_beats(np.interp(whole, counted, onset), bar_positions(first))
