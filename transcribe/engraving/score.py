"""Lay music out as a score: its parts, their staves and clefs, its bars and its tempo marks."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.keys import Key, find_key
from songsearch._transcribe.core.notes import Ints, Notes
from songsearch._transcribe.core.parts import Part, ProgramNamer, split_parts
from songsearch._transcribe.core.timeline import Timeline
from songsearch._transcribe.engraving.quantising import TICKS, Event, quantise, split_hands

PIANO = 0  # its program
# A part has two staves if these quantiles of its pitches lie outside the range below.
WIDE_PART_QUANTILES = (0.1, 0.9)
WIDE_PART_LOW_PITCH = 53
WIDE_PART_HIGH_PITCH = 66
# The median pitches from which a staff takes each clef.
TREBLE_FROM_PITCH = 60
TENOR_FROM_PITCH = 55
BASS_FROM_PITCH = 38
TEMPO_BARS = 4  # a new tempo is marked once it has lasted so long
TEMPO_CHANGE = 0.12  # and differs by this logarithm


class Clef(NamedTuple):
    sign: str
    line: int
    octave_change: int = 0


TREBLE = Clef("G", 2)
TENOR = Clef("G", 2, -1)
BASS = Clef("F", 4)
CONTRABASS = Clef("F", 4, -1)
PERCUSSION = Clef("percussion", 2)


@dataclass(frozen=True)
class Staff:
    clef: Clef
    events: list[Event]


@dataclass(frozen=True)
class ScorePart:
    name: str
    program: int
    is_drum: bool
    staves: list[Staff]


@dataclass(frozen=True)
class Score:
    title: str
    key: Key
    bar_lines: list[int]  # ticks
    tempo_marks: dict[int, int]  # beats a minute, by bar from 0
    parts: list[ScorePart]


def lay_out(music: Music, namer: ProgramNamer) -> Score:
    """Quantise the music, and keep the bars from its first note to its last."""
    timeline = Timeline.of(music).with_slow_pauses(music.notes)
    parts = [
        ScorePart(part.name(namer), part.program, part.is_drum, _staves(part, timeline))
        for part in _in_score_order(music.notes)
    ]
    events = [event for part in parts for staff in part.staves for event in staff.events]
    lines = TICKS * timeline.bar_lines
    first = np.searchsorted(lines, min((e.start for e in events), default=0), side="right") - 1
    last = np.searchsorted(lines, max((e.end for e in events), default=1))
    lines = lines[first : last + 1]
    return Score(
        title="".join(filter(str.isprintable, music.tags.get("title", ""))),
        key=find_key(music.notes),
        bar_lines=lines.tolist(),
        tempo_marks=_tempo_marks(timeline, lines // TICKS),
        parts=parts or [ScorePart(namer(PIANO), PIANO, False, [Staff(TREBLE, [])])],
    )


def _in_score_order(notes: Notes) -> list[Part]:
    """From the highest down, then the piano, then all the drums as one part."""
    drums = notes[notes["is_drum"]]
    parts = split_parts(notes[~notes["is_drum"]])
    parts.sort(key=lambda part: (part.program == PIANO, -part.notes["pitch"].mean()))
    if len(drums):
        parts.append(Part(drums, int(drums["program"][0]), is_drum=True))
    return parts


def _staves(part: Part, timeline: Timeline) -> list[Staff]:
    """Two for a piano, and for any other part that reaches far into both clefs."""
    if part.is_drum:
        return [Staff(PERCUSSION, quantise(part.notes, timeline, voices=1))]
    low, high = np.quantile(part.notes["pitch"], WIDE_PART_QUANTILES)
    is_paired = part.program == PIANO or (low < WIDE_PART_LOW_PITCH and high > WIDE_PART_HIGH_PITCH)
    hands = split_hands(part.notes, timeline) if is_paired else (part.notes,)
    staves = [quantise(hand, timeline, voices=2) for hand in hands]
    return [
        Staff(_clef(events, is_paired) if events else usual, events)
        for events, usual in zip(staves, (TREBLE, BASS), strict=False)
    ]


def _clef(events: list[Event], is_paired: bool) -> Clef:
    middle = np.median([pitch for event in events for pitch in event.pitches])
    if middle >= TREBLE_FROM_PITCH:
        return TREBLE
    if is_paired:
        return BASS
    if middle >= TENOR_FROM_PITCH:
        return TENOR
    return BASS if middle >= BASS_FROM_PITCH else CONTRABASS


def _tempo_marks(timeline: Timeline, bar_lines: Ints) -> dict[int, int]:
    """`bar_lines` are in beats."""
    bpm = 60 * np.diff(bar_lines) / np.diff(timeline.times[bar_lines])
    marks: dict[int, int] = {}
    current = 1.0
    for bar in range(max(len(bpm) - TEMPO_BARS, 0) + 1):
        ahead = bpm[bar : bar + TEMPO_BARS]
        if (np.abs(np.log(ahead / current)) > TEMPO_CHANGE).all():
            current = float(np.median(ahead))
            marks[bar] = max(round(current), 1)
    return marks
