"""Write a sheet as one ABC tune, by version 2.1 of the standard.

Each voice of each staff is a `V:`. Drums are their General MIDI keys, on channel 10.
"""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, zip_longest

from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.written import Signs
from songsearch._transcribe.engraving.abc_text import escaped, lyric_lines, quoted
from songsearch._transcribe.engraving.chord_symbols import KINDS
from songsearch._transcribe.engraving.sheet import (
    ALTO,
    BASS,
    CONTRABASS,
    PERCUSSION,
    TENOR,
    TICKS,
    TREBLE,
    ChordSymbol,
    Clef,
    Head,
    Lyric,
    Measure,
    Sheet,
    SheetPart,
    Symbol,
    Tempo,
    Tuplet,
)

UNIT_TICKS = TICKS // 2
MAX_DENOMINATOR = 128
BARS_PER_LINE = 4
MAX_TUPLET_NOTES = 19  # longer ones are written as plain fractions
CLEFS = {
    TREBLE: "treble",
    TENOR: "treble transpose=-12",  # readers disagree on whether treble-8 transposes
    ALTO: "alto",
    BASS: "bass",
    CONTRABASS: "bass transpose=-12",
    PERCUSSION: "perc",
}
ACCIDENTALS = {-2: "__", -1: "_", 0: "=", 1: "^", 2: "^^"}
START_SIGNS = {"segno": "!segno!", "coda": "!coda!"}
END_SIGNS = {"to_coda": "!dacoda!", "fine": "!fine!", "da_capo": "!D.C.!", "dal_segno": "!D.S.!"}
NO_KEY = KeySignature(0)


def to_abc(sheet: Sheet) -> str:
    """At sounding pitch. A sheet with one voice has no `V:` field."""
    sheet = replace(sheet, measures=_with_plain_repeats(sheet.measures))
    first = sheet.measures[0]
    voices = [
        _Voice(sheet, part, staff, number)
        for part in sheet.parts
        for staff in part.staves
        for number in sorted(
            {n for measure in sheet.measures for n in measure.staves[staff].voices}
        )
    ]
    lines = ["%abc-2.1", "X:1", f"T:{escaped(sheet.title)}"]
    if sheet.composer:
        lines.append(f"C:{escaped(sheet.composer)}")
    lines += [f"M:{first.metre.name if sheet.has_metre else 'none'}", "L:1/8"]
    if first.tempo:
        lines.append(f"Q:{_tempo(first.tempo)}")
    if len(voices) == 1:
        clef = "" if voices[0].clef == TREBLE else f" clef={CLEFS[voices[0].clef]}"
        lines += [f"K:{_key(voices[0].key)}{clef}", *voices[0].midi(), *voices[0].lines()]
    else:
        lines += [f"%%score {_grouping(sheet, voices)}", f"K:{_key(first.key.practical)}"]
        for number, voice in enumerate(voices, 1):
            lines += [*voice.opening(number), *voice.midi(), *voice.lines()]
    return "\n".join(lines) + "\n"


def _with_plain_repeats(measures: list[Measure]) -> list[Measure]:
    """Few readers play a repeat more than twice, so its further passes are written out."""
    written: list[Measure] = []
    start = 0
    for at, measure in enumerate(measures):
        if measure.signs.repeat_start or measure.signs.implied_start:
            start = at
        written.append(measure)
        if measure.signs.repeat_end and not measure.closes_bracket:
            one_pass = [replace(again, signs=Signs()) for again in measures[start : at + 1]]
            written += one_pass * (measure.signs.repeat_end - 2)
            start = at + 1
    return written


def _tempo(tempo: Tempo) -> str:
    beat = Fraction(tempo.beat_quarters / 4).limit_denominator(MAX_DENOMINATOR)
    return f"{beat.numerator}/{beat.denominator}={tempo.beats_a_minute}"


def _key(key: KeySignature) -> str:
    """Like "Eb", "F#m" or "Edor"."""
    tonic, _, mode = key.name.partition(" ")
    return tonic + mode[:3]


