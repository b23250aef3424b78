"""Marks for how music was played: its tempo, its dynamics and the piano's pedal."""

import numpy as np

from songsearch._transcribe.core.beats import beat_unit
from songsearch._transcribe.core.notes import Bools, Floats, Ints, Notes
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.sheet import TICKS, PedalMark, Tempo

TEMPO_BARS = 6  # a new tempo is marked once it has lasted so long
TEMPO_CHANGE = 0.14  # and differs by this logarithm
USUAL_VELOCITIES = {"pp": 32, "p": 49, "mf": 72, "f": 94, "ff": 114}
VELOCITY_DEVIATION = 9  # of a bar's mean from its dynamic
MAX_BAR_NATS = 3
DYNAMIC_CHANGE_NATS = 5
RINGING_SECONDS = 0.1  # by which a note must outlast a later onset
MAX_RINGING_NOTES = 12  # that are looked at before each note
PEDALLED_SHARE = 0.075  # of a bar's notes that blur into those before and after
PEDAL_CHANGE_COST = 0.4  # in such shares, for starting or ending a pedalled passage
CLEARED_SHARE = 0.25  # of the notes that sound before a beat, the most that outlast a new pedal
MIN_PEDAL_BEATS = 2
PEDAL_LIFT_TICKS = TICKS // 8  # before it is pressed again


def played_tempi(grid: Grid, bars: range) -> dict[int, Tempo]:
    """By bar, where the tempo changes for good. Each is the median of its passage."""
    lines = slice(bars.start, bars.stop + 1)
    beats = np.array([beat_unit(*grid.metres[bar])[0] for bar in bars])
    rates = 60 * np.diff(grid.bar_lines[lines]) / TICKS / np.diff(grid.bar_times[lines]) / beats
    starts = [0]
    for bar in range(1, len(rates) - TEMPO_BARS + 1):
        so_far = np.median(rates[max(starts[-1], bar - 4 * TEMPO_BARS) : bar])
        change = np.log(rates[bar : bar + TEMPO_BARS] / so_far)
        has_changed = change.min() > TEMPO_CHANGE or change.max() < -TEMPO_CHANGE
        if has_changed and bar - starts[-1] >= TEMPO_BARS / 2:
            starts.append(bar)
    return {
        bars[start]: Tempo(float(beats[start]), max(round(np.median(passage)), 1))
        for start, passage in zip(starts, np.split(rates, starts[1:]), strict=True)
    }


def marked_tempi(grid: Grid, tempi: dict[float, float]) -> dict[int, Tempo]:
    """By bar. `tempi` are quarter notes a minute, by second."""
    marks = {}
    bars = grid.bar_of(grid.place(np.array(list(tempi))).round()).tolist()
    for bar, quarters_a_minute in zip(bars, tempi.values(), strict=True):
        beat = beat_unit(*grid.metres[bar])[0]
        marks[bar] = Tempo(beat, max(round(quarters_a_minute / beat), 1))
    return marks


def dynamics(velocity: Ints, bar: Ints, bar_count: int) -> list[str]:
    """The dynamic of each bar in which a part plays (Viterbi); none if it is played evenly."""
    marks = [""] * bar_count
    if not np.ptp(velocity):
        return marks
    bars, row = np.unique(bar, return_inverse=True)
    mean = np.bincount(row, velocity) / np.bincount(row)
    error = (mean[:, None] - list(USUAL_VELOCITIES.values())) / VELOCITY_DEVIATION
    moves = DYNAMIC_CHANGE_NATS * (1 - np.eye(len(USUAL_VELOCITIES)))
    _, path = cheapest_path(np.minimum(error**2 / 2, MAX_BAR_NATS), moves)
    for number, level in zip(bars, path, strict=True):
        marks[number] = list(USUAL_VELOCITIES)[level]
    return marks


def pedalled_bars(notes: Notes, start: Ints, is_right: Bools, grid: Grid) -> Bools:
    """The bars in which each hand's notes ring into each other. `start` is in ticks."""
    is_blurred = np.zeros(len(notes), bool)
    for hand in (is_right, ~is_right):
        is_blurred[hand] = _is_blurred(notes[hand], start[hand], grid)
    bar, bar_count = grid.bar_of(start), len(grid.metres)
    share = np.bincount(bar, is_blurred, bar_count) / np.bincount(bar, None, bar_count).clip(1)
    costs = np.column_stack([share, np.full(bar_count, PEDALLED_SHARE)])
    return cheapest_path(costs, PEDAL_CHANGE_COST * (1 - np.eye(2)))[1] == 1


def _is_blurred(notes: Notes, start: Ints, grid: Grid) -> Bools:
    """Whether a note rings on under a later one, though it is unlike a held voice.

    A held voice is struck on a beat, and the notes before it have stopped.
    """
    follows, lingers = np.zeros((2, len(notes)), bool)
    for back in range(1, min(MAX_RINGING_NOTES + 1, len(notes))):
        rings = notes["offset"][:-back] > notes["onset"][back:] + RINGING_SECONDS
        rings &= start[:-back] < start[back:]
        follows[back:] |= rings
        lingers[:-back] |= rings
    return lingers & (follows | ~np.isin(start, grid.ticks))


def pedal_marks(
    notes: Notes, bass_starts: Ints, pedalled: Bools, grid: Grid
) -> dict[int, PedalMark]:
    """By tick. It changes with the left hand: on each downbeat, and where the sound clears."""
    marks: dict[int, PedalMark] = {}
    onsets, offsets = np.sort(notes["onset"]), np.sort(notes["offset"])

    def sounding(struck_by: Floats, until: Floats) -> Ints:
        return np.searchsorted(onsets, struck_by) - np.searchsorted(offsets, until)

    beats = np.intersect1d(bass_starts, grid.ticks).astype(int)
    before, after = (grid.seconds(beats) + sign * RINGING_SECONDS for sign in (-1, 1))
    clears = sounding(before, after) <= CLEARED_SHARE * sounding(before, before)
    edges = grid.bar_lines[np.flatnonzero(np.diff(pedalled, prepend=False, append=False))]
    for first, last in edges.reshape(-1, 2).tolist():
        marks[first] = "start"
        pressed = first
        for i in range(*np.searchsorted(beats, [first + 1, last])):
            tick, bar = int(beats[i]), int(grid.bar_of(beats[i]))
            room = min(tick - pressed, int(grid.bar_lines[bar + 1]) - tick)
            beat = TICKS * min(beat_unit(*grid.metres[bar])[0], 1)
            if tick == grid.bar_lines[bar] or (clears[i] and room >= MIN_PEDAL_BEATS * beat):
                marks[tick - PEDAL_LIFT_TICKS], marks[tick], pressed = "stop", "start", tick
        marks[last - PEDAL_LIFT_TICKS] = "stop"
    return marks
