"""Spell one voice of one bar as note values: rests, ties, triplets and beams."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from songsearch._transcribe.engraving.quantising import TICKS, Event


class Value(NamedTuple):
    name: str  # MusicXML's
    is_dotted: bool
    flags: int


VALUES = {  # by their ticks, the longest first
    96: Value("whole", False, 0),
    72: Value("half", True, 0),
    48: Value("half", False, 0),
    36: Value("quarter", True, 0),
    24: Value("quarter", False, 0),
    18: Value("eighth", True, 1),
    12: Value("eighth", False, 1),
    9: Value("16th", True, 2),
    6: Value("16th", False, 2),
    3: Value("32nd", False, 3),
}
TRIPLET_VALUES = {ticks * 2 // 3: VALUES[ticks] for ticks in (24, 18, 12, 6)}
PLAIN_STEP_TICKS = min(VALUES)
HALF_BEAT = TICKS // 2
WHOLE_NOTE = 4 * TICKS


@dataclass
class Symbol:
    """A note, chord or rest of one written value. Its times are ticks from the bar line."""

    start: int
    end: int
    pitches: tuple[int, ...]  # none in a rest
    value: Value | None  # None in a rest that fills the bar
    is_triplet: bool = False  # a triplet always spans one beat
    ends_tie: bool = False
    starts_tie: bool = False
    beams: list[str] = field(default_factory=list)  # MusicXML's beam values, from the outermost


def spell_voice(events: list[Event], bar_start: int, bar_ticks: int) -> list[Symbol]:
    """Symbols that fill a bar. `events` are those of one voice that sound in it, in order."""
    if not events:
        return [Symbol(0, bar_ticks, (), None)]
    spans = list(_with_rests(events, bar_start, bar_ticks))
    triplet_beats = {
        span.end // TICKS for span in spans if span.end < bar_ticks and span.end % PLAIN_STEP_TICKS
    }
    symbols = []
    for span in spans:
        start, end = max(span.start, 0), min(span.end, bar_ticks)
        while start < end:
            is_triplet = start // TICKS in triplet_beats
            if is_triplet:
                values, limit = TRIPLET_VALUES, min(end, _next_beat(start))
            else:
                triplets_ahead = (TICKS * beat for beat in triplet_beats if TICKS * beat > start)
                values = VALUES
                limit = _plain_limit(start, min([end, *triplets_ahead]), is_rest=not span.pitches)
            ticks = next(ticks for ticks in values if ticks <= limit - start)
            symbol = Symbol(start, start + ticks, span.pitches, values[ticks], is_triplet)
            if span.pitches:
                symbol.ends_tie = span.start < symbol.start
                symbol.starts_tie = span.end > symbol.end
            symbols.append(symbol)
            start = symbol.end
    _add_beams(symbols)
    return symbols


def _with_rests(events: list[Event], bar_start: int, bar_ticks: int) -> Iterator[Event]:
    """Timed from the bar line, and with an event of no pitches in each gap."""
    now = 0
    for event in events:
        start = event.start - bar_start
        if start > now:
            yield Event(now, start, ())
        now = event.end - bar_start
        yield Event(start, now, event.pitches)
    if now < bar_ticks:
        yield Event(now, bar_ticks, ())


def _next_beat(tick: int) -> int:
    return tick - tick % TICKS + TICKS


def _plain_limit(start: int, end: int, *, is_rest: bool) -> int:
    """How far one value may last from `start` and still show where the beats are."""
    beat, in_beat = divmod(start, TICKS)
    is_strong_beat = beat % 2 == 0
    if in_beat == HALF_BEAT and is_strong_beat and not is_rest:  # a syncopation
        end = min(end, _next_beat(start) + TICKS)
    elif in_beat or (is_rest and not is_strong_beat):
        end = min(end, _next_beat(start))
    elif is_rest and end - start >= WHOLE_NOTE:  # a whole rest would mean the whole bar
        end = start + WHOLE_NOTE // 2
    if end > _next_beat(start) and end % HALF_BEAT:  # the odd end is tied on
        end -= end % TICKS
    return end


def _flags(symbol: Symbol) -> int:
    return symbol.value.flags if symbol.value and symbol.pitches else 0


def _add_beams(symbols: list[Symbol]) -> None:
    """Beam each run of flagged notes within a beat."""
    runs = groupby(symbols, lambda symbol: symbol.start // TICKS if _flags(symbol) else None)
    for beat, members in runs:
        run = list(members)
        if beat is None or len(run) == 1:
            continue
        shared = [0, *(min(_flags(a), _flags(b)) for a, b in pairwise(run)), 0]
        for symbol, (left, right) in zip(run, pairwise(shared), strict=True):
            symbol.beams = [_beam(level, left, right) for level in range(_flags(symbol))]


def _beam(level: int, left: int, right: int) -> str:
    """`left` and `right` count the beams that a note shares with its neighbours."""
    if level < left:
        return "continue" if level < right else "end"
    if level < right:
        return "begin"
    return "backward hook" if left else "forward hook"
