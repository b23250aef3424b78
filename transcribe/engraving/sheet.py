"""Sheet music, ready for any format: `layout.lay_out` builds it, and the writers only spell it out.

Times are ticks from the start of a measure. A measure holds all that is in force in it, such as
its key and its clefs, and a writer marks what differs from the measure before.
"""

import unicodedata
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from songsearch._transcribe.core.keys import KeySignature, Spelling, spelled
from songsearch._transcribe.core.written import Metre, Signs

TICKS = 10080  # a quarter note, which 32, 9, 5 and 7 divide

Stem = Literal["up", "down", ""]
PedalMark = Literal["start", "stop"]


def printable(text: str) -> str:
    """On one line, without what XML cannot hold. Joiners stay, since Persian spells with them."""
    legal = (c for c in " ".join(text.split()) if unicodedata.category(c) not in ("Cc", "Cs"))
    return unicodedata.normalize("NFC", "".join(c for c in legal if c not in "\ufffe\uffff"))


class Clef(NamedTuple):
    sign: str
    line: int
    octave_change: int = 0


TREBLE = Clef("G", 2)
TENOR = Clef("G", 2, -1)
ALTO = Clef("C", 3)
BASS = Clef("F", 4)
CONTRABASS = Clef("F", 4, -1)
PERCUSSION = Clef("percussion", 2)


class Head(NamedTuple):
    pitch: int  # MIDI, or a drum's key
    sharps: int  # flats are negative

    @property
    def spelling(self) -> Spelling:
        return spelled(self.pitch, self.sharps)


class Value(NamedTuple):
    name: str  # MusicXML's
    dots: int
    flags: int


class Tuplet(NamedTuple):
    start: int
    end: int
    actual: int  # so many notes in the time of
    normal: int


class Lyric(NamedTuple):
    verse: int
    text: str
    starts_word: bool
    ends_word: bool


@dataclass
class Symbol:
    """A note, chord or rest of one written value."""

    start: int
    end: int
    heads: tuple[Head, ...]  # rising; none in a rest
    value: Value | None  # None in a rest that fills the measure
    tuplet: Tuplet | None = None
    ends_tie: bool = False
    starts_tie: bool = False
    stem: Stem = ""
    is_hidden: bool = False  # a rest where another voice fills the time
    beams: list[str] = field(default_factory=list)  # MusicXML's beam values, from the outermost
    accidentals: set[Head] = field(default_factory=set)  # the heads that show theirs
    lyrics: list[Lyric] = field(default_factory=list)


@dataclass
class StaffBar:
    clef: Clef
    voices: dict[int, list[Symbol]]  # by number from 0; each fills the measure
    dynamic: str = ""  # like "mf"
    pedal: dict[int, PedalMark] = field(default_factory=dict)

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for voice in self.voices.values() for symbol in voice]


class ChordSymbol(NamedTuple):
    root: Spelling
    quality: str  # one of core.chords.QUALITIES
    bass: Spelling | None


class Tempo(NamedTuple):
    beat_quarters: float
    beats_a_minute: int


@dataclass
class Measure:
    ticks: int
    metre: Metre
    skipped: int  # the ticks that an upbeat lacks at its start
    key: KeySignature
    staves: list[StaffBar]  # of all parts in turn
    tempo: Tempo | None = None
    swing: bool = False
    signs: Signs = field(default_factory=Signs)  # its `section` is a rehearsal mark
    closes_bracket: bool = False  # of an ending
    chords: dict[int, ChordSymbol | None] = field(default_factory=dict)  # None is "no chord"

    @property
    def settings(self) -> Hashable:
        """What holds until a sign changes it."""
        return self.metre, self.key, self.tempo, self.swing, *(bar.clef for bar in self.staves)

    @property
    def has_double_line(self) -> bool:
        return self.signs.ending_stop and not self.closes_bracket


@dataclass(frozen=True)
class SheetPart:
    name: str
    program: int
    is_drum: bool
    staves: range  # among a measure's


@dataclass(frozen=True)
class Sheet:
    title: str
    composer: str
    parts: list[SheetPart]
    measures: list[Measure]
    has_metre: bool = True  # a chant has bar lines but no time signature