def _grouping(sheet: Sheet, voices: list["_Voice"]) -> str:
    """Like "1 {(2 3) | 4}": voices on one staff in brackets, and a part's staves in braces."""
    parts = []
    for part in sheet.parts:
        staves = []
        for staff in part.staves:
            numbers = [str(i) for i, voice in enumerate(voices, 1) if voice.staff == staff]
            staves.append(f"({' '.join(numbers)})" if len(numbers) > 1 else numbers[0])
        parts.append(f"{{{' | '.join(staves)}}}" if len(staves) > 1 else staves[0])
    return " ".join(parts)


def _length(ticks: Fraction) -> str:
    units = (ticks / UNIT_TICKS).limit_denominator(MAX_DENOMINATOR)
    top = "" if units.numerator == 1 else str(units.numerator)
    if units == Fraction(1, 2):
        return "/"
    return top if units.denominator == 1 else f"{top}/{units.denominator}"


def _chord_name(chord: ChordSymbol | None) -> str:
    if chord is None:
        return '"^N.C."'
    bass = f"/{chord.bass.name}" if chord.bass else ""
    return f'"{chord.root.name}{KINDS[chord.quality][1]}{bass}"'


def _bar_line(measure: Measure | None, after: Measure | None) -> str:
    """Between two measures, of which either may be missing."""
    passes = measure.signs.repeat_end if measure else 0
    line = "|" if measure else ""
    if not after or after.signs.implied_start:
        line = "|]" if measure else ""
    elif measure and (measure.signs.ending_stop or measure.closes_bracket or after.signs.section):
        line = "||"
    if passes > 1:
        line = ":|"
    if after and after.signs.repeat_start:
        line = "::" if passes > 1 else "|:"
    return line


def _starts_line(measure: Measure, bars_on_line: int) -> bool:
    """Four full bars make a line. A repeat or a section starts one, and an ending does not."""
    if bars_on_line and (measure.signs.repeat_start or measure.signs.section):
        return True
    return bars_on_line >= BARS_PER_LINE and not (measure.signs.ending or measure.closes_bracket)


