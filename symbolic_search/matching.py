"""The one shape that every kind of search has: index, shortlist, score, explain."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from symbolic_search.weights import Weights
from transcribe.notes import Floats, Notes, make_notes

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Symbols:
    """A track as the matchers see it."""

    notes: Notes
    lines: list[Floats]  # see symbolic_search.lines
    is_recording: bool


@dataclass(frozen=True)
class Melody:
    """One phrase to look for."""

    readings: tuple[Floats, ...]  # lines: the likeliest first, then other ways to cut it in notes
    contour: Floats | None = None  # the pitch as sung, at CONTOUR_RATE from the first onset
    has_pitch: bool = True
    has_intervals: bool = True  # False when only up and down are known
    has_rhythm: bool = True


@dataclass(frozen=True)
class Query:
    melodies: tuple[Melody, ...] = ()
    notes: Notes = field(default_factory=make_notes)
    is_recording: bool = False
    is_one_voice: bool = False
    weights: Weights = field(default_factory=Weights)
    strict: bool = False
    top: int = 10  # matchers keep at least this many tracks in the running


@dataclass(frozen=True)
class Shelf:
    """A batch of tracks with the arrays that the matchers built for them."""

    arrays: Arrays
    ids: NDArray[np.str_]
    wanted: NDArray[np.bool_]  # False for tracks that are gone or filtered out


@dataclass(frozen=True)
class Step:
    """Notes of the query beside the notes of the track that they stand for, as (second, pitch)."""

    operation: str
    query: list[tuple[float, float]]
    track: list[tuple[float, float]]


@dataclass(frozen=True)
class Match:
    track_id: str
    matcher: str
    kind: str  # "recording" or "piece"
    score: float
    confidence: float
    start: float
    end: float
    transposition: float | None  # None when the query has no pitches
    tempo_ratio: float | None  # None when the query has no rhythm
    evidence: Any = None  # whatever the matcher needs to explain it


class Matcher(Protocol):
    name: str
    index_name: str  # matchers with the same one share their arrays
    takes_melodies: bool  # or else the query's notes

    def index(self, tracks: list[Symbols]) -> Arrays: ...

    def shortlist(self, query: Query, shelves: list[Shelf]) -> Any: ...

    def score(self, query: Query, shortlist: Any) -> list[Match]: ...

    def explain(self, query: Query, match: Match) -> list[Step]: ...


def best_per_track(matches: list[Match]) -> list[Match]:
    """Matchers score on different scales, but their confidences are all probabilities."""
    best: dict[str, Match] = {}
    for match in sorted(matches, key=lambda match: (-match.confidence, -match.score)):
        best.setdefault(match.track_id, match)
    return list(best.values())


def starts_of(sizes: list[int]) -> NDArray[np.int64]:
    """Where each of several stretches starts when laid end to end, and where the last ends."""
    return np.cumsum([0, *sizes], dtype=np.int64)
