"""Chords, and their labels in Harte's syntax, which `mir_eval` reads."""

from collections.abc import Callable
from typing import NamedTuple

from songsearch._transcribe.core.keys import C_MAJOR, Spelling

# Each quality's notes, in semitones above the root.
QUALITIES = {
    "maj": (0, 4, 7),
    "min": (0, 3, 7),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "min7": (0, 3, 7, 10),
    "dim": (0, 3, 6),
    "aug": (0, 4, 8),
    "hdim7": (0, 3, 6, 10),
    "sus2": (0, 2, 7),
    "sus4": (0, 5, 7),
}
DEGREES = ("1", "b2", "2", "b3", "3", "4", "b5", "5", "#5", "6", "b7", "7")  # by semitone
NO_CHORD = "N"


class Chord(NamedTuple):
    root: int  # semitones above C
    quality: str  # one of QUALITIES
    bass: int = 0  # semitones above the root

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        return tuple((self.root + step) % 12 for step in QUALITIES[self.quality])

    def label(self, spell: Callable[[int], Spelling] = C_MAJOR.spell) -> str:
        """Like "A:min7" or "C:maj/5", with the root named by a key's `spell`."""
        inversion = f"/{DEGREES[self.bass]}" if self.bass else ""
        return f"{spell(self.root).name}:{self.quality}{inversion}"


class ChordSpan(NamedTuple):
    start: float  # seconds
    end: float
    chord: Chord | None  # None where no chord sounds

    def label(self, spell: Callable[[int], Spelling] = C_MAJOR.spell) -> str:
        return self.chord.label(spell) if self.chord else NO_CHORD
