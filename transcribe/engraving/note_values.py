"""Write one voice of one measure as note values: rests, ties, tuplets and beams.

Here ticks count from where a full bar would start, so that an upbeat's beats fall into place.
"""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from songsearch._transcribe.core.beats import beat_unit, is_dotted
from songsearch._transcribe.core.written import Metre
from songsearch._transcribe.engraving.sheet import TICKS, Symbol, Tuplet, Value
from songsearch._transcribe.engraving.voices import Event

NAMES = ("breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th")
FIRST_FLAGGED = NAMES.index("eighth")
VALUES = {  # by their ticks, the longest first
    int(ticks): Value(name, dots, max(i - FIRST_FLAGGED + 1, 0))
    for i, name in enumerate(NAMES)
    for dots in (1, 0)
    if (ticks := 8 * TICKS / 2**i * (1 + dots / 2)).is_integer()
}
SHORTEST = min(VALUES)
MAX_TUPLET_NOTES = 32
CACHED_VALUES = 4096
TOLERANCE_TICKS = 2  # of a tuplet whose notes do not divide a beat's ticks


class Counting(NamedTuple):
    """How a bar is counted on the page: in quarter notes, unless its beat is dotted."""

    beat: int  # ticks
    is_compound: bool
    middle: int | None  # of a bar that falls into halves of several beats


@lru_cache
def counting_of(metre: Metre) -> Counting:
    quarters, _ = beat_unit(*metre)
    is_compound = is_dotted(quarters) and round(quarters * TICKS) in VALUES
    beat = round(quarters * TICKS) if is_compound else TICKS
    has_halves = metre.numerator % 2 == 0 and metre.quarters * TICKS >= 4 * beat
    return Counting(beat, is_compound, round(metre.quarters * TICKS / 2) if has_halves else None)


def notate_voice(events: list[Event], bar: range, skipped: int, metre: Metre) -> list[Symbol]:
    """Symbols that fill the ticks of `bar`. `events` are those of one voice in it, in order."""
    if not events and len(bar) == round(metre.quarters * TICKS):
        return [Symbol(0, len(bar), (), None)]
    counting, first, last = counting_of(metre), skipped, skipped + len(bar)
    spans = list(_with_rests(events, bar.start - skipped, first, last))
    edges = {first, last} | {span.start for span in spans if span.start > first}
    tuplets = deque(_tuplets(sorted(edges), first, last, counting))
    symbols = []
    for span in spans:
        start, end = max(span.start, first), min(span.end, last)
        while start < end:
            while tuplets and tuplets[0].end <= start:
                tuplets.popleft()
            ahead = tuplets[0] if tuplets else None
            heads = () if span.is_hit and start > span.start else span.heads
            tuplet = ahead if ahead and ahead.start <= start else None
            if tuplet:
                ticks, value = _tuplet_value(min(end, tuplet.end) - start, tuplet)
            else:
                limit = min(end, ahead.start) if ahead else end
                ticks, value = _plain_value(start, limit, counting, is_rest=not heads)
            symbol = Symbol(start, start + ticks, heads, value, tuplet, stem=span.stem)
            if heads and not span.is_hit:
                symbol.ends_tie = span.start < symbol.start
                symbol.starts_tie = span.end > symbol.end
            symbols.append(symbol)
            start = symbol.end
    _add_beams(symbols, counting)
    if skipped:
        _move_earlier(symbols, skipped)
    return symbols


def _move_earlier(symbols: list[Symbol], skipped: int) -> None:
    for symbol in symbols:
        symbol.start -= skipped
        symbol.end -= skipped
        if tuplet := symbol.tuplet:
            symbol.tuplet = tuplet._replace(start=tuplet.start - skipped, end=tuplet.end - skipped)


def _with_rests(events: list[Event], origin: int, first: int, last: int) -> Iterator[Event]:
    """Timed from `origin`, and with an event of no heads in each gap."""
    now = first
    for event in events:
        start = event.start - origin
        if start > now:
            yield Event(now, start, ())
        now = event.end - origin
        yield replace(event, start=start, end=now)
    if now < last:
        yield Event(now, last, ())


