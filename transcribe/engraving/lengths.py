"""The written length of each note that a solo pianist was heard to play.

A piano's note fades, so where it is heard to end says little. A perceptron chooses among the
likely ends, also by the metre and by which later notes could carry on its voice.
"""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Bools, Floats, Ints, Notes
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.hands import MIDDLE_C
from songsearch._transcribe.engraving.note_values import VALUES
from songsearch._transcribe.engraving.quantising import Starts
from songsearch._transcribe.engraving.sheet import TICKS
from songsearch._transcribe.models.perceptron import perceptron

LATER_ONSETS = 4  # of the same hand, at which a note may end
NEIGHBOURS = 12  # later notes of the same hand that are looked at
SEMITONE_EDGES = (0, 2, 5)  # the same key, a step, a small leap
FAR_SEMITONES = 12
SECOND_VOICE_NATS = 0.7  # in doubt, one voice is easier to read
LENGTH_FLOOR_SECONDS = 0.01  # keeps a logarithm finite
MAX_ERROR = 2  # in beats, and as a logarithm


class Ends(NamedTuple):
    ticks: Ints  # (notes, candidates)
    features: Floats  # (notes, candidates, features)
    is_possible: Bools  # (notes, candidates)


def likeliest_ends(notes: Notes, starts: Starts, by_rule: Ints, grid: Grid) -> Ints:
    """In ticks, for one hand's notes in order. `by_rule` is what `written_ends` gives."""
    ends = candidate_ends(notes, starts, by_rule, grid)
    logits = perceptron("lengths").logits(ends.features)[..., 0]
    onsets = np.append(np.unique(starts.ticks), grid.bar_lines[-1])
    next_start = onsets[np.searchsorted(onsets[:-1], starts.ticks, side="right")]
    logits -= SECOND_VOICE_NATS * (ends.ticks > next_start[:, None])
    best = np.where(ends.is_possible, logits, -np.inf).argmax(axis=1)
    return ends.ticks[np.arange(len(notes)), best]


def candidate_ends(notes: Notes, starts: Starts, by_rule: Ints, grid: Grid) -> Ends:
    """The rule's end, the next few onsets, and three ends that leave a rest."""
    start, cell = starts.ticks[:, None], grid.cell_of(starts.ticks)[:, None]
    onsets = np.unique(starts.ticks)
    later = (np.searchsorted(onsets, start) + 1 + np.arange(LATER_ONSETS)).clip(max=len(onsets) - 1)
    beat_ends = grid.ticks[(cell + [1, 2]).clip(max=len(grid.ticks) - 1)].round().astype(int)
    ticks = np.hstack([by_rule[:, None], onsets[later], beat_ends, start + starts.step[:, None]])
    is_repeated = np.tril(ticks[:, :, None] == ticks[:, None, :], -1).any(axis=2)
    is_possible = (ticks > start) & (ticks <= grid.bar_lines[-1]) & ~is_repeated
    ticks = np.where(is_possible, ticks, by_rule[:, None])

    beat = np.diff(grid.ticks)[cell]
    heard = np.maximum(grid.place(notes["offset"])[:, None] - start, 1)
    chord = np.searchsorted(onsets, starts.ticks)
    sizes = np.bincount(chord)
    chord_heard = np.exp(np.bincount(chord, np.log(heard[:, 0])) / sizes)[chord, None]
    length = ticks - start
    passed = np.searchsorted(onsets, ticks) - chord[:, None] - 1
    columns = [
        ticks == by_rule[:, None],
        np.log(length / heard).clip(-MAX_ERROR, MAX_ERROR),
        np.log(length / chord_heard).clip(-MAX_ERROR, MAX_ERROR),
        ((length - heard) / beat).clip(-MAX_ERROR, MAX_ERROR),
        (grid.seconds(ticks) - notes["offset"][:, None]).clip(-1, 1),
        np.log(length / beat),
        np.log(notes["offset"] - notes["onset"] + LENGTH_FLOOR_SECONDS)[:, None],
        (notes["pitch"][:, None] - MIDDLE_C) / 12,
        np.isin(length, list(VALUES)),
        passed == 0,
        passed == 1,
        np.isin(ticks, onsets),
        np.isin(ticks, grid.ticks),
        np.isin(ticks, grid.bar_lines),
        np.isin(start, grid.ticks),
        np.isin(start, grid.bar_lines),
        np.isin(start % TICKS, (0, TICKS // 2)),
        grid.bar_of(ticks - 1) > grid.bar_of(start),
        np.log(sizes[chord])[:, None],
        *_voice_leading(notes["pitch"], starts.ticks, ticks),
    ]
    features = np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
    return Ends(ticks, features * is_possible[..., None], is_possible)


def _voice_leading(pitch: Floats, start: Ints, ends: Ints) -> list[Floats | Bools]:
    """How near in pitch the notes are that start under each candidate, and at its end."""
    rows = np.arange(len(pitch))[:, None] + np.arange(-NEIGHBOURS // 2, NEIGHBOURS + 1)
    exists = (rows >= 0) & (rows < len(pitch))
    rows = rows.clip(0, len(pitch) - 1)
    interval = np.where(exists, pitch[rows] - pitch[:, None], np.nan)
    distance = np.nan_to_num(np.abs(interval), nan=FAR_SEMITONES)[:, None]
    when, own = np.where(exists, start[rows], -1)[:, None], start[:, None, None]
    columns: list[Floats | Bools] = []
    for side in (interval > 0, interval < 0):
        columns.append(((when == own) & side[:, None]).any(axis=2))
    # Whether a later note lies nearer to another note of this one's chord.
    mates = np.where((when == own)[:, 0], interval, np.inf)
    nearest = np.abs(np.nan_to_num(interval)[:, :, None] - mates[:, None]).min(axis=2)[:, None]
    for among in ((when > own) & (when < ends[..., None]), when == ends[..., None]):
        least = np.where(among, distance, FAR_SEMITONES).min(axis=2).clip(max=FAR_SEMITONES)
        columns += [least / FAR_SEMITONES, np.log1p(among.sum(axis=2))]
        columns += [least <= edge for edge in SEMITONE_EDGES]
        columns.append((among & (distance <= nearest)).any(axis=2))
    return columns
