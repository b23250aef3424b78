"""Lay music out as a sheet. A score keeps its own bars, keys, spelling and repeats."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.chords import ChordSpan
from songsearch._transcribe.core.keys import EARLY_ONSET_SECONDS, KeySignature
from songsearch._transcribe.core.notes import Ints, Notes, in_order
from songsearch._transcribe.core.written import Signs, Written
from songsearch._transcribe.engraving import expression
from songsearch._transcribe.engraving.chord_symbols import add_chord_symbols, spelled_in_chords
from songsearch._transcribe.engraving.folding import fold, written_bars
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.lyrics import add_lyrics
from songsearch._transcribe.engraving.measures import (
    close_brackets,
    content,
    drop_loose_ends,
    mark_accidentals,
    staff_bar,
)
from songsearch._transcribe.engraving.note_values import counting_of
from songsearch._transcribe.engraving.sheet import TICKS, Measure, Sheet, SheetPart, printable
from songsearch._transcribe.engraving.spelling import UNSPELLED, as_written, spell
from songsearch._transcribe.engraving.staves import Arranger, Player, Staff
from songsearch._transcribe.engraving.voices import Event

MIN_REPEAT_BARS = 4  # of played music, that a repeat sign must save
CONTEXT_SECONDS = 8  # around an excerpt, whose notes help to write it
WHOLE = (0.0, np.inf)

Value = TypeVar("Value")


@dataclass(frozen=True)
class Source:
    """Music with whole pitches, and what else is to be printed. Times are seconds."""

    music: Music
    is_score: bool = False  # its notes were read, and so are neither doubted nor merged
    is_melody: bool = False  # one line on one staff, whoever plays it
    chords: list[ChordSpan] = field(default_factory=list)
    sections: dict[float, str] = field(default_factory=dict)
    excerpt: tuple[float, float] = WHOLE  # only the bars that start between these are written


def lay_out(source: Source) -> Sheet:
    """From the bar of the first note or chord to that of the last."""
    music, written = source.music, source.music.written
    grid = Grid.of(music)
    keys = _in_force(written.keys_or_found(music.notes, grid.bar_times[:-1]), len(grid.metres))
    bars = _excerpt_bars(grid, source.excerpt)
    shown = written_bars(written, bars) if grid.is_exact else {bar: Signs() for bar in bars}
    notes = _notes_near(in_order(music.notes), grid, shown)
    sharps = _sharps(notes, source, grid, keys)
    players = Arranger(
        notes, sharps, grid, written.part_names, source.is_score, source.is_melody
    ).players()
    staves = [staff for player in players for staff in player.staves]
    if not grid.is_exact:
        shown = {bar: Signs() for bar in _with_music(bars, grid, staves, source.chords)}
    measures = _measures(shown, grid, keys, staves, has_upbeat=source.excerpt[0] == 0)
    _add_tempi(measures, grid, written)
    add_lyrics(measures, grid, written, [staff.instruments for staff in staves])
    _add_sections(measures, grid, source.sections)
    add_chord_symbols(measures, grid, source.chords)
    in_turn = list(measures.values())
    if not grid.is_exact:
        in_turn = _folded(in_turn)
    drop_loose_ends(in_turn)
    close_brackets(in_turn)
    for measure in in_turn:
        mark_accidentals(measure)
    return Sheet(
        title=printable(music.tags.get("title", "")),
        composer=printable(music.tags.get("composer", "")),
        parts=_sheet_parts(players),
        measures=in_turn,
        has_metre=bool(written.metres) or not grid.is_exact,
    )


def _in_force(changes: dict[int, Value], count: int) -> list[Value]:
    """For each of `count` bars. The first value also holds before its own bar."""
    held = next(iter(changes.values()))
    return [held := changes.get(bar, held) for bar in range(count)]


def _excerpt_bars(grid: Grid, excerpt: tuple[float, float]) -> list[int]:
    """At least one, and none without length."""
    bars = np.flatnonzero(np.diff(grid.bar_lines))
    first, stop = np.searchsorted(grid.bar_times[bars].clip(0), excerpt)
    first = min(first, len(bars) - 1)
    return list(bars[first : max(stop, first + 1)].tolist())


def _notes_near(notes: Notes, grid: Grid, shown: dict[int, Signs]) -> Notes:
    first, last = grid.bar_times[[min(shown), max(shown) + 1]]
    is_near = (notes["offset"] > first - CONTEXT_SECONDS) & (
        notes["onset"] < last + CONTEXT_SECONDS
    )
    return notes[is_near]


def _sharps(notes: Notes, source: Source, grid: Grid, keys: list[KeySignature]) -> Ints:
    """As the score spells each note, or else as its chord symbol or its context suggests."""
    sharps = as_written(notes, source.music.written.spellings)
    rows = np.flatnonzero(~notes["is_drum"])
    if (sharps[rows] == UNSPELLED).any():
        bar = grid.bar_of(grid.place(notes["onset"][rows] + EARLY_ONSET_SECONDS))
        signature = np.array([key.practical.sharps for key in keys])[bar]
        found = spelled_in_chords(
            notes[rows], spell(notes[rows], signature), signature, source.chords
        )
        sharps[rows] = np.where(sharps[rows] == UNSPELLED, found, sharps[rows])
    return sharps


def _with_music(
    bars: list[int], grid: Grid, staves: list[Staff], chords: list[ChordSpan]
) -> list[int]:
    """Without the silent bars at either end."""
    edges = [tick for staff in staves for e in staff.events for tick in (e.start, e.end - 1)]
    for span in chords:
        if span.chord and span.end > span.start:
            start, end = grid.place(np.array([span.start, span.end]))
            edges += [round(min(start + TICKS, end)), round(max(end - TICKS, start))]
    first, last = grid.bar_of(np.array([min(edges, default=0), max(edges, default=0)]))
    return [bar for bar in bars if first <= bar <= last] or bars[:1]


def _measures(
    shown: dict[int, Signs],
    grid: Grid,
    keys: list[KeySignature],
    staves: list[Staff],
    *,
    has_upbeat: bool,
) -> dict[int, Measure]:
    """By played bar."""
    lines = grid.bar_lines.tolist()
    by_bar = [_events_by_bar(staff.events, lines) for staff in staves]
    is_swung = grid.swing[grid.cell_of(grid.bar_lines[:-1])].tolist()
    measures: dict[int, Measure] = {}
    for bar, signs in shown.items():
        ticks, skipped = range(lines[bar], lines[bar + 1]), int(grid.skipped[bar])
        events = [of_staff.get(bar, []) for of_staff in by_bar]
        if has_upbeat and not measures and not grid.is_exact and len(shown) > 1:
            skipped = _silent_opening(events, ticks, counting_of(grid.metres[bar]).beat)
            ticks = ticks[skipped:]
        measure = Measure(len(ticks), grid.metres[bar], skipped, keys[bar], [], signs=signs)
        measure.swing = is_swung[bar]
        for staff, own in zip(staves, events, strict=True):
            measure.staves.append(staff_bar(own, ticks, measure, staff.clefs[bar]))
            measure.staves[-1].dynamic = staff.dynamics[bar] if staff.dynamics else ""
        measures[bar] = measure
    for number, staff in enumerate(staves):
        for tick, mark in staff.pedal.items():
            if (bar := bisect_right(lines, tick) - 1) in measures:
                place = max(tick - lines[bar] - measures[bar].skipped, 0)
                measures[bar].staves[number].pedal.setdefault(place, mark)
    return measures


def _events_by_bar(events: list[Event], bar_lines: list[int]) -> dict[int, list[Event]]:
    """An event that crosses a bar line is in both bars."""
    bars: dict[int, list[Event]] = {}
    for event in events:
        first = bisect_right(bar_lines, event.start) - 1
        for bar in range(first, bisect_left(bar_lines, event.end)):
            bars.setdefault(bar, []).append(event)
    return bars


def _silent_opening(staves: list[list[Event]], bar: range, beat: int) -> int:
    """The ticks to leave out of the first bar. It is an upbeat if it is at most half full."""
    silence = min((events[0].start for events in staves if events), default=bar.start) - bar.start
    if silence < len(bar) / 2:
        return 0
    return silence if silence % (TICKS // 4) == 0 else silence - silence % beat


def _add_tempi(measures: dict[int, Measure], grid: Grid, written: Written) -> None:
    if written.tempi:
        marks = expression.marked_tempi(grid, written.tempi)
    elif grid.is_exact:
        return
    else:
        marks = expression.played_tempi(grid, range(min(measures), max(measures) + 1))
    tempi = _in_force(marks, len(grid.metres))
    for bar, measure in measures.items():
        measure.tempo = tempi[bar]


def _add_sections(measures: dict[int, Measure], grid: Grid, sections: dict[float, str]) -> None:
    """Each is marked at the nearest bar line, and the first in the first full measure."""
    first = next((bar for bar, measure in measures.items() if not measure.skipped), 0)
    for second, name in sections.items():
        bar = int(np.abs(grid.bar_times - second).argmin())
        if max(bar, first) in measures:
            measures[max(bar, first)].signs.section = printable(name)


def _folded(measures: list[Measure]) -> list[Measure]:
    """Only bars that are written exactly alike are folded, so that no note or mark is lost."""
    marks = {i: m.signs.section for i, m in enumerate(measures) if m.signs.section}
    sections = _in_force({0: ""} | marks, len(measures))
    kept = fold(list(zip(map(content, measures), sections, strict=True)), MIN_REPEAT_BARS)
    for index, signs in kept.items():
        measures[index].signs = replace(signs, section=measures[index].signs.section)
    return [measures[index] for index in kept]


def _sheet_parts(players: list[Player]) -> list[SheetPart]:
    parts, first = [], 0
    for player in players:
        staves = range(first, first + len(player.staves))
        parts.append(SheetPart(printable(player.name), player.program, player.is_drum, staves))
        first = staves.stop
    return parts
