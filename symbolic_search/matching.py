"""The one shape that every kind of search has: index, shortlist, score, explain."""

from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from songsearch._symbolic_search.melody.weights import Weights
from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.landmarks import Landmarks, no_landmarks
from songsearch._transcribe.core.notes import Floats, Notes, make_notes

SAME_PLACE = 1.0  # seconds
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class TrackFeatures:
    """A track as the matchers see it."""

    notes: Notes
    lines: list[Floats]  # see symbolic_search.lines
    is_recording: bool
    landmarks: Landmarks = field(default_factory=no_landmarks)
    chroma: Floats = field(default_factory=no_chroma)


@dataclass(frozen=True)
class Sound:
    """Up to 16 seconds of a query, as transcribe.landmarks pictures them."""

    spectrogram: Floats
    start: float = 0.0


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
    sounds: tuple[Sound, ...] = ()
    chroma: Floats = field(default_factory=no_chroma)
    duration: float = 0.0
    is_recording: bool = False
    is_one_voice: bool = False
    weights: Weights = field(default_factory=Weights)
    strict: bool = False
    thorough: bool = True  # False where a faint match is not worth looking for
    top: int = 10  # matchers keep at least this many tracks in the running


@dataclass(frozen=True)
class IndexSegment:
    """A batch of tracks with the arrays that the matchers built for them."""

    arrays: Arrays
    ids: NDArray[np.str_]
    mask: NDArray[np.bool_]  # False for tracks that are gone or filtered out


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
    elsewhere: tuple[float, ...] = ()  # other starts in the track; may repeat `start`


class Matcher(Protocol):
    name: str
    index_name: str  # matchers with the same one share their arrays
    takes: str  # the field of a query that it reads

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        """With "indexed": whether it has anything of each track."""

    def shortlist(self, query: Query, segments: list[IndexSegment]) -> Any: ...

    def score(self, query: Query, shortlist: Any) -> list[Match]: ...

    def explain(self, query: Query, match: Match) -> list[Step]: ...


def segment_of(matcher: Matcher, tracks: dict[str, TrackFeatures]) -> IndexSegment:
    """For tracks that are in no index."""
    arrays = matcher.index(list(tracks.values()))
    return IndexSegment(arrays, np.array(list(tracks)), arrays["indexed"])


def fused(matches: list[Match]) -> list[Match]:
    """The best match of each track, best first.

    Matchers score on different scales, but their confidences are all probabilities. Where the
    sound and the notes point to one second of one track, only both could be wrong.
    """
    best: dict[str, Match] = {}
    for match in sorted(matches, key=_rank):
        first = best.setdefault(match.track_id, match)
        if first.kind != match.kind and abs(first.start - match.start) < SAME_PLACE:
            sound = first if first.kind == "recording" else match
            both = 1 - (1 - first.confidence) * (1 - match.confidence)
            kept = sound if sound.confidence >= 0.5 else first
            best[match.track_id] = replace(kept, confidence=both)
    return sorted(best.values(), key=_rank)


def _rank(match: Match) -> tuple[float, float]:
    return -match.confidence, -match.score


def starts_of(sizes: list[int]) -> NDArray[np.int64]:
    """Where each of several stretches starts when laid end to end, and where the last ends."""
    return np.cumsum([0, *sizes], dtype=np.int64)
