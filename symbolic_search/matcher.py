"""What every matcher does: index tracks, shortlist candidates, and rerank them into matches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures


@dataclass(frozen=True)
class Evidence:
    """How far a match stands above chance. The decision turns it into a probability."""

    model: str  # names the calibration that weighs it
    features: dict[str, float]
    searched: float  # how many tracks it is the best of; a long recording may count as several
    # If the sound itself was compared: what tells this very recording from another performance.
    sound_features: dict[str, float] | None = None


@dataclass(frozen=True)
class Step:
    """Notes of the query beside the notes of the track that they stand for, as (second, pitch)."""

    operation: str
    query: list[tuple[float, float]]
    track: list[tuple[float, float]]


@dataclass(frozen=True, kw_only=True)
class Match(ABC):
    """A place in a track that fits the query. Each matcher adds what it needs to explain it."""

    track_id: str
    matcher: str
    score: float  # on the matcher's own scale
    evidence: Evidence | None  # None for an exact occurrence, which leaves no doubt
    start: float  # seconds in the track
    end: float
    transposition: float | None  # the query's semitones above the track; None without pitches
    tempo_ratio: float | None  # over 1 when the query is faster; None without rhythm
    query_start: float | None = None  # seconds in the query; None if it has no time
    query_end: float | None = None

    @abstractmethod
    def alignment(self) -> list[Step]:
        """Why it matched."""

    def repeats(self) -> list[float]:
        """Other seconds at which the track has the same passage; may include `start`."""
        return []


C = TypeVar("C")
M = TypeVar("M", bound=Match, covariant=True)


class Matcher(ABC, Generic[C, M]):
    """`C` is its type of candidate, and `M` its type of match."""

    name: str
    index_name: str  # matchers with the same one share their arrays
    needs_notes = True  # False if a track with fingerprints only can be searched

    @abstractmethod
    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        """The arrays of a segment, with "indexed": whether they hold anything of each track."""

    @abstractmethod
    def accepts(self, query: Query, options: Options) -> bool:
        """Whether the query has a view that it can search with."""

    @abstractmethod
    def shortlist(self, query: Query, segments: list[IndexSegment], options: Options) -> list[C]:
        """The cheap stage, which looks at the whole catalogue."""

    @abstractmethod
    def rerank(self, query: Query, candidates: list[C], options: Options) -> Sequence[M]:
        """The exact stage. Best first."""

    def settles_scores(self, query: Query) -> bool:
        """Whether, once it is sure of a piece, no other matcher need search the scores."""
        return False

    def segment_of(self, tracks: dict[str, TrackFeatures]) -> IndexSegment:
        """An index of tracks that are in no database, by their ids."""
        arrays = self.index(list(tracks.values()))
        arrays["recordings"] = np.array([track.is_recording for track in tracks.values()])
        return IndexSegment(arrays, np.array(list(tracks)), arrays["indexed"])

    def search(self, query: Query, segments: list[IndexSegment], options: Options) -> Sequence[M]:
        candidates = self.shortlist(query, segments, options) if segments else []
        return self.rerank(query, candidates, options) if candidates else []
