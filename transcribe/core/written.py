"""What a score says beyond its sound: metres, keys, bars, part names, pitch spelling and lyrics.

Times are in seconds of the played music, and an instrument is the notes' field of that name.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.keys import KeySignature, find_keys
from songsearch._transcribe.core.notes import Floats, Notes

DEFAULT_QUARTERS_A_MINUTE = 120
TOLERANCE_SECONDS = 1e-3
MIN_LINE_WORDS = 4  # before punctuation ends a line of lyrics that has no marked end
MAX_LINE_WORDS = 16
LINE_PUNCTUATION = tuple(".,;:!?。、")


class Metre(NamedTuple):
    numerator: int
    denominator: int

    @property
    def name(self) -> str:
        return f"{self.numerator}/{self.denominator}"

    @property
    def quarters(self) -> float:
        """The length of a full bar."""
        return 4 * self.numerator / self.denominator


@dataclass(slots=True)
class Signs:
    """What a bar says about the order of play. A sign within a bar needs the bar split there."""

    # At the start of the bar:
    repeat_start: bool = False
    implied_start: bool = False  # a repeat with no opening sign goes back no further than this
    ending: frozenset[int] = frozenset()  # the passes, from 1, of an ending that starts here
    segno: bool = False
    coda: bool = False  # one that stands before the jump is taken for "to coda"
    section: str = ""  # the name of a section that starts here
    # At its end:
    repeat_end: int = 0  # how often the passage is played in all: 2 for a plain sign
    ending_stop: bool = False  # optional: a bracket's end, or a double bar line
    to_coda: bool = False
    fine: bool = False
    da_capo: bool = False
    dal_segno: bool = False


class PlayedBar(NamedTuple):
    number: int  # of the written bar, from 0, which repeats may play again
    quarters: float
    skipped: float  # the quarter notes that an upbeat lacks at its start


class Respelling(NamedTuple):
    """From `time` on, an instrument writes a sounding pitch with so many sharps."""

    time: float
    instrument: int
    pitch: int
    sharps: int  # flats are negative: pitch 61 is C# with 1, and Db with -1


class SungSyllable(NamedTuple):
    time: float
    text: str  # ends with a space if it ends a word, and with a line feed if it ends a line


class LyricLine(NamedTuple):
    syllables: tuple[SungSyllable, ...]
    instrument: int = 0
    verse: int = 1

    @property
    def time(self) -> float:
        return self.syllables[0].time

    @property
    def text(self) -> str:
        return " ".join("".join(syllable.text for syllable in self.syllables).split())


@dataclass(frozen=True)
class Written:
    """Metres and keys map times to changes, in order. Keys and spellings are at concert pitch."""

    metres: dict[float, Metre] = field(default_factory=dict)
    keys: dict[float, KeySignature] = field(default_factory=dict)
    part_names: dict[int, str] = field(default_factory=dict)  # by instrument
    spellings: list[Respelling] = field(default_factory=list)
    lyrics: list[LyricLine] = field(default_factory=list)
    tempi: dict[float, float] = field(default_factory=dict)  # quarter notes a minute, if marked
    bars: list[PlayedBar] = field(default_factory=list)  # end to end from second 0; none in MIDI
    # By written bar. None if the bars are played in an order that signs do not give.
    signs: dict[int, Signs] | None = None

    def keys_or_found(self, notes: Notes, bar_starts: Floats) -> dict[int, KeySignature]:
        """By bar from 0: the written keys, each with a mode, or else those of the notes."""
        if not self.keys:
            return find_keys(notes, bar_starts)
        bars = np.searchsorted(bar_starts, np.array(list(self.keys)) - TOLERANCE_SECONDS)
        bars[0] = 0
        changes = zip(bars.tolist(), self.keys.values(), strict=True)
        return {bar: with_mode(key, notes) for bar, key in changes if bar < len(bar_starts)}


def written_tags(written: Written, notes: Notes) -> dict[str, str]:
    """The opening "metre" and "key", and the "lyrics", as far as the score gives them."""
    tags = {}
    if written.metres:
        tags["metre"] = next(iter(written.metres.values())).name
    if written.keys:
        tags["key"] = with_mode(next(iter(written.keys.values())), notes).name
    if written.lyrics:
        verses = groupby(written.lyrics, lambda line: (line.instrument, line.verse))
        texts = ("\n".join(line.text for line in lines) for _, lines in verses)
        tags["lyrics"] = "\n\n".join(dict.fromkeys(texts))  # once, however many parts sing it
    return tags


def with_mode(key: KeySignature, notes: Notes) -> KeySignature:
    """A bare signature is minor if the lowest of the last notes is that key's tonic."""
    pitched = notes[~notes["is_drum"]]
    if key.mode or not len(pitched):
        return key
    bass = pitched["pitch"][pitched["offset"] > pitched["onset"].max()].min(initial=128)
    minor = key._replace(mode="minor")
    return minor if bass % 12 == minor.tonic else key._replace(mode="major")


def lyric_lines(
    syllables: Iterable[SungSyllable], instrument: int = 0, verse: int = 1
) -> list[LyricLine]:
    """One singer's syllables as lines. If none ends a line, they are broken at punctuation."""
    syllables = list(syllables)
    has_marked_ends = any(syllable.text.endswith("\n") for syllable in syllables[:-1])
    lines: list[list[SungSyllable]] = [[]]
    words = 0
    for syllable in syllables:
        lines[-1].append(syllable)
        if not syllable.text[-1:].isspace():
            continue
        words += 1
        if has_marked_ends:
            ends_line = syllable.text.endswith("\n")
        else:
            is_punctuated = syllable.text.rstrip().endswith(LINE_PUNCTUATION)
            ends_line = words >= (MIN_LINE_WORDS if is_punctuated else MAX_LINE_WORDS)
        if ends_line:
            lines.append([])
            words = 0
    found = (LyricLine(tuple(line), instrument, verse) for line in lines)
    return [line for line in found if line.text]
