"""Rhythm quantisation: where each played note is written to start, and to end."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Bools, Floats, Ints, Notes
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.engraving.context import chord_numbers
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.sheet import TICKS

STEPS = np.array([1, 2, 3, 4, 6, 8, 12])  # into which a beat may be divided
NEVER_NATS = 99
# How unusual each of those is in a plain, a dotted and a swung beat.
PLAIN_NATS = (0, 0.5, 3.5, 2, 7, 8, NEVER_NATS)
DOTTED_NATS = (0, 4.5, 0.5, 9, 2.5, NEVER_NATS, 9)
SWUNG_NATS = (0, 0.5, 3, 4.5, 8, 9, NEVER_NATS)
SWUNG_OFFBEAT = 0.63  # of the beat
FEEL_CHANGE_NATS = 1.5  # for going from twos to threes, or back
USAGE_WEIGHT = 0.5  # of how seldom the piece itself uses a division, in a second pass
MAX_ONSET_NATS = 6  # for one onset off the grid
MERGED_ONSET_NATS = 2  # for writing two onsets as one
SYNCOPATION_NATS = 2  # for a note on a weak step that lasts over the next, and so needs a tie
ONSET_DEVIATION_SECONDS = 0.032
DEVIATIONS_PER_MEDIAN_ERROR = 2.5
DEVIATION_RANGE_SECONDS = (0.018, 0.05)
MIN_STEP_SECONDS = 0.065
MIN_STEP_TICKS = TICKS // 16
MAX_LAG_SECONDS = 0.08  # of a whole part behind or before the beat

RELEASE_BEATS = 0.1  # by which players let a note go early
REST_SHARE = 0.5  # of the time to the next note, which a silence must take to be written
MAX_FILLED_BEATS = 1  # a longer silence is always a rest
OVERLAP_BEATS = 0.35  # by which a note must outlast the next one's start to be written as held
HELD_VALUES = (TICKS // 2, TICKS, TICKS * 3 // 2)  # that may be held off the beat
NEVER_TICKS = 1 << 50

_IS_WITHIN = STEPS % STEPS[:, None] == 0  # a coarser division, of a finer one
_CHANGES_FEEL = (STEPS[:, None] % 3 == 0) != (STEPS % 3 == 0)
_FEEL_CHANGES = FEEL_CHANGE_NATS * (_CHANGES_FEEL & (STEPS[:, None] > 1) & (STEPS > 1))


class Starts(NamedTuple):
    ticks: Ints
    step: Ints  # the ticks between the places that each note's beat offers


def quantise_onsets(onset: Floats, grid: Grid) -> Starts:
    """Divide each beat into the fewest steps that put its onsets, in order, near one (Viterbi)."""
    chord = chord_numbers(onset)
    seconds = np.bincount(chord, onset) / np.bincount(chord)
    place = grid.place(seconds - _lag(seconds, grid))
    cell, lengths = grid.cell_of(place), np.diff(grid.ticks)
    phase = (place - grid.ticks[cell]) / lengths[cell]

    # The nearest step to each onset in each division: shape (onsets, divisions).
    nearest = np.round(phase[:, None] * STEPS)
    played = nearest / STEPS
    swung = np.array([0, SWUNG_OFFBEAT, 1])
    is_swung, halves = grid.swing[cell], STEPS.tolist().index(2)
    nearest[is_swung, halves] = np.abs(phase[is_swung, None] - swung).argmin(axis=1)
    played[is_swung, halves] = swung[nearest[is_swung, halves].astype(int)]
    ticks = np.round(grid.ticks[cell, None] + nearest / STEPS * lengths[cell, None]).astype(int)

    error_seconds = (phase[:, None] - played) * np.diff(grid.times)[cell, None]
    is_merged = np.diff(ticks, axis=0, append=NEVER_TICKS) == 0  # with the next
    gaps = np.diff(ticks, axis=0, append=NEVER_TICKS) * STEPS / lengths[cell, None]  # in steps
    is_syncopated = (nearest % 2 == 1) & (nearest < STEPS) & (STEPS > 2) & (gaps.round() > 1)
    complexity_nats = MERGED_ONSET_NATS * is_merged + SYNCOPATION_NATS * is_syncopated
    cells, row = np.unique(cell, return_inverse=True)

    def decode(deviation_seconds: float, usage_nats: Floats) -> Ints:
        misfit = np.minimum((error_seconds / deviation_seconds) ** 2 / 2, MAX_ONSET_NATS)
        costs = _division_costs(grid, cells) + usage_nats
        np.add.at(costs, row, misfit + complexity_nats)
        return cheapest_path(costs, _FEEL_CHANGES)[1]

    # A first pass shows how exactly this player keeps time, and which divisions the piece uses.
    first = decode(ONSET_DEVIATION_SECONDS, np.zeros(len(STEPS)))
    errors = np.abs(error_seconds[np.arange(len(row)), first[row]])
    deviation = np.clip(DEVIATIONS_PER_MEDIAN_ERROR * np.median(errors), *DEVIATION_RANGE_SECONDS)
    uses = _IS_WITHIN @ (np.bincount(first, minlength=len(STEPS)) + 1)
    division = decode(deviation, -USAGE_WEIGHT * np.log(uses))[row]

    step = np.round(lengths[cell] / STEPS[division]).astype(int)
    start = np.minimum(ticks[np.arange(len(ticks)), division], grid.bar_lines[-1] - step)
    return Starts(start[chord], step[chord])


def _lag(seconds: Floats, grid: Grid) -> float:
    """By how much the onsets that are near a beat usually follow it."""
    beat = np.interp(seconds, grid.times, np.arange(len(grid.times))).round().astype(int)
    lags = seconds - grid.times[beat]
    lags = lags[np.abs(lags) < MAX_LAG_SECONDS]
    return float(np.median(lags)) if len(lags) > len(seconds) / STEPS.max() else 0.0


def _is_dotted(ticks: Floats) -> Bools:
    return np.log2(ticks / TICKS) % 1 != 0


def _division_costs(grid: Grid, cells: Ints) -> Floats:
    ticks, seconds = np.diff(grid.ticks)[cells, None], np.diff(grid.times)[cells, None]
    plain = np.where(grid.swing[cells, None], SWUNG_NATS, PLAIN_NATS)
    is_too_fine = (seconds / STEPS < MIN_STEP_SECONDS) | (ticks / STEPS < MIN_STEP_TICKS)
    return np.where(_is_dotted(ticks), DOTTED_NATS, plain) + NEVER_NATS * (
        is_too_fine & (STEPS > 1)
    )


def written_ends(notes: Notes, starts: Starts, grid: Grid, may_hold: Bools) -> Ints:
    """Of one staff's notes. Each lasts until a later one starts, unless it leaves a real silence.

    Only those that `may_hold` are written to sound on under later notes.
    """
    start, cell = starts.ticks, grid.cell_of(starts.ticks)
    beat = np.diff(grid.ticks)[cell]
    onsets = np.append(np.unique(start), NEVER_TICKS)
    if notes["is_drum"].all():  # a hit has no length of its own
        following = onsets[np.searchsorted(onsets, start, side="right")]
        return np.minimum(grid.ticks[cell + 1].round().astype(int), following)
    offset = grid.place(notes["offset"])
    surely_held = np.where(may_hold, np.maximum(offset - OVERLAP_BEATS * beat, start), start)
    following = onsets[np.searchsorted(onsets, surely_held, side="right")]
    gap = following - offset
    is_legato = (gap < REST_SHARE * (following - start)) & (gap < MAX_FILLED_BEATS * beat)
    half_beat = np.where(_is_dotted(beat), beat / 3, beat / 2)
    is_quick = following - start <= beat - half_beat
    before_rest = _before_rest(offset + RELEASE_BEATS * beat, starts, half_beat, grid)
    end = np.where(is_legato | is_quick, following, np.minimum(before_rest, following))
    # A note that merely rings too long would clutter the staff with a voice of tied notes.
    next_start = onsets[np.searchsorted(onsets, start, side="right")]
    is_on_beats = np.isin(start, grid.ticks) & np.isin(end, grid.ticks)
    is_one_value = np.isin(end - start, HELD_VALUES) & (start % (TICKS // 2) == 0)
    end = np.where(is_on_beats | is_one_value, end, np.minimum(end, next_start))
    return np.minimum(end, grid.bar_lines[-1])


def _before_rest(offset: Floats, starts: Starts, half_beat: Floats, grid: Grid) -> Ints:
    """A note ends on a beat, unless it is short: an end within a later beat would need a tie."""
    start = starts.ticks
    beat_end = grid.ticks[grid.cell_of(start) + 1]
    beats = np.interp(offset, grid.ticks, np.arange(len(grid.ticks)))
    on_beat = np.maximum(grid.ticks[beats.round().astype(int)], beat_end)
    is_on_beat = start == grid.ticks[grid.cell_of(start)]
    is_short = is_on_beat & (offset - start < (beat_end - start + half_beat) / 2)
    is_plain = (half_beat % starts.step == 0) | (starts.step % half_beat == 0)
    return np.where(is_short & is_plain, start + half_beat, on_beat).round().astype(int)
