"""Play a written score: repeats taken, ties joined, and places turned into seconds."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import accumulate, islice
from typing import TypeVar

import numpy as np

from songsearch._transcribe.core.beats import MAX_BEATS, Beats, Music, beat_unit, make_beats
from songsearch._transcribe.core.errors import TooManyError
from songsearch._transcribe.core.limits import MAX_PART_BARS, MAX_PARTS, MAX_SCORE_NOTES
from songsearch._transcribe.core.notes import Notes, join_notes, make_notes, to_seconds
from songsearch._transcribe.core.written import (
    DEFAULT_QUARTERS_A_MINUTE,
    LyricLine,
    Metre,
    PlayedBar,
    Respelling,
    Signs,
    SungSyllable,
    Written,
    lyric_lines,
)
from songsearch._transcribe.io.repeats import unfold
from songsearch._transcribe.io.score import Bar, Part, Score

TOLERANCE_QUARTERS = 1e-4
TIE_GRID_A_QUARTER = 960  # a tied note's end and the next one's start meet on this grid
MAX_TIE_GAP_QUARTERS = 4
MAX_BAR_BEATS = 255
MAX_PITCH = 127
MAX_SYLLABLE_CHARACTERS = 100
MIN_QUARTERS_A_MINUTE = 1
NO_SIGNS = Signs()

Value = TypeVar("Value")
TempoMap = dict[float, float]  # seconds a quarter note, from each place on


@dataclass(frozen=True)
class _Route:
    """The bars of a part, or of parts that share them, and the way through them."""

    bars: list[Bar]
    order: list[int]
    starts: list[float]  # of each bar played, in quarter notes
    is_ordered: bool  # by the names of its sections

    def is_like(self, other: "_Route") -> bool:
        return self.order == other.order and self.starts == other.starts

    def through(self, bars: list[Bar]) -> Iterator[tuple[float, int, Bar]]:
        """The start, index and content of each of a part's bars as it is played."""
        for start, index in zip(self.starts, self.order, strict=False):
            if index < len(bars):
                yield start, index, bars[index]


def play(score: Score) -> Music:
    """The music of a score, each part an instrument. Raises UnreadableError past the limits."""
    parts = [part for part in score.parts if part.bars]
    if not parts:
        return Music(make_notes(), tags=score.tags)
    routes = _routes(score, parts)
    lead = routes[0]
    with_tempi = next((route for route in routes if any(bar.tempi for bar in route.bars)), None)
    tempo_map = _tempo_map(with_tempi or lead)
    notes, spellings, lyrics = [], [], []
    for instrument, (part, route) in enumerate(zip(parts, routes, strict=True)):
        sounded, spelled = _notes(part, instrument, route, tempo_map)
        notes.append(sounded)
        spellings += spelled
        lyrics += _lyrics(part, instrument, route, tempo_map)
    metres = _in_force([bar.metre for bar in lead.bars])
    bars = _played_bars(metres, lead)
    beats = _beats(metres, bars, tempo_map)
    signs = _signs(lead)
    if not all(route is lead or route.is_like(lead) for route in routes):
        # Parts that go their own ways can share a page only with their repeats written out.
        bars, signs = [bar._replace(number=i) for i, bar in enumerate(bars)], {}
    written = Written(
        metres=_changes(metres, lead, tempo_map),
        keys=_changes(_in_force([bar.key for bar in lead.bars]), lead, tempo_map),
        part_names={i: part.name for i, part in enumerate(parts) if part.name},
        spellings=spellings,
        lyrics=lyrics,
        tempi=_tempi(tempo_map) if with_tempi else {},
        bars=bars,
        signs=signs,
    )
    return Music(join_notes(notes), beats, score.tags, written)


def _routes(score: Score, parts: list[Part]) -> list[_Route]:
    """One for each part. The limits are checked here, before any note is copied."""
    if len(parts) > MAX_PARTS:
        raise TooManyError(MAX_PARTS, "parts")
    names = list(islice(score.order, MAX_PART_BARS))
    shared = _route(_merged(parts), names) if score.shares_bars else None
    routes, notes, bars = [], 0, 0
    for part in parts:
        route = shared or _route(part.bars, names)
        routes.append(route)
        bars += len(route.order)
        if bars > MAX_PART_BARS:
            raise TooManyError(MAX_PART_BARS, "bars in all its parts")
        sizes = [sum(len(note.lyrics) or 1 for note in bar.notes) for bar in part.bars]
        notes += sum(sizes[index] for index in route.order if index < len(sizes))
        if notes > MAX_SCORE_NOTES:
            raise TooManyError(MAX_SCORE_NOTES, "notes")
    return routes