def _tuplets(edges: list[int], first: int, last: int, counting: Counting) -> list[Tuplet]:
    """In order. `edges` are the rising ticks at which notes and rests start and end."""
    found: list[Tuplet] = []
    beat = counting.beat
    for start in sorted({edge - edge % beat for edge in edges if edge % SHORTEST}):
        if found and found[-1].end > start:
            continue
        near = edges[bisect_left(edges, start) : bisect_right(edges, start + 2 * beat)]
        over_two = {edge - start for edge in near}
        if not counting.is_compound and over_two == {i * 2 * beat // 3 for i in range(4)}:
            found.append(Tuplet(start, start + 2 * beat, 3, 2))
        else:
            found += _tuplets_within(near, max(start, first), min(start + beat, last))
    return found


def _tuplets_within(edges: list[int], start: int, end: int) -> list[Tuplet]:
    """One for all of a beat, or else for those of its halves or thirds that need one."""
    length = end - start
    inside = [edge - start for edge in edges if start < edge < end]
    if length in VALUES and all(edge % SHORTEST == 0 for edge in inside):
        return []
    parts = 3 if length in VALUES and VALUES[length].dots else 2
    cuts = [start + length * i // parts for i in range(parts + 1)]
    cuts = [cut for cut in cuts if cut in edges or cut in (start, end)]
    if length // parts in VALUES and len(cuts) > 2:
        return [tuplet for a, b in pairwise(cuts) for tuplet in _tuplets_within(edges, a, b)]
    for count in range(1, MAX_TUPLET_NOTES + 1):
        step = length / count
        if all(abs(edge - step * round(edge / step)) <= TOLERANCE_TICKS for edge in inside):
            units = [t for t, v in VALUES.items() if t >= step and not v.dots and length % t == 0]
            if units:
                return [Tuplet(start, end, count, length // units[-1])] if units[-1] > step else []
    return []


def _tuplet_value(ticks: int, tuplet: Tuplet) -> tuple[int, Value]:
    """The longest that fits, and its true ticks."""
    ratio = tuplet.normal / tuplet.actual
    unit = (tuplet.end - tuplet.start) // tuplet.normal
    fits = (t for t in VALUES if t % unit == 0 and t * ratio <= ticks + TOLERANCE_TICKS)
    written = next(fits, unit)
    true = round(written * ratio)
    return (ticks if true >= ticks - TOLERANCE_TICKS else true), VALUES[written]


@lru_cache(CACHED_VALUES)
def _plain_value(start: int, end: int, counting: Counting, *, is_rest: bool) -> tuple[int, Value]:
    """The longest that fits and still shows where the beats are."""
    shows_beats = _is_clear_rest if is_rest else _is_clear_note
    for ticks, value in VALUES.items():
        if ticks <= end - start and shows_beats(start, ticks, counting):
            return ticks, value
    return min(end - start, SHORTEST), VALUES[SHORTEST]  # in a rhythm that no tuplet fits


def _is_clear_note(start: int, ticks: int, counting: Counting) -> bool:
    beat, end = counting.beat, start + ticks
    if start % beat + ticks <= beat:
        return True
    if counting.is_compound:
        return start % beat == end % beat == 0
    crosses_middle = counting.middle is not None and 0 < start < counting.middle < end
    if start % beat == 0:
        return end % beat == 0 or not crosses_middle
    is_syncopation = start % beat == beat // 2 and ticks in (beat, 3 * beat // 2)
    return is_syncopation and not crosses_middle


def _is_clear_rest(start: int, ticks: int, counting: Counting) -> bool:
    in_beat = start % counting.beat
    if in_beat + ticks > counting.beat:
        return ticks == counting.middle and start % ticks == 0
    return in_beat % ticks == 0 or (not counting.is_compound and ticks == 3 * counting.beat // 4)


def _flags(symbol: Symbol) -> int:
    return symbol.value.flags if symbol.value and symbol.heads else 0


def _add_beams(symbols: list[Symbol], counting: Counting) -> None:
    """Beam each run of flagged notes within a beat, and four plain eighths within half a bar."""
    joined = set()  # the beats that share a beam with the one before
    if counting.middle == 2 * TICKS:
        eighths = {s.start for s in symbols if s.heads and s.end - s.start == TICKS // 2}
        for half in (0, counting.middle):
            if eighths.issuperset(range(half, half + counting.middle, TICKS // 2)):
                joined.add(half // TICKS + 1)

    def group(symbol: Symbol) -> tuple[int, str] | None:
        beat = symbol.start // counting.beat
        return (beat - 1 if beat in joined else beat, symbol.stem) if _flags(symbol) else None

    for beat, members in groupby(symbols, group):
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
