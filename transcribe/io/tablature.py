"""What Guitar Pro's formats share: strings and frets, ties, signs and lyrics."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import pairwise

from songsearch._transcribe.core.written import Signs
from songsearch._transcribe.io.score import Bar, Note, Part, Syllable

# How far above the open string a natural harmonic at a fret sounds.
HARMONIC_SEMITONES = {12: 12, 7: 19, 19: 19, 5: 24, 24: 24, 4: 28, 9: 28, 16: 28, 3: 31, 2: 36}
# A syllable and what ends it. Each further space skips a note, and brackets hold comments.
SYLLABLE = re.compile(r"([^\s-]*)(-|\r\n|\s|\Z)")
COMMENT = re.compile(r"\[[^\]\[]*\] ?")


@dataclass
class Track:
    """A part that is being read, bar by bar."""

    part: Part
    sung: list[tuple[int, Note]] = field(default_factory=list)  # by bar: those that take a syllable
    _latest: dict[Hashable, Note] = field(default_factory=dict)

    def add(self, note: Note, string: Hashable) -> None:
        """Add a note to the last bar. If it ends a tie, that began on the same `string`."""
        if note.ends_tie and (held := self._latest.get(string)):
            held.tied = True
            note.pitch, note.sharps = held.pitch, held.sharps
        self._latest[string] = note
        self.part.bars[-1].notes.append(note)

    def offer_syllable(self, chord: list[Note]) -> None:
        """Let a chord of the last bar take a syllable, unless it is only held."""
        if struck := [note for note in chord if not note.ends_tie]:
            self.sung.append((len(self.part.bars) - 1, struck[0]))

    def set_lyrics(self, text: str, first_bar: int, verse: int) -> None:
        """Deal a text's syllables to the notes, from a bar's index on."""
        notes = (note for bar, note in self.sung if bar >= first_bar)
        syllables = SYLLABLE.findall(COMMENT.sub("", text).strip())
        placed = ((letters, end) for letters, end in syllables if letters or end in ("-", " "))
        for note, (letters, end) in zip(notes, placed, strict=False):
            note.lyrics += syllable(letters + end, verse)


def syllable(text: str, verse: int) -> tuple[Syllable, ...]:
    """None or one. A hyphen carries the word on, and a plus sign joins words on one note."""
    letters = text.replace("+", " ").strip().strip("_-")
    if not letters:
        return ()
    end = "" if text.endswith("-") else "\n" if text.endswith(("\r", "\n")) else " "
    return (Syllable(letters + end, verse),)


def fretted_pitch(open_string: int, fret: int, *, is_natural_harmonic: bool) -> int:
    """The MIDI pitch that sounds. `open_string` includes any capo."""
    return open_string + (HARMONIC_SEMITONES.get(fret, fret) if is_natural_harmonic else fret)


def mark_direction(signs: Signs, name: str) -> None:
    """`name` is Guitar Pro's, such as "Da Segno al Coda". Doubled signs count as single ones."""
    name = name.replace(" ", "").replace("Double", "").lower()
    signs.segno |= name.startswith("segno")
    signs.coda |= name == "coda"
    signs.fine |= name == "fine"
    signs.to_coda |= name == "dacoda"
    signs.da_capo |= name.startswith("dacapo")
    signs.dal_segno |= name.startswith("dasegno")


def join_endings(bars: list[Bar]) -> None:
    """Each bar of an ending may carry its numbers; keep them on the first."""
    for before, bar in reversed(list(pairwise(bars))):
        if bar.signs.ending == before.signs.ending and not before.signs.repeat_end:
            bar.signs.ending = frozenset()
