"""What the Library returns."""

import os
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from songsearch.catalogue.track import Range
from songsearch.display.saving import PICTURES, check_output, save_whole
from songsearch.errors import SongsearchError

CONFIDENT = 0.75  # the confidence from which a search counts as matched
PLAUSIBLE = 0.01  # and from which a result is worth a person's look


@dataclass(frozen=True)
class Place:
    start: float
    section: str | None
    range: Range | None


@dataclass(frozen=True)
class Hit:
    id: str
    path: str | None
    title: str | None
    artist: str | None
    kind: str
    score: float
    confidence: float
    start: float
    end: float
    section: str | None
    transposition: float | None
    tempo_ratio: float | None
    matcher: str
    section_name: str | None = None
    range: Range | None = None
    elsewhere: list[Place] = field(default_factory=list)  # where else in the track the query is
    alignment: list[dict[str, Any]] | None = None
    duration: float = 0.0  # of the track
    query_start: float | None = None  # the seconds of an audio or score query that matched
    query_end: float | None = None
    missing: bool = False  # none of its files is there now
    place: int | None = None  # from 1, in a file that holds several tunes
    number: int | None = None  # such a tune's `X:` field
    # What the query's words matched.
    line: str | None = None
    line_field: str | None = None  # "title", "lyrics" and so on
    line_start: float | None = None  # None if the line is not timed
    versions: list["Hit"] = field(default_factory=list)  # with `fold`: its work's other results


def pieces_in_query(hits: list[Hit]) -> list[Hit]:
    """For each part of the query its best confident hit, in the query's order."""
    spans: list[tuple[float, float, Hit]] = []
    for hit in hits:
        start, end = hit.query_start, hit.query_end
        if hit.confidence >= CONFIDENT and start is not None and end is not None:
            shared = sum(max(min(end, last) - max(start, first), 0) for first, last, _ in spans)
            if shared < (end - start) / 2:
                spans.append((start, end, hit))
    return [hit for *_, hit in sorted(spans, key=lambda span: span[0])]


def plausible(hits: list[Hit]) -> list[Hit]:
    """Those that a table shows."""
    return [hit for hit in hits if hit.confidence >= PLAUSIBLE]


@dataclass(frozen=True)
class SearchResult:
    query: str
    query_id: str | None  # None when the search was not logged
    mode: str
    matched: bool
    results: list[Hit]
    uncovered: int = 0  # tracks with a damaged analysis, or without the part that was needed
    milliseconds: dict[str, float] = field(default_factory=dict)
    heard: dict[str, list[Any]] | None = None  # with `explain`: the query's notes and pitch
    outdated: int = 0  # tracks that were searched by older features

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def save_picture(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Draw the first result's alignment, which a search with `explain` has, as PNG or SVG."""
        from songsearch.display.alignment import draw_alignment

        check_output(Path(path), PICTURES, overwrite)
        if not self.results or not any(step["track"] for step in self.results[0].alignment or ()):
            raise SongsearchError(f"{path}: there is no alignment to draw")
        best = self.results[0]
        title = f"{best.title or best.id} ({best.confidence:.0%})"
        save_whole(Path(path), partial(draw_alignment, best.alignment or [], title))


@dataclass(frozen=True)
class Occurrence:
    id: str | None  # None in a file that is not in the catalogue
    title: str | None
    start: float
    end: float
    transposition: float  # semitones above the prototype
    distance: float  # from the prototype, for each note; 0 is the same


@dataclass(frozen=True)
class Pattern:
    prototype: str  # as `search --notes` takes it
    tracks: int
    occurrences: list[Occurrence]


@dataclass(frozen=True)
class Played:
    """A stretch of a scanned recording. In an unknown one, all but the times are None."""

    start: float
    end: float
    id: str | None = None
    path: str | None = None
    title: str | None = None
    artist: str | None = None
    kind: str | None = None
    confidence: float | None = None
    track_start: float | None = None  # the second of the track at which the stretch starts
    range: Range | None = None
    transposition: float | None = None
    tempo_ratio: float | None = None


@dataclass(frozen=True)
class Version:
    id: str
    path: str | None
    title: str | None
    artist: str | None
    centrality: float  # the mean confidence with which the others of its work find it
    central: bool
    number: int | None = None  # an ABC tune's `X:` field, in a file that holds several


@dataclass(frozen=True)
class EvaluatedQuery:
    """One line of an evaluation's CSV, and how it was answered."""

    line: int
    query: str
    targets: str
    rank: int | None  # of the first right answer
    average_precision: float
    # The first result.
    id: str | None = None
    title: str | None = None
    confidence: float | None = None
    matcher: str | None = None
    milliseconds: float | None = None
    query_id: str | None = None  # if it was logged
    error: str | None = None


@dataclass(frozen=True)
class Evaluation:
    queries: int
    top: dict[int, float]  # the share of queries with a right answer in the first k
    mrr: float
    map: float
    mean_rank: float | None  # of the queries whose answer was ranked at all
    unranked: int
    confident: float  # the share of right first answers that were confident
    ranks: list[int | None]
    errors: list[str]
    rows: list[EvaluatedQuery]
