"""What the Library returns."""

import os
from dataclasses import asdict, dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from db import Document
from songsearch.errors import SongsearchError
from songsearch.saving import PICTURES, check_output, save_whole

CONFIDENT = 0.75  # the confidence from which a search counts as matched
# A file name's undecodable bytes are stored as private-use characters.
STORED_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(128, 256)}
REAL_BYTES = {stored: real for real, stored in STORED_BYTES.items()}


@dataclass(frozen=True)
class Track:
    id: str
    paths: list[str]  # everywhere it was seen, the latest first
    place: int | None  # from 1, in a file that holds several tunes
    type: str  # "audio" or "score"
    duration: float
    added: datetime
    metadata: dict[str, str]
    strings: list[dict[str, str]] | None = None  # one a melodic line; left out of listings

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
            document.get("strings"),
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
        fields = {"id": self.id, "path": self.path, "title": self.title, "artist": self.artist}
        fields |= vars(self) | {"added": self.added.isoformat()}
        return {
            key: value for key, value in fields.items() if key != "strings" or value is not None
        }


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
    alignment: list[dict[str, Any]] | None = None


@dataclass(frozen=True)
class SearchResult:
    query: str
    query_id: str | None  # None when the search was not logged
    mode: str
    matched: bool
    results: list[Hit]
    uncovered: int = 0  # tracks whose stored analysis could not be read
    milliseconds: dict[str, float] = field(default_factory=dict)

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


@dataclass
class AddReport:
    """Counts are of tracks, but `ignored` counts files that are not music."""

    added: int = 0
    changed: int = 0
    moved: int = 0  # or copied: known content at a new path
    unchanged: int = 0
    ignored: int = 0
    errors: list[str] = field(default_factory=list)

    def include(self, other: "AddReport") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)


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