def _route(bars: list[Bar], names: list[str]) -> _Route:
    order = unfold([bar.signs for bar in bars], names)
    starts = list(accumulate((bars[i].quarters for i in order), initial=0.0))
    return _Route(bars, order, starts, is_ordered=bool(names))


def _merged(parts: list[Part]) -> list[Bar]:
    """The bars of all parts as one, without notes. Where parts disagree, the first is right."""
    merged = [Bar() for _ in range(max(len(part.bars) for part in parts))]
    has_keys = False
    for part in parts:
        for bar, own in zip(merged, part.bars, strict=False):
            bar.quarters = max(bar.quarters, own.quarters)
            bar.rest_quarters = bar.rest_quarters or own.rest_quarters
            bar.metre = bar.metre or own.metre
            if not has_keys and not part.is_drum:
                bar.key = own.key
            if own.tempi:
                bar.tempi = own.tempi | bar.tempi
            if own.signs != NO_SIGNS:
                for sign in fields(Signs):
                    value = getattr(bar.signs, sign.name) or getattr(own.signs, sign.name)
                    setattr(bar.signs, sign.name, value)
        has_keys = has_keys or (not part.is_drum and any(bar.key for bar in part.bars))
    for bar in merged:
        bar.quarters = bar.quarters or bar.rest_quarters
    return merged


def _in_force(changes: list[Value | None]) -> list[Value | None]:
    held = None
    return [held := (held if change is None else change) for change in changes]


def _tempo_map(route: _Route) -> TempoMap:
    """A bar that is jumped to has the tempo that is in force where it is written."""
    tempo: float = DEFAULT_QUARTERS_A_MINUTE
    written = []
    for bar in route.bars:
        tempi = {0.0: tempo}
        for place, quarters_a_minute in sorted(bar.tempi.items()):
            if MIN_QUARTERS_A_MINUTE <= quarters_a_minute < math.inf:
                tempo = tempi[min(max(place, 0.0), bar.quarters)] = quarters_a_minute
        written.append(tempi)
    tempo_map = {0.0: 60 / DEFAULT_QUARTERS_A_MINUTE}
    tempo = DEFAULT_QUARTERS_A_MINUTE
    changes = 0
    for start, index, _ in route.through(route.bars):
        changes += len(written[index])
        if changes > MAX_SCORE_NOTES:
            raise TooManyError(MAX_SCORE_NOTES, "tempo marks")
        for place, quarters_a_minute in written[index].items():
            if quarters_a_minute != tempo:
                tempo = quarters_a_minute
                tempo_map[start + place] = 60 / tempo
    return tempo_map


def _tempi(tempo_map: TempoMap) -> dict[float, float]:
    """Quarter notes a minute, by second."""
    times = _seconds(list(tempo_map), tempo_map)
    return {time: 60 / seconds for time, seconds in zip(times, tempo_map.values(), strict=True)}


def _signs(route: _Route) -> dict[int, Signs] | None:
    """None if a play order overrules them, or if they leave bars out."""
    signs = [bar.signs for bar in route.bars]
    if route.is_ordered or len(set(route.order)) < len(signs):
        return None
    return {number: bar for number, bar in enumerate(signs) if bar != NO_SIGNS}


def _seconds(places: list[float], tempo_map: TempoMap) -> list[float]:
    if len(tempo_map) == 1:  # most tunes
        return [place * tempo_map[0] for place in places]
    return list(to_seconds(np.array(places), tempo_map).tolist())


def _changes(values: list[Value | None], route: _Route, tempo_map: TempoMap) -> dict[float, Value]:
    changes: dict[float, Value] = {}
    held = None
    for start, index, _ in route.through(route.bars):
        if (value := values[index]) is not None and value != held:
            held = changes[start] = value
    return dict(zip(_seconds(list(changes), tempo_map), changes.values(), strict=True))


