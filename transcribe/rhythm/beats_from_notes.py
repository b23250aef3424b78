"""Beats for one voice alone: its note lengths, clustered into multiples of a drifting unit."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.beats import DOTTED_QUARTER, QUARTER, Beats, make_beats
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.rhythm.downbeats import find_bars
from songsearch._transcribe.rhythm.metre import SAME_BEAT_SECONDS, find_beats
from songsearch._transcribe.rhythm.pulse import Pulse

PERIODS = np.geomspace(0.33, 1.2, 28)  # seconds a beat
# Where in a beat a note may start, and how unusual that is, in nats.
SIMPLE_PLACES = {0: 0.0, 1 / 2: 0.7, 3 / 4: 2.0, 1 / 4: 2.6, 2 / 3: 3.0, 1 / 3: 3.4}
COMPOUND_PLACES = {0: 0.0, 2 / 3: 0.5, 1 / 3: 1.1, 5 / 6: 2.8, 1 / 2: 3.0}
COMPOUND_NATS = 1.5  # times the root of the number of notes: it is the rarer kind
TRIPLE_TIME_NATS = 0.05  # a beat, for the same reason
SYNCOPATION = 1.3  # nats for a note that starts off the beat and lasts past the next
HELD_BEAT = 0.35  # nats for each beat on which no note starts
MAX_HELD_BEATS = 3  # that cost anything
# Standard deviations: of a note's length, a fixed part and a share of it; and of the log tempo.
TIMING_SECONDS = 0.035
TIMING_SHARE = 0.08
DRIFT = 0.05
MAX_DRIFT_NATS = 12
USUAL_PERIOD_SECONDS = 0.6
USUAL_DOTTED_SECONDS = 0.8
UNUSUAL_TEMPO_NATS = 2.0  # a note, for each squared log ratio
MIN_NOTES = 4
RUNNING_NOTE_SECONDS = 0.24  # from one note to the next, as in a dance tune
MIN_AGREEMENT = 0.75  # the share of tracked beats that are counted ones too
# The probability that a beat opens a bar.
DOWNBEAT_PER_USUAL_LENGTH = 0.3  # of the note that starts on it
DOWNBEAT_RANGE = (0.15, 0.7)
DOWNBEAT_WITHOUT_NOTE = 0.06


class Count(NamedTuple):
    places: Floats  # of the notes, in beats
    nats: float  # lower is likelier


def count_beats(notes: Notes) -> Beats:
    """The likeliest beats and bars of a line in simple or in compound time."""
    if len(notes) < MIN_NOTES:
        return make_beats()
    simple = _quantised(notes["onset"], SIMPLE_PLACES, USUAL_PERIOD_SECONDS)
    compound = _quantised(notes["onset"], COMPOUND_PLACES, USUAL_DOTTED_SECONDS)
    is_compound = compound.nats + COMPOUND_NATS * len(notes) ** 0.5 < simple.nats
    counted = (compound if is_compound else simple).places
    whole = np.arange(np.ceil(counted[0]), np.floor(counted[-1]) + 1)
    if len(whole) < 2:
        return make_beats()
    # Long notes tend to open bars, and a beat with no note seldom does.
    nearest, values = np.searchsorted(counted, whole), np.diff(counted)
    length = np.append(values, 2 * np.median(values))[nearest] / np.median(values)
    with_note = np.clip(DOWNBEAT_PER_USUAL_LENGTH * length, *DOWNBEAT_RANGE)
    first = np.where(counted[nearest] == whole, with_note, DOWNBEAT_WITHOUT_NOTE)
    log_odds = np.log(first / (1 - first))
    duple, triple = (find_bars(log_odds, count) for count in (2 if is_compound else 4, 3))
    is_triple = not is_compound and triple.nats + TRIPLE_TIME_NATS * len(whole) < duple.nats
    return make_beats(
        np.interp(whole, counted, notes["onset"]),
        (triple if is_triple else duple).positions,
        quarters=DOTTED_QUARTER if is_compound else QUARTER,
    )


def _quantised(onset: Floats, places: dict[float, float], usual_seconds: float) -> Count:
    """Rhythm quantisation by Viterbi decoding over (place in the beat, period), note by note."""
    period, place = (grid.ravel() for grid in np.meshgrid(PERIODS, list(places)))
    unusual = np.repeat(list(places.values()), len(PERIODS))
    unusual += UNUSUAL_TEMPO_NATS * np.log(period / usual_seconds) ** 2
    drift = np.minimum(0.5 * (np.log(period[:, None] / period) / DRIFT) ** 2, MAX_DRIFT_NATS)
    step, spans = place[:, None] - place, np.diff(onset)  # steps are to, from

    def lengths(span: float | Floats, step: Floats, period: Floats) -> Floats:
        fewest = np.where(step > 0, 0, 1)  # whole beats, so that every note has a length
        return np.maximum(np.round(span / period - step), fewest) + step

    def moves(i: int) -> Floats:
        beats = lengths(spans[i], step, period)
        error = (spans[i] - beats * period) / (TIMING_SECONDS + TIMING_SHARE * spans[i])
        passed = np.minimum(np.ceil(place + beats - 1e-6) - 1, MAX_HELD_BEATS)
        syncopation = np.where((passed > 0) & (place > 0), SYNCOPATION, 0)
        return drift + error**2 / 2 + HELD_BEAT * passed + syncopation

    nats, path = cheapest_path(np.broadcast_to(unusual, (len(onset), len(unusual))), moves)
    values = lengths(spans, np.diff(place[path]), period[path[:-1]])
    return Count(np.cumsum([place[path[0]], *values]).round(3), nats)


def one_voice_beats(notes: Notes, pulse: Pulse) -> Beats:
    """The tracked beats of a running line, or those that its note lengths bear out.

    Counting follows a free singer better, and tracking finds bars better.
    """
    tracked = find_beats(pulse)
    if len(notes) < MIN_NOTES or not len(tracked):
        return count_beats(notes)
    if np.median(np.diff(notes["onset"])) < RUNNING_NOTE_SECONDS:
        return tracked
    counted = count_beats(notes)
    early, late = (
        np.searchsorted(counted["time"], tracked["time"] + side * SAME_BEAT_SECONDS)
        for side in (-1, 1)
    )
    return tracked if np.mean(late > early) >= MIN_AGREEMENT else counted
