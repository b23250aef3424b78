"""Turn played notes into written ones: staves, a grid for each beat, and at most two voices."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints, Notes
from songsearch._transcribe.core.timeline import Timeline
from songsearch._transcribe.core.viterbi import cheapest_path

TICKS = 24  # a beat
DIVISION_COSTS = {1: 0.0, 2: 0.5, 4: 2.0, 3: 3.0, 6: 7.0, 8: 8.0}  # nats, by steps in a beat
FEEL_CHANGE_COST = 1.5  # nats for going from twos to threes, or back
TOO_FAST_COST = 99  # nats for steps shorter than MIN_STEP_SECONDS
MAX_ONSET_COST = 6  # nats for one onset off the grid
ONSET_DEVIATION_SECONDS = 0.032  # of onsets from their beat's grid
MIN_STEP_SECONDS = 0.065
CHORD_SPREAD_BEATS = 0.07  # onsets this close count as one
SHORT_NOTE_BEATS = 0.6  # a shorter note may be written as half of an undivided beat
RELEASE_BEATS = 0.1  # by which players let a note go early
REST_SHARE = 0.48  # of the time to the next note, which a silence must take to be written
OVERLAP_BEATS = 0.3  # by which a note must outlast the next one's start to be written as held
NEVER = 1 << 30  # ticks

HAND_SPLITS = np.arange(50.5, 70)  # the pitches that may lie between the hands
LOWEST_TREBLE_PITCH = 59
HIGHEST_BASS_PITCH = 61
SPLIT_CLEARANCE_SEMITONES = 2  # over which the cost of a note near the split decays
OFF_STAFF_COST = 0.15  # for each semitone that a note lies beyond its hand's staff
SPLIT_MOVE_COST = 0.25  # for each semitone that the split moves
EARLY_ONSET_SECONDS = 0.05  # by which a note may precede its beat


@dataclass(frozen=True)
class Event:
    """A note or chord; its times are ticks."""

    start: int
    end: int
    pitches: tuple[int, ...]
    voice: int = 0  # 1 is the lower, when a staff has two


class ChordNote(NamedTuple):
    pitch: int
    end: int  # ticks


def split_hands(notes: Notes, timeline: Timeline) -> tuple[Notes, Notes]:
    """The right hand and the left, parted in each beat at a gap near middle C (Viterbi)."""
    beat = timeline.place(notes["onset"] + EARLY_ONSET_SECONDS).astype(int)
    pitch = notes["pitch"][:, None]
    above = pitch - HAND_SPLITS
    crowding = np.exp(-np.abs(above) / SPLIT_CLEARANCE_SEMITONES)
    off_staff = np.where(above > 0, LOWEST_TREBLE_PITCH - pitch, pitch - HIGHEST_BASS_PITCH)
    costs = np.zeros((len(timeline.times), len(HAND_SPLITS)))
    np.add.at(costs, beat, crowding + OFF_STAFF_COST * np.maximum(off_staff, 0))
    _, path = cheapest_path(costs, SPLIT_MOVE_COST * np.abs(HAND_SPLITS[:, None] - HAND_SPLITS))
    right = notes["pitch"] > HAND_SPLITS[path[beat]]
    return notes[right], notes[~right]


def beat_divisions(places: Floats, timeline: Timeline) -> Ints:
    """Into how many steps each beat is cut: the fewest that put its onsets near a step."""
    divisions = np.array(list(DIVISION_COSTS))
    periods = np.diff(timeline.times)
    places = places[np.diff(places, prepend=-1) > CHORD_SPREAD_BEATS]
    beat = np.minimum(places.astype(int), len(periods) - 1)
    steps = places[:, None] * divisions
    error_seconds = np.abs(steps - steps.round()) / divisions * periods[beat, None]
    too_fast = periods[:, None] / divisions < MIN_STEP_SECONDS
    costs = np.array(list(DIVISION_COSTS.values())) + np.where(too_fast, TOO_FAST_COST, 0)
    misfit = (error_seconds / ONSET_DEVIATION_SECONDS) ** 2 / 2
    np.add.at(costs, beat, np.minimum(misfit, MAX_ONSET_COST))
    in_threes = divisions % 3 == 0
    changes = (in_threes[:, None] != in_threes) & (divisions[:, None] > 1) & (divisions > 1)
    costs[:, in_threes] -= FEEL_CHANGE_COST / 2
    _, path = cheapest_path(costs, np.where(changes, FEEL_CHANGE_COST, 0))
    return divisions[path]


def quantise(notes: Notes, timeline: Timeline, *, voices: int) -> list[Event]:
    """One staff's events, in order."""
    if not len(notes):
        return []
    onset, offset = timeline.place(notes["onset"]), timeline.place(notes["offset"])
    divisions = beat_divisions(onset, timeline)

    def on_grid(places: Floats, fewest_steps: int) -> Ints:
        beat = np.minimum(places.astype(int), len(divisions) - 1)
        count = np.maximum(divisions[beat], fewest_steps)
        return (np.round(places * count) * TICKS // count).astype(int)

    total = TICKS * len(divisions)
    start = np.minimum(on_grid(onset, 1), total - TICKS // divisions[-1])
    starts = np.unique(start)
    if notes["is_drum"].all():  # a hit has no length of its own
        end = start - start % TICKS + TICKS
    else:
        fewest_steps = np.where(offset - onset < SHORT_NOTE_BEATS, 2, 1)
        step = TICKS // np.maximum(divisions[start // TICKS], fewest_steps)
        end = _written_ends(offset, start, starts, on_grid(offset + RELEASE_BEATS, 2))
        end = np.clip(end, start + step, total)
    chords: dict[int, list[ChordNote]] = {tick: [] for tick in starts.tolist()}
    pitch = notes["pitch"].round().astype(int)
    for tick, key, until in np.column_stack([start, pitch, end]).tolist():
        chords[tick].append(ChordNote(key, until))
    return list(_in_voices(chords, total, voices))


def _written_ends(offset: Floats, start: Ints, starts: Ints, rounded: Ints) -> Ints:
    """A note lasts until a later one starts, unless it leaves a real silence before that."""
    surely_held = np.maximum(TICKS * (offset - OVERLAP_BEATS), start)
    following = np.append(starts, NEVER)[np.searchsorted(starts, surely_held, side="right")]
    gap = following - TICKS * offset
    is_legato = (gap < REST_SHARE * (following - start)) & (gap < TICKS)
    is_quick = following - start <= TICKS / 2
    return np.where(is_legato | is_quick, following, np.minimum(rounded, following))


def _in_voices(chords: dict[int, list[ChordNote]], total: int, voices: int) -> Iterator[Event]:
    """One voice moves, and the other may hold notes over or under it. The rest are cut short."""
    held_until, moving_voice = 0, 0
    for start, limit in pairwise([*chords, total]):
        moving = chords[start]
        if start >= held_until:
            moving_voice = 0
            held = [note for note in moving if note.end > limit]
            if voices > 1 and held:
                held_until = min(note.end for note in held)
                moving = [note for note in moving if note.end <= limit]
                if _mean_pitch(held) > _mean_pitch(moving or chords[limit]):
                    moving_voice = 1
                yield Event(start, held_until, _pitches(held), 1 - moving_voice)
        if moving:
            end = min(max(note.end for note in moving), limit)
            yield Event(start, end, _pitches(moving), moving_voice)


def _mean_pitch(chord: list[ChordNote]) -> float:
    return sum(note.pitch for note in chord) / len(chord)


def _pitches(chord: list[ChordNote]) -> tuple[int, ...]:
    return tuple(sorted({note.pitch for note in chord}))