class _Voice:
    """Writes one voice of one staff. The top voice carries the marks that are for all."""

    def __init__(self, sheet: Sheet, part: SheetPart, staff: int, number: int) -> None:
        self.staff = staff
        self._sheet, self._part, self._number = sheet, part, number
        self._is_top = staff == number == 0
        self.clef = self._one_clef()
        self.key = self._key_of(sheet.measures[0])
        self._dynamic = ""
        self._sung: list[list[Lyric]] = []  # under each note of the line so far
        self._tuplet_sizes: Counter[Tuplet | None] = Counter()  # in the measure
        # Readers differ on whether an accidental holds in other octaves, so both are tracked.
        self._in_force: dict[str | tuple[str, int], int] = {}

    def _one_clef(self) -> Clef:
        clefs = [measure.staves[self.staff].clef for measure in self._sheet.measures]
        return max(dict.fromkeys(clefs), key=clefs.count)

    def _key_of(self, measure: Measure) -> KeySignature:
        return NO_KEY if self._part.is_drum else measure.key.practical

    def opening(self, number: int) -> list[str]:
        field = f"V:{number} clef={CLEFS[self.clef]}"
        if self._part.name and self.staff == self._part.staves[0] and not self._number:
            field += f" name={quoted(self._part.name)}"
        return [field, "K:C"] if self._part.is_drum else [field]

    def midi(self) -> list[str]:
        if self._part.is_drum:
            return ["%%MIDI channel 10"]
        return [f"%%MIDI program {self._part.program}"] if self._part.program else []

    def lines(self) -> list[str]:
        """Each line of music, and its words."""
        measures, lines = self._sheet.measures, []
        bars = (measure.staves[self.staff].voices.get(self._number, []) for measure in measures)
        has_words = any(symbol.lyrics for symbols in bars for symbol in symbols)
        line, count, before = _bar_line(None, measures[0]), 0, None
        for measure, after in zip_longest(measures, measures[1:]):
            line += self._fields(measure, before) + self._measure(measure, before)
            bar_line, before = _bar_line(measure, after), measure
            count += 0 if measure.skipped else 1
            if after and not _starts_line(after, count):
                line += f" {bar_line} "
                continue
            opens_repeat = after and after.signs.repeat_start
            if opens_repeat:
                bar_line = ":|" if bar_line == "::" else "||"
            lines.append(f"{line} {bar_line}")
            if has_words:
                lines += lyric_lines(self._sung)
            line, count, self._sung = "|:" if opens_repeat else "", 0, []
        return lines

    def _fields(self, measure: Measure, before: Measure | None) -> str:
        text = ""
        if measure.signs.ending:
            text += f"[{','.join(map(str, sorted(measure.signs.ending)))} "
        if self._key_of(measure) != self.key:
            self.key = self._key_of(measure)
            text += f"[K:{_key(self.key)}]"
        if before and measure.metre != before.metre:
            text += f"[M:{measure.metre.name}]"
        if self._is_top and before and measure.tempo and measure.tempo != before.tempo:
            text += f"[Q:{_tempo(measure.tempo)}]"
        return text

    def _measure(self, measure: Measure, before: Measure | None) -> str:
        self._in_force = {}
        bar = measure.staves[self.staff]
        symbols = bar.voices.get(self._number) or [
            Symbol(0, measure.ticks, (), None, is_hidden=True)
        ]
        self._tuplet_sizes = Counter(symbol.tuplet for symbol in symbols)
        text = "".join(sign for name, sign in START_SIGNS.items() if getattr(measure.signs, name))
        chords = sorted(measure.chords.items()) if self._is_top else []
        if self._is_top and measure.signs.section:
            text += quoted(f"^{measure.signs.section}")
        if self._is_top and measure.swing != bool(before and before.swing):
            text += '"^Swing"' if measure.swing else '"^Straight"'
        for symbol in symbols:
            if symbol.start and symbol.beams[:1] in ([], ["begin"]):
                text += " "
            if symbol.heads and not self._number and bar.dynamic not in ("", self._dynamic):
                self._dynamic = bar.dynamic
                text += f"!{bar.dynamic}!"
            if symbol is symbols[-1]:
                text += "".join(s for name, s in END_SIGNS.items() if getattr(measure.signs, name))
            text += self._symbol(symbol, chords)
        return text

    def _symbol(self, symbol: Symbol, chords: list[tuple[int, ChordSymbol | None]]) -> str:
        """A chord symbol needs a note to stand on, so a note is split where the chord changes."""
        text, ratio = "", Fraction(1)
        names = {tick: _chord_name(c) for tick, c in chords if symbol.start <= tick < symbol.end}
        tuplet = symbol.tuplet
        if tuplet and Fraction(tuplet.actual, tuplet.normal).numerator <= MAX_TUPLET_NOTES:
            ratio = Fraction(tuplet.actual, tuplet.normal)
            names = {symbol.start: names[max(names)]} if names else {}
            if symbol.start == tuplet.start:
                numbers = *ratio.as_integer_ratio(), self._tuplet_sizes[tuplet]
                text = "(3" if numbers == (3, 2, 3) else "({}:{}:{}".format(*numbers)
        for start, end in pairwise(sorted({symbol.start, *names, symbol.end})):
            notes = "".join(self._note(head, symbol) for head in symbol.heads)
            if len(symbol.heads) > 1:
                notes = f"[{notes}]"
            if symbol.heads:
                self._sung.append(symbol.lyrics if start == symbol.start else [])
            is_tied = symbol.heads and (symbol.starts_tie or end < symbol.end)
            text += names.get(start, "") + (notes or ("x" if symbol.is_hidden else "z"))
            text += _length(ratio * (end - start)) + ("-" if is_tied else "")
        return text

    def _note(self, head: Head, symbol: Symbol) -> str:
        letter, sharps, octave = head.spelling
        if sharps not in ACCIDENTALS:
            letter, sharps, octave = self.key.spell(head.pitch)
        octave -= self.clef.octave_change
        usual = self.key.signature_sharps(letter)
        expected = {self._in_force.get(place, usual) for place in (letter, (letter, octave))}
        accidental = ""
        if expected != {sharps} or head in symbol.accidentals:
            accidental = ACCIDENTALS[sharps]
            self._in_force[letter] = self._in_force[letter, octave] = sharps
        if octave > 4:
            return accidental + letter.lower() + "'" * (octave - 5)
        return accidental + letter + "," * (4 - octave)