def _notes(
    part: Part, instrument: int, route: _Route, tempo_map: TempoMap
) -> tuple[Notes, list[Respelling]]:
    for bar in part.bars:
        bar.notes.sort(key=lambda note: (round(note.start * TIE_GRID_A_QUARTER), not note.ends_tie))
    onsets: list[float] = []
    offsets: list[float] = []
    pitches, velocities = [], []
    held: dict[tuple[int, int], list[int]] = defaultdict(list)  # tied rows, by pitch and end
    last_tied: dict[int, tuple[float, list[int]]] = {}  # by pitch: an end, and its tied rows
    spelling: dict[int, int] = {}
    respelled = []
    for bar_start, _, bar in route.through(part.bars):
        for note in bar.notes:
            if note.quarters <= 0 or not 0 <= note.pitch <= MAX_PITCH:
                continue
            start = bar_start + note.start
            end = start + note.quarters
            tied = held.get((note.pitch, round(start * TIE_GRID_A_QUARTER))) if held else None
            if not tied and note.ends_tie and note.pitch in last_tied:
                # The notes of a broken chord are tied, over those between, to the whole chord.
                tied_end, rows = last_tied[note.pitch]
                tied = rows if 0 < start - tied_end < MAX_TIE_GAP_QUARTERS else None
            if tied:
                row = tied.pop()
                offsets[row] = end
            else:
                row = len(onsets)
                onsets.append(start)
                offsets.append(end)
                pitches.append(note.pitch)
                velocities.append(note.velocity)
                if note.sharps is not None and spelling.get(note.pitch) != note.sharps:
                    spelling[note.pitch] = note.sharps
                    respelled.append((row, note.pitch, note.sharps))
            if note.tied:
                rows = held[note.pitch, round(end * TIE_GRID_A_QUARTER)]
                rows.append(row)
                last_tied[note.pitch] = end, rows
    onset, offset = _seconds(onsets, tempo_map), _seconds(offsets, tempo_map)
    notes = make_notes(
        onset,
        offset,
        pitches,
        velocity=velocities,
        instrument=instrument,
        program=part.program,
        is_drum=part.is_drum,
    )
    return notes, [
        Respelling(onset[row], instrument, pitch, sharps) for row, pitch, sharps in respelled
    ]


def _lyrics(part: Part, instrument: int, route: _Route, tempo_map: TempoMap) -> list[LyricLine]:
    """Each pass through a bar sings its next verse.

    Verses that no pass reaches, as in a hymn, follow with the times of the bar's last pass.
    """
    verses = [
        sorted({syllable.verse for note in bar.notes for syllable in note.lyrics})
        for bar in part.bars
    ]
    if not any(verses):
        return []
    passes, turns = Counter(route.order), Counter[int]()
    # By singer and verse. Verse 1 is all that is sung.
    sung: dict[tuple[int, int], list[tuple[float, str]]] = defaultdict(list)
    numbers = sorted({verse for in_bar in verses for verse in in_bar})
    rank = {verse: place for place, verse in enumerate(numbers, 1)}
    most_passes = 1
    for start, index, bar in route.through(part.bars):
        turns[index] += 1
        most_passes = max(most_passes, turns[index])
        if not verses[index]:
            continue
        reached = [verse for verse in verses[index] if rank[verse] <= turns[index]]
        current = reached[-1] if reached else None
        if current is None and rank[verses[index][0]] <= most_passes:
            current = verses[index][0]  # a second ending has only the second verse
        for note in bar.notes:
            for whole_text, verse, singer in note.lyrics:
                text = whole_text[:MAX_SYLLABLE_CHARACTERS]
                if verse == current:
                    sung[singer, 1].append((start + note.start, text))
                elif turns[index] == passes[index] and rank[verse] > passes[index]:
                    sung[singer, rank[verse]].append((start + note.start, text))
    lines = []
    for (_, verse), syllables in sorted(sung.items()):
        times = _seconds([place for place, _ in syllables], tempo_map)
        timed = map(SungSyllable, times, (text for _, text in syllables))
        lines += lyric_lines(timed, instrument, verse)
    return lines


def _played_bars(metres: list[Metre | None], route: _Route) -> list[PlayedBar]:
    """A short bar is an upbeat if it opens the piece or a repeat, or completes the bar before."""
    bars = []
    lacking = math.inf  # what the bar before lacked at its end
    for _, index, bar in route.through(route.bars):
        skipped = 0.0
        if (metre := metres[index]) and bar.quarters:
            missing = max(metre.quarters - bar.quarters, 0)
            is_upbeat = bar.quarters < lacking + TOLERANCE_QUARTERS or bar.signs.repeat_start
            skipped = missing if is_upbeat else 0
            lacking = missing - skipped
        bars.append(PlayedBar(index, bar.quarters, skipped))
    return bars


def _beats(metres: list[Metre | None], bars: list[PlayedBar], tempo_map: TempoMap) -> Beats:
    places: list[float] = []
    positions: list[int] = []
    start = 0.0
    for number, quarters, skipped in bars:
        if (metre := metres[number]) and quarters:
            step, count = beat_unit(*metre)
            first = math.ceil((skipped - TOLERANCE_QUARTERS) / step)
            stop = math.ceil((skipped + quarters - TOLERANCE_QUARTERS) / step)
            for beat in range(first, stop)[: MAX_BEATS - len(places)]:
                places.append(max(start + beat * step - skipped, 0))
                positions.append(min(beat % count + 1, MAX_BAR_BEATS))
        start += quarters
    return make_beats(_seconds(places, tempo_map), positions)
