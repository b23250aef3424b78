"""One voice of an ABC tune, built bar by bar from its notes and signs."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from songsearch._transcribe.core.keys import FIFTHS, MAJOR_SCALE
from songsearch._transcribe.io.abc_fields import ACCIDENTALS, COMMON_TIME, Settings
from songsearch._transcribe.io.abc_lyrics import Slot
from songsearch._transcribe.io.score import Bar, Note

LENGTH = r"[0-9]{0,3}/{0,5}[0-9]{0,3}"
NOTE = re.compile(rf"(\^{{1,2}}|_{{1,2}}|=)?([A-Ga-g])([,']*)({LENGTH})(-?)")
TUPLET_TIMES = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}  # the others depend on the metre
TOLERANCE_QUARTERS = 1e-4
CACHED_TOKENS = 4096
START_SIGNS = ("segno", "coda")
END_SIGNS = ("fine", "to_coda", "da_capo", "dal_segno")


class Head(NamedTuple):
    """A note as it is written."""

    accidental: int | None
    letter: int  # its place in FIFTHS
    natural: int  # its MIDI pitch without accidentals
    units: float
    tied: bool


@lru_cache(CACHED_TOKENS)
def length(text: str) -> float:
    """A length such as "3/2" or "//", in units."""
    top, slash, bottom = text.partition("/")
    halvings = 2 ** text.count("/") if slash else 1
    return int(top or 1) / (int(bottom.lstrip("/") or 0) or halvings)


@lru_cache(CACHED_TOKENS)
def heads(text: str) -> tuple[Head, ...]:
    """The notes in a token."""
    found = []
    for accidental, letter, marks, units, tie in NOTE.findall(text):
        name = letter.upper()
        octave = (6 if letter.islower() else 5) + marks.count("'") - marks.count(",")
        natural = 12 * octave + MAJOR_SCALE["CDEFGAB".index(name)]
        sharps = ACCIDENTALS.get(accidental)
        found.append(Head(sharps, FIFTHS.index(name), natural, length(units), bool(tie)))
    return tuple(found)


@dataclass
class Chord:
    """A note, chord or rest, which the next sign may still tie or lengthen."""

    quarters: float = 0.0
    notes: dict[int, tuple[Note, int]] = field(default_factory=dict)  # written sharps, by natural


def share_directions(voices: list[list[Bar]]) -> None:
    """Copy jumps and their signs, often written in one voice only, to the others' bar lines."""
    marked: dict[int, set[str]] = defaultdict(set)  # by written place
    sides = []
    for bars in voices:
        lines = accumulate((bar.quarters for bar in bars), initial=0.0)
        places = [round(line / TOLERANCE_QUARTERS) for line in lines]
        for bar, (start, end) in zip(bars, pairwise(places), strict=True):
            sides += [(bar.signs, start, START_SIGNS), (bar.signs, end, END_SIGNS)]
    for signs, place, names in sides:
        marked[place].update(name for name in names if getattr(signs, name))
    for signs, place, names in sides:
        for name in marked[place].intersection(names):
            setattr(signs, name, True)


