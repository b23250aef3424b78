"""Turn played notes into written ones: staves, a grid for each beat, and at most two voices."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints, Notes
from songsearch._transcribe.core.timeline import Timeline
from songsearch._transcribe.core.viterbi import cheapest_path

TICKS = 24  # a beat
DIVISIONS = {1: 0.0, 2: 0.5, 4: 2.0, 3: 3.0, 6: 7.0, 8: 8.0}  # of a beat, and their cost in nats
CHANGE_OF_FEEL = 1.5  # nats for going from twos to threes, or back
LOOSENESS = 0.032  # seconds: the deviation of onsets from their beat's grid
SHORTEST_STEP = 0.065  # seconds
REST_SHARE = 0.48  # of the time to the next note, which a silence must take to be written
OVERLAP = 0.3  # beats by which a note must outlast the next one's start to be written as held
HAND_SPLITS = np.arange(50.5, 70)  # pitches between the hands


@dataclass(frozen=True)
class Event:
    """A note or chord; its times are ticks."""

    start: int
    end: int
    pitches: tuple[int, ...]
    voice: int = 0  # 1 is the lower, when a staff has two


def split_hands(notes: Notes, timeline: Timeline) -> tuple[Notes, Notes]:
    """The right hand and the left, parted in each beat at a gap near middle C."""
    beat, above = (
        timeline.place(notes["onset"] + 0.05).astype(int),
        notes["pitch"][:, None] - HAND_SPLITS,
    )
    off_staff = np.where(above > 0, 59 - notes["pitch"][:, None], notes["pitch"][:, None] - 61)
    costs = np.zeros((len(timeline.times), len(HAND_SPLITS)))
    np.add.at(costs, beat, np.exp(-np.abs(above) / 2) + 0.15 * np.maximum(off_staff, 0))
    _, path = cheapest_path(costs, 0.25 * np.abs(HAND_SPLITS[:, None] - HAND_SPLITS))
    right = notes["pitch"] > HAND_SPLITS[path[beat]]
    return notes[right], notes[~right]


def beat_divisions(places: Floats, timeline: Timeline) -> Ints:
    """Into how many steps each beat is cut: the fewest that put its onsets near a step."""
    divisions, periods = np.array(list(DIVISIONS)), np.diff(timeline.times)
    places = places[np.diff(places, prepend=-1) > 0.07]  # a chord has one say
    beat = np.minimum(places.astype(int), len(periods) - 1)
    steps = places[:, None] * divisions
    error = np.abs(steps - steps.round()) / divisions * periods[beat, None] / LOOSENESS
    costs = list(DIVISIONS.values()) + 99 * (periods[:, None] / divisions < SHORTEST_STEP)
    np.add.at(costs, beat, np.minimum(error**2 / 2, 6))
    in_threes = divisions % 3 == 0
    changes = (in_threes[:, None] != in_threes) & (divisions[:, None] > 1) & (divisions > 1)
    costs[:, in_threes] -= CHANGE_OF_FEEL / 2
    return divisions[cheapest_path(costs, CHANGE_OF_FEEL * changes)[1]]


def quantise(notes: Notes, timeline: Timeline, *, voices: int) -> list[Event]:
    """One staff's events, in order."""
    if not len(notes):
        return []
    onset, offset = timeline.place(notes["onset"]), timeline.place(notes["offset"])
    divisions = beat_divisions(onset, timeline)

    def on_grid(places: Floats, fewest: int) -> Ints:
        count = np.maximum(divisions[np.minimum(places.astype(int), len(divisions) - 1)], fewest)
        return (np.round(places * count) * TICKS // count).astype(int)

    total = TICKS * len(divisions)
    start = np.minimum(on_grid(onset, 1), total - TICKS // divisions[-1])
    starts = np.unique(start)
    step = TICKS // np.maximum(divisions[start // TICKS], 1 + (offset - onset < 0.6))
    if notes["is_drum"].all():  # a hit has no length of its own
        end = start - start % TICKS + TICKS
    else:
        end = np.clip(
            _written_ends(offset, start, starts, on_grid(offset + 0.1, 2)), start + step, total
        )
    pitch = notes["pitch"].round().astype(int)
    order = np.argsort(start, kind="stable")
    chords = np.split(
        np.column_stack([pitch, end])[order], np.searchsorted(start[order], starts[1:])
    )
    return list(_in_voices(starts.tolist(), chords, total, voices))


def _written_ends(offset: Floats, start: Ints, starts: Ints, rounded: Ints) -> Ints:
    """A note lasts until a later one starts, unless it leaves a real silence before that."""
    later = np.searchsorted(starts, np.maximum(TICKS * (offset - OVERLAP), start), side="right")
    following = np.append(starts, 1 << 30)[later]
    gap = following - TICKS * offset
    joined = (gap < REST_SHARE * (following - start)) & (gap < TICKS) | (
        following - start <= TICKS / 2
    )
    return np.where(joined, following, np.minimum(rounded, following))


def _in_voices(starts: list[int], chords: list[Ints], total: int, voices: int) -> Iterator[Event]:
    """One voice moves, and the other may hold notes over or under it. The rest are cut short."""
    held_until, moving = 0, 0
    for i, (start, limit) in enumerate(zip(starts, [*starts[1:], total], strict=True)):
        pitch, end = chords[i].T
        if start >= held_until:
            moving, long = 0, end > limit
            if voices > 1 and long.any():
                held_until, held = int(end[long].min()), pitch[long]
                pitch, end = pitch[~long], end[~long]
                moving = int(held.mean() > (pitch if len(pitch) else chords[i + 1][:, 0]).mean())
                yield Event(start, held_until, tuple(np.unique(held).tolist()), 1 - moving)
        if len(pitch):
            yield Event(start, min(int(end.max()), limit), tuple(np.unique(pitch).tolist()), moving)
