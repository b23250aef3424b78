"""What a score says beyond its sound: metres, keys, part names, pitch spelling and lyrics.

Times are in seconds of the played music, and an instrument is the notes' field of that name.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from songsearch._transcribe.core.keys import FIFTHS
from songsearch._transcribe.core.notes import Notes

# How many fifths each mode's tonic lies above that of the major key with the same signature.
MODE_FIFTHS = {
    "lydian": -1,
    "major": 0,
    "mixolydian": 1,
    "dorian": 2,
    "minor": 3,
    "phrygian": 4,
    "locrian": 5,
}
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


class KeySignature(NamedTuple):
    sharps: int  # flats are negative
    mode: str = ""  # one of MODE_FIFTHS, or empty if the score does not say

    @property
    def name(self) -> str:
        """Like "Eb", "F#m" or "D dorian". With no mode, it is the major key's."""
        sharps, letter = divmod(self.sharps + MODE_FIFTHS.get(self.mode, 0) + 1, len(FIFTHS))
        tonic = FIFTHS[letter] + "#" * sharps + "b" * -sharps
        return tonic + {"": "", "major": "", "minor": "m"}.get(self.mode, f" {self.mode}")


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


def written_tags(written: Written, notes: Notes) -> dict[str, str]:
    """The opening "metre" and "key", and the "lyrics", as far as the score gives them."""
    tags = {}
    if written.metres:
        tags["metre"] = next(iter(written.metres.values())).name
    if written.keys:
        tags["key"] = _with_mode(next(iter(written.keys.values())), notes).name
    if written.lyrics:
        verses = groupby(written.lyrics, lambda line: (line.instrument, line.verse))
        texts = ("\n".join(line.text for line in lines) for _, lines in verses)
        tags["lyrics"] = "\n\n".join(dict.fromkeys(texts))  # once, however many parts sing it
    return tags


def _with_mode(key: KeySignature, notes: Notes) -> KeySignature:
    """A bare signature is minor if the lowest of the last notes is that key's tonic."""
    pitched = notes[~notes["is_drum"]]
    if key.mode or not len(pitched):
        return key
    bass = pitched["pitch"][pitched["offset"] > pitched["onset"].max()].min(initial=128)
    minor_tonic = 7 * (key.sharps + MODE_FIFTHS["minor"]) % 12
    return key._replace(mode="minor" if bass % 12 == minor_tonic else "major")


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
