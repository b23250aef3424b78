"""What the Library returns."""

import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from songsearch._db import Document
from songsearch.errors import SongsearchError
from songsearch.saving import PICTURES, check_output, save_whole

Progress = Callable[[int, int], None]  # is told how many are done, and of how many
CONFIDENT = 0.75  # the confidence from which a search counts as matched
# A file name's undecodable bytes are stored as private-use characters.
STORED_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(128, 256)}
REAL_BYTES = {stored: real for real, stored in STORED_BYTES.items()}


@dataclass(frozen=True)
class Section:
    start: float
    end: float
    label: str  # A, B, A'
    name: str  # "second chorus", or "second B"
    preview: bool  # the one that stands best for the whole


@dataclass(frozen=True)
class Range:
    """A titled part of a long recording."""

    start: float
    end: float
    title: str
    artist: str | None


Part = TypeVar("Part", Section, Range)


@dataclass(frozen=True)
class Track:
    id: str
    paths: list[str]  # everywhere it was seen, the latest first
    place: int | None  # from 1, in a file that holds several tunes
    type: str  # "audio" or "score"
    duration: float
    added: datetime
    metadata: dict[str, str]
    ranges: list[Range]
    # Listings leave these two out.
    strings: list[dict[str, str]] | None = None  # one a melodic line
    sections: list[Section] | None = None

    @classmethod
    def of(cls, document: Document) -> "Track":
        files = document["files"]
        return cls(
            document["id"],
            [file["path"].translate(REAL_BYTES) for file in files],
            files[0]["place"] if files else None,
            document["type"],
            document["duration"],
            document["added"],
            document["metadata"],
            _ranges(document),
            document.get("strings"),
            [Section(**each) for each in document["sections"]] if "sections" in document else None,
        )

    @property
    def path(self) -> str | None:
        """Where the file is now, or else where it was last."""
        if len(self.paths) > 1:
            return next(filter(os.path.exists, self.paths), self.paths[0])
        return self.paths[0] if self.paths else None

    @property
    def title(self) -> str | None:
        return self.metadata.get("title")

    @property
    def artist(self) -> str | None:
        return self.metadata.get("artist") or self.metadata.get("composer")

    def to_json(self) -> dict[str, Any]:
        fields: Document = {name: getattr(self, name) for name in ("id", "path", "title", "artist")}
        fields |= vars(self) | {"added": self.added.isoformat()}
        fields |= {"ranges": list(map(vars, self.ranges))}
        if self.sections is None:
            del fields["strings"], fields["sections"]
            return fields
        return fields | {"sections": list(map(vars, self.sections))}

    def range_at(self, start: float, end: float) -> Range | None:
        return _most_of(self.ranges, start, end)

    def section_at(self, start: float, end: float) -> Section | None:
        return _most_of(self.sections or [], start, end)


def _ranges(document: Document) -> list[Range]:
    """Those that a person gave, or else a cue sheet's. One without an end runs to the next."""
    given = document["ranges"].get("given") or document["ranges"].get("cue")
    if not given:
        return []
    ends = [*(each["start"] for each in given[1:]), document["duration"]]
    return [
        Range(**each | {"end": each["end"] or end}) for each, end in zip(given, ends, strict=True)
    ]


def _most_of(parts: list[Part], start: float, end: float) -> Part | None:
    def shared(part: Part) -> float:
        return min(part.end, max(end, start + 0.01)) - max(part.start, start)

    return max((part for part in parts if shared(part) > 0), key=shared, default=None)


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

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def save_picture(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Draw the first result's alignment, which a search with `explain` has, as PNG or SVG."""
        from songsearch.alignment_picture import draw_alignment

        check_output(Path(path), PICTURES, overwrite)
        if not self.results or not any(step["track"] for step in self.results[0].alignment or ()):
            raise SongsearchError(f"{path}: there is no alignment to draw")
        save_whole(Path(path), partial(draw_alignment, self.results[0]))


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


@dataclass(frozen=True)
class Duplicate:
    """A new recording whose sound the catalogue had already, in another encoding."""

    id: str
    path: str | None
    same_as: str
    same_as_path: str | None


@dataclass(frozen=True)
class CheckReport:
    tracks: int
    problems: list[str]
    unfinished: int  # tracks that have fingerprints only, or an older analysis
    offline: int  # tracks whose file is not there now


@dataclass
class AddReport:
    """Counts are of tracks, but `ignored` counts files that are not music."""

    added: int = 0
    changed: int = 0
    moved: int = 0  # or copied: known content at a new path
    unchanged: int = 0
    ignored: int = 0
    errors: list[str] = field(default_factory=list)
    duplicates: list[Duplicate] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # of the added tracks

    def include(self, other: "AddReport") -> None:
        for name, value in vars(other).items():
            vars(self)[name] += value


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
