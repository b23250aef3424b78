"""What makes measures readable: accidentals, hidden rests, and marks that come in pairs."""

import sys
from bisect import bisect_right
from collections.abc import Hashable
from itertools import pairwise

from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.engraving.note_values import notate_voice
from songsearch._transcribe.engraving.sheet import PERCUSSION, Clef, Measure, StaffBar, Symbol
from songsearch._transcribe.engraving.voices import Event

MAX_LAST_ENDING_BARS = 4


def staff_bar(events: list[Event], ticks: range, measure: Measure, clef: Clef) -> StaffBar:
    """`events` are those that sound in the measure's `ticks`, in order."""
    numbers = sorted({0} | {event.voice for event in events})
    voices = {
        number: notate_voice(
            [event for event in events if event.voice == number],
            ticks,
            measure.skipped,
            measure.metre,
        )
        for number in numbers
    }
    if len(voices) > 1:
        _hide_rests(voices, events, ticks)
    return StaffBar(clef, voices)


def _hide_rests(voices: dict[int, list[Symbol]], events: list[Event], ticks: range) -> None:
    """Only the first voice shows its rests, and only where the staff falls silent."""
    silences, sounded = [], ticks.start
    for event in events:
        if event.start > sounded:
            silences.append(range(sounded - ticks.start, event.start - ticks.start))
        sounded = max(sounded, event.end)
    silences.append(range(sounded - ticks.start, sys.maxsize))
    for number, symbols in voices.items():
        for rest in (symbol for symbol in symbols if not (symbol.heads or symbol.tuplet)):
            following = bisect_right(silences, rest.start, key=lambda silence: silence.stop)
            rest.is_hidden = number > 0 or silences[following].start >= rest.end


def mark_accidentals(measure: Measure) -> None:
    """Once the ties are final, since a note that ends one shows no accidental."""
    for staff in measure.staves:
        if staff.clef != PERCUSSION:
            _mark_accidentals(staff.symbols, measure.key)


def _mark_accidentals(symbols: list[Symbol], key: KeySignature) -> None:
    """An accidental holds for its line or space, in all voices, until the bar ends."""
    in_force: dict[tuple[str, int], int] = {}
    for symbol in sorted(symbols, key=lambda symbol: symbol.start):
        if symbol.ends_tie:
            continue
        for head in symbol.heads:
            letter, sharps, octave = head.spelling
            if sharps != in_force.get((letter, octave), key.signature_sharps(letter)):
                symbol.accidentals.add(head)
                in_force[letter, octave] = sharps


def content(measure: Measure) -> Hashable:
    """Equal for measures of which one may stand for the other. No two silent ones are."""
    symbols = tuple(
        (number, symbol.start, symbol.end, symbol.heads, symbol.starts_tie, *symbol.lyrics)
        for number, staff in enumerate(measure.staves)
        for symbol in staff.symbols
        if symbol.heads
    )
    if not symbols and not measure.chords:
        return id(measure)
    marks = (measure.ticks, measure.metre, measure.key, measure.tempo, measure.swing)
    dynamics = tuple(staff.dynamic for staff in measure.staves)
    return marks, dynamics, tuple(measure.chords.items()), symbols


def drop_loose_ends(measures: list[Measure]) -> None:
    """Mend the ties and pedal lines whose other end is in a measure that is not printed next."""
    for number in range(len(measures[0].staves)):
        bars = [measure.staves[number] for measure in measures]
        _mend_ties(bars)
        _mend_pedal(bars, measures[-1].ticks)


def _mend_ties(bars: list[StaffBar]) -> None:
    nothing = StaffBar(bars[0].clef, {})
    for before, after in pairwise([nothing, *bars, nothing]):
        for number in before.voices.keys() | after.voices.keys():
            last = before.voices[number][-1] if number in before.voices else None
            first = after.voices[number][0] if number in after.voices else None
            if last and first and last.starts_tie and first.ends_tie and last.heads == first.heads:
                continue
            if last:
                last.starts_tie = False
            if first:
                first.ends_tie = False


def _mend_pedal(bars: list[StaffBar], last_ticks: int) -> None:
    is_down = False
    for bar in bars:
        for tick, mark in sorted(bar.pedal.items()):
            if is_down == (mark == "start"):
                del bar.pedal[tick]
            is_down = mark == "start"
    if is_down:
        bars[-1].pedal[last_ticks - 1] = "stop"


def close_brackets(measures: list[Measure]) -> None:
    """An ending's bracket closes at its repeat sign or double bar line, or else at once."""
    for start, measure in enumerate(measures):
        if not measure.signs.ending:
            continue
        last = start
        for at in range(start, len(measures)):
            signs = measures[at].signs
            if at > start and signs.ending == measure.signs.ending:  # marked again on each bar
                signs.ending, last = frozenset(), at
            elif at > start and (signs.ending or signs.repeat_start):
                last = at - 1 if signs.ending and 1 not in signs.ending else last
                break
            is_last_ending = 1 not in measure.signs.ending
            if is_last_ending and at - start >= MAX_LAST_ENDING_BARS:
                break
            if signs.repeat_end or (signs.ending_stop and is_last_ending):
                last = at
                break
        measures[last].closes_bracket = True