class Voice:
    def __init__(self, settings: Settings, new_bar: Callable[[], Bar]) -> None:
        self.bars = [new_bar()]
        self.slots: list[Slot] = []
        self._new_bar = new_bar
        self._closed_quarters = 0.0  # of all bars but the last
        self._at = 0  # the bar that is being written: an overlay goes back
        self._place = 0.0  # in that bar
        self._accidentals: dict[int, int] = {}  # they hold in every octave
        self._stretches: list[float] = []  # of the next notes' lengths, last first
        self._layer = 0  # which overlay of the bar this is
        self._last: dict[int, Chord] = {0: Chord()}  # by layer
        self._overlay_start: tuple[int, float] | None = None
        self._repeat_colons = 0
        self._coda_follows = False
        self._tempo: float | None = None
        self.apply(settings)

    def apply(self, settings: Settings) -> None:
        self.settings = settings
        self._unit, self._semitones = settings.unit, settings.semitones
        self._fifths, self._key = settings.fifths, settings.sounding_key
        self._metre = settings.metre or COMMON_TIME

    @property
    def quarters(self) -> float:
        """Its written length so far."""
        return self._closed_quarters + self.bars[-1].quarters

    @property
    def is_at_bar_line(self) -> bool:
        return not self.bars[self._at].quarters

    def chord(self, written: tuple[Head, ...], units: float = 1) -> None:
        """A chord is as long as its first note."""
        quarters = self._stretched(written[0].units * units)
        before, chord = self._last.get(self._layer), Chord(quarters)
        notes = self.bars[self._at].notes
        for accidental, letter, natural, _, tied in written:
            held = before.notes.get(natural) if before else None
            if accidental is not None:
                sharps = self._accidentals[letter] = accidental
            elif held and held[0].tied:  # an accidental is tied over the bar line
                sharps = held[1]
            else:
                sharps = self._accidentals.get(letter, self.settings.letter_sharps[letter])
            if natural in chord.notes and chord.notes[natural][1] == sharps:
                continue  # a unison
            spelled = sharps + (letter + self._fifths) // len(FIFTHS)
            note = Note(self._place, quarters, natural + sharps + self._semitones, spelled, tied)
            chord.notes[natural] = (note, sharps)
            notes.append(note)
        if not self._layer:
            self.slots.append(Slot(self._at, notes[-1]))
        self._advance(chord)

    def grace_notes(self, written: tuple[Head, ...]) -> None:
        """They are not played, but their accidentals hold."""
        for head in written:
            if head.accidental is not None:
                self._accidentals[head.letter] = head.accidental

    def rest(self, units: float) -> None:
        self._advance(Chord(self._stretched(units)))

    def rest_bars(self, count: int) -> None:
        for number in range(count):
            if number:
                self.bar_line("|")
            self._advance(Chord(self._metre.quarters))

    def rest_for(self, quarters: float) -> None:
        """Fill a bar of any length with silence."""
        if quarters > TOLERANCE_QUARTERS:
            self._advance(Chord(quarters))
            self._split()

    def tie(self) -> None:
        for note, _ in self._last.get(self._layer, Chord()).notes.values():
            note.tied = True

    def broken_rhythm(self, sign: str) -> None:
        lent = (1 - 0.5 ** len(sign)) * (1 if ">" in sign else -1)
        last = self._last.get(self._layer, Chord())
        gained = last.quarters * lent
        for note, _ in last.notes.values():
            note.quarters += gained
        self._last[self._layer] = Chord(0, last.notes)  # a second sign finds nothing to lengthen
        if self._place:
            self._place += gained
            if not self._layer:
                self.bars[self._at].quarters = self._place
        elif self._at and not self._layer:
            self.bars[self._at - 1].quarters += gained
            self._closed_quarters += gained
        self._stretches[-1:] = [(self._stretches or [1])[-1] * (1 - lent)]

    def tuplet(self, text: str) -> None:
        """`text` is p:q:r, for the next r notes as p in the time of q."""
        notes, time, count = (int(number or 0) for number in [*text.split(":"), "", ""][:3])
        is_compound = self._metre.numerator > 3 and self._metre.numerator % 3 == 0
        ratio = (time or TUPLET_TIMES.get(notes, 3 if is_compound else 2)) / notes
        count = count or notes
        is_restated = self._stretches == [ratio] * count
        if is_restated or len(self._stretches) < count:  # not within another tuplet
            self._stretches = [1.0] * count
        self._stretches[-count:] = [stretch * ratio for stretch in self._stretches[-count:]]

    def overlay(self, sign: str) -> None:
        """`&` goes back to the last bar line or to `(&`, and each further `&` another bar."""
        if sign == "(&":
            self._overlay_start = (self._at, self._place)
        elif sign == "&)":
            self._overlay_start, self._layer = None, 0
        else:
            self._at, self._place = self._overlay_start or (max(self._at + 1 - len(sign), 0), 0.0)
            self._layer += 1

    def bar_line(self, line: str) -> None:
        if line == ":":  # the dots of a sign that a space or a line break has split
            self.bars[self._at].signs.repeat_start |= self.is_at_bar_line
            return
        self._split()
        self._accidentals = {}
        if line == "|":
            return
        line = line.replace(" ", "").replace("[|]", "|" if line.endswith("]") else "]")
        before, signs = self.bars[self._at - 1].signs, self.bars[self._at].signs
        colons = len(line) - len(line.lstrip(":"))
        if self._at and (colons or "]:|" in line):
            before.repeat_end = colons + 1 if 1 < colons == self._repeat_colons < len(line) else 2
        if line.endswith(":") or (not colons and "|:" in line):
            signs.repeat_start = True
            self._repeat_colons = len(line) - len(line.rstrip(":")) if "|" in line else 1
        elif self._at and line.startswith(("||", "|]", "[|")):
            before.ending_stop = True
            # A thin double line also stands within a strain, and players repeat from before it.
            signs.implied_start = signs.implied_start or line != "||"

    def ending(self, text: str) -> None:
        """`text` lists passes, as in 1,3 or 1-3."""
        self._split()
        ranges = ([int(end) for end in passes.split("-")] for passes in text.split(","))
        signs = self.bars[self._at].signs
        signs.ending = frozenset(turn for ends in ranges for turn in range(ends[0], ends[-1] + 1))
        signs.implied_start = False

    def section(self, name: str) -> None:
        self._split()
        self.bars[self._at].signs.section = name
        self.bars[self._at].signs.implied_start = True

    def direction(self, name: str, *, at_bar_line: bool) -> None:
        """Set one of the flags of Signs. `at_bar_line` says that no note follows in this bar."""
        if name in END_SIGNS:
            index = self._at - 1 if at_bar_line and self.is_at_bar_line else self._at
            setattr(self.bars[max(index, 0)].signs, name, True)
        elif name == "coda" and not self.is_at_bar_line:
            self._coda_follows = True
        else:
            if at_bar_line:
                self._split()
            setattr(self.bars[self._at].signs, name, True)

    def _stretched(self, units: float) -> float:
        return units * self._unit * (self._stretches.pop() if self._stretches else 1)

    def _advance(self, chord: Chord) -> None:
        bar = self.bars[self._at]
        if not bar.quarters:
            bar.metre, bar.key = self._metre, self._key
        if (tempo := self.settings.quarters_a_minute) and tempo != self._tempo:
            self._tempo = bar.tempi[self._place] = tempo
        self._last[self._layer] = chord
        self._place += chord.quarters
        if not self._layer or not bar.quarters:
            bar.quarters = self._place

    def _split(self) -> None:
        """Go on in the next bar, unless this one is empty."""
        if not self.is_at_bar_line:
            self._at += 1
        if self._at == len(self.bars):
            self._closed_quarters = self.quarters
            self.bars.append(self._new_bar())
            self.bars[-1].signs.coda, self._coda_follows = self._coda_follows, False
        if self._at == len(self.bars) - 1 and self.is_at_bar_line and not self._overlay_start:
            self._layer = 0
        self._place = 0.0
