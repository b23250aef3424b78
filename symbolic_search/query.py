"""A query as the matchers see it: several views of one sound or score, and the search's options."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.landmarks import LANDMARK_RATE, Landmarks, no_landmarks
from songsearch._transcribe.core.notes import Floats, Notes, make_notes


@dataclass(frozen=True, eq=False)
class Melody:
    """One phrase to look for."""

    readings: tuple[Floats, ...]  # lines: the likeliest first, then other ways to cut it in notes
    source: Literal["written", "sung", "lead"] = "written"  # "lead" is the melody of a mix
    contour: Floats | None = None  # the pitch as sung, at CONTOUR_RATE from the first onset
    has_pitch: bool = True  # False for a rhythm alone
    has_intervals: bool = True  # False when only up and down are known
    has_octaves: bool = True  # False when only pitch classes are known
    has_rhythm: bool = True


@dataclass(frozen=True, eq=False)
class Lead:
    """Some seconds of the melody of a query's sound, with its doubt."""

    salience: Floats  # at SALIENCE_RATE; see transcribe/core/salience.py
    start: float  # seconds into the query
    melody: Melody  # a rough reading of it


@dataclass(frozen=True)
class Sound:
    """Up to 16 seconds of a query."""

    spectrogram: Floats  # (frames, BINS): nats by which each cell stands out from its surroundings
    start: float = 0.0  # seconds into the query
    peaks: Landmarks = field(default_factory=no_landmarks)  # their frames count from `start`

    @property
    def end(self) -> float:
        return self.start + len(self.spectrogram) / LANDMARK_RATE


class Query(Protocol):
    """A view may be costly the first time that it is read. One that does not apply is empty."""

    @property
    def sounds(self) -> tuple[Sound, ...]:
        """Windows of its spectrogram, with their peaks."""

    @property
    def notes(self) -> Notes:
        """All its notes, if several sound at once."""

    @property
    def chroma(self) -> Floats:
        """Shape (frames, VIEWS, 12)."""

    @property
    def melodies(self) -> tuple[Melody, ...]:
        """Up to a few phrases of its tune."""

    @property
    def rough_melodies(self) -> tuple[Melody, ...]:
        """What is known of its tune once `leads` has been read, at no further cost."""

    @property
    def leads(self) -> tuple[Lead, ...]:
        """Windows of its lead salience."""

    @property
    def duration(self) -> float:
        """Seconds of audio; 0 if it is written."""

    @property
    def is_audio(self) -> bool: ...


@dataclass(frozen=True)
class SymbolicQuery:
    """A query whose views are all at hand: a score, typed notes, or stored features."""

    sounds: tuple[Sound, ...] = ()
    notes: Notes = field(default_factory=make_notes)
    chroma: Floats = field(default_factory=no_chroma)
    melodies: tuple[Melody, ...] = ()
    leads: tuple[Lead, ...] = ()
    duration: float = 0.0
    is_audio: bool = False

    @property
    def rough_melodies(self) -> tuple[Melody, ...]:
        return self.melodies


@dataclass(frozen=True)
class Options:
    top: int = 10  # matchers keep at least this many tracks in the running
    weights: Weights = field(default_factory=Weights)
    strict: bool = False  # exact occurrences only
    thorough: bool = True  # False where a faint match is not worth looking for

    @property
    def is_plain(self) -> bool:
        """Neither weighted nor strict. A matcher that knows no weights steps aside otherwise."""
        return self.weights == Weights() and not self.strict
