"""Beats and bars again, for a metre or a tempo that the user knows better."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.beats import (
    Beats,
    Music,
    beat_unit,
    is_dotted,
    main_metre,
    main_tempo,
    make_beats,
)
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.written import Metre
from songsearch._transcribe.rhythm.beat_tracking import beats_near

# How many of the old beats a new one may last.
RATIOS = sorted({Fraction(old, new) for old in range(1, 5) for new in range(1, 5)})
TEMPO_TOLERANCE = 0.12  # a log ratio
USUAL_TEMPO = 100
# The costs are in nats for each note.
UNUSUAL_TEMPO_NATS = 1.5  # for each squared log ratio
NEW_BEAT_NATS = 0.3
NEW_VALUES_NATS = 0.3
RETRACKING_NATS = 0.8
MAX_NOTE_NATS = 3
SIMPLE_PLACES = {0: 0.0, 1 / 2: 0.25, 1 / 4: 0.8, 3 / 4: 0.7, 1 / 3: 1.6, 2 / 3: 1.2}  # in a beat
COMPOUND_PLACES = {0: 0.0, 1 / 3: 0.3, 2 / 3: 0.2, 1 / 6: 1.0, 1 / 2: 1.2, 5 / 6: 0.9}
ACCENT_NATS = 0.5  # for each standard deviation by which the notes on beats stand out
TIMING_SECONDS = 0.035  # the deviation of an onset
MAX_ACCENT_SECONDS = 1.5  # of a note's length
BASS_PITCH = 55
OLD_DOWNBEAT_ACCENT = 1.5  # beside the mean accent of a beat


class Grid(NamedTuple):
    times: Floats
    nats: float  # for departing from the old beats


def rebar(music: Music, metre: Metre | None = None, tempo: float | None = None) -> Beats:
    """The music's beats in one metre throughout, at about `tempo` of its beats a minute.

    Where it can, it regroups the old beats, which follow the players' drift.
    """
    if (metre is None and tempo is None) or not len(music.notes):
        return music.beats
    old_quarters, _ = beat_unit(*main_metre(music))
    quarters, count = beat_unit(*(metre or main_metre(music)))
    grids = list(_regrouped(music.beats, quarters / old_quarters, tempo))
    if tempo or not grids:
        grids.append(Grid(_tracked(music.notes, 60 / (tempo or USUAL_TEMPO)), RETRACKING_NATS))
    places = COMPOUND_PLACES if is_dotted(quarters) else SIMPLE_PLACES
    old_beats = music.beats
    was_ternary = is_dotted(old_quarters) or (len(old_beats) and old_beats["swing"].mean() > 0.5)

    def cost(grid: Grid) -> float:
        unusual = 0 if tempo else np.log(np.diff(grid.times).mean() * USUAL_TEMPO / 60) ** 2
        return grid.nats + UNUSUAL_TEMPO_NATS * unusual + _misfit(music.notes, grid.times, places)

    times = min(grids, key=cost).times
    swings = was_ternary and not is_dotted(quarters) and len(times) == len(old_beats)
    return make_beats(times, _positions(music, times, count), quarters=quarters, swing=swings)


def _regrouped(beats: Beats, same_values: float, tempo: float | None) -> Iterator[Grid]:
    """`same_values` is the ratio at which the notes would be written as before."""
    if not (old_tempo := main_tempo(beats)):
        return
    for ratio in RATIOS:
        if tempo and abs(np.log(old_tempo / ratio / tempo)) > TEMPO_TOLERANCE:
            continue
        nats = NEW_BEAT_NATS if ratio != 1 else 0
        nats += NEW_VALUES_NATS if not np.isclose(float(ratio), same_values) else 0
        steps = np.arange((len(beats) - 1) * ratio.denominator + 1) / ratio.denominator
        fine = np.interp(steps, np.arange(len(beats)), beats["time"])
        for phase in range(ratio.numerator):
            if len(times := fine[phase :: ratio.numerator]) > 1:
                yield Grid(times, nats)


def _accents(notes: Notes) -> Floats:
    """Long notes and low ones mark beats and bars."""
    seconds = np.minimum(notes["offset"] - notes["onset"], MAX_ACCENT_SECONDS)
    return np.sqrt(np.maximum(seconds, 0.01)) * np.where(notes["pitch"] < BASS_PITCH, 1.5, 1)


def _tracked(notes: Notes, period: float) -> Floats:
    frames = np.rint(notes["onset"].clip(0) * FRAME_RATE).astype(int)
    length = frames.max() + int(3 * period * FRAME_RATE)
    strength = np.convolve(np.bincount(frames, _accents(notes), length), (0.5, 1, 0.5), "same")
    return beats_near(strength / (strength + np.median(strength[frames])), period)


def _misfit(notes: Notes, times: Floats, places: dict[float, float]) -> float:
    """The mean cost of the notes' places in their beats."""
    periods = np.diff(times)
    beat = (np.searchsorted(times, notes["onset"]) - 1).clip(0, len(periods) - 1)
    part = (notes["onset"] - times[beat]) / periods[beat]
    errors = ((part[:, None] - list(places) + 0.5) % 1 - 0.5) * periods[beat, None]
    costs = (errors / TIMING_SECONDS) ** 2 / 2 + list(places.values())
    accents = _accents(notes)
    standing_out = (accents - accents.mean()) / (accents.std() + 0.01)
    on_beat = costs.argmin(axis=1) == 0
    return float(
        np.mean(costs.min(axis=1).clip(0, MAX_NOTE_NATS) - ACCENT_NATS * standing_out * on_beat)
    )


def _positions(music: Music, times: Floats, count: int) -> Floats:
    """Even bars, which start at the strongest accents and the old downbeats."""
    steps = np.arange(len(times))

    def at_beats(seconds: Floats, weights: Floats | float) -> Floats:
        places = np.interp(seconds, times, steps)
        is_near = np.abs(times[np.rint(places).astype(int)] - seconds) < 2 * TIMING_SECONDS
        return np.bincount(np.rint(places).astype(int), weights * is_near, len(times)).astype(float)

    accents = at_beats(music.notes["onset"], _accents(music.notes))
    downbeats = music.beats["time"][music.beats["position"] == 1]
    accents += at_beats(downbeats, OLD_DOWNBEAT_ACCENT * accents.mean())
    first = np.bincount(steps % count, accents - accents.mean()).argmax()
    return (steps - first) % count + 1
