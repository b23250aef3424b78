"""A track as the Library returns it."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from songsearch._db import (
    Document,
    TrackDocument,
)

# A file name's undecodable bytes are stored as private-use characters.
STORED_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(128, 256)}
REAL_BYTES = {stored: real for real, stored in STORED_BYTES.items()}
INSTANT_SECONDS = 0.01  # the length that a point in time is given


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
    """A recording or a score in the catalogue. Times are in seconds."""

    id: str
    paths: list[str]  # of its files, reachable or not, the latest first; may be empty
    place: int | None  # from 1, in a file that holds several tunes
    type: str  # "audio" or "score"
    duration: float
    added: datetime
    metadata: dict[str, str]
    ranges: list[Range]
    # Listings leave these two out.
    strings: list[dict[str, str]] | None = None  # one a melodic line
    sections: list[Section] | None = None
    number: int | None = None  # an ABC tune's `X:` field, in a file that holds several
    # The fields of these names if it has them, and else as measured.
    tempo: float | str | None = None  # beats a minute, or words like "Allegro"
    key: str | None = None

    @classmethod
    def of(cls, document: TrackDocument) -> "Track":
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
            number=files[0].get("number") if files else None,
            tempo=_tempo(document),
            key=document["metadata"].get("key") or document.get("measured", {}).get("key"),
        )

    @property
    def path(self) -> str | None:
        """Where the file is now, or else where it was last."""
        if len(self.paths) > 1:
            return next(filter(os.path.exists, self.paths), self.paths[0])
        return self.paths[0] if self.paths else None

    @property
    def missing(self) -> bool:
        """Whether none of its files is there now."""
        return not any(map(os.path.exists, self.paths))

    @property
    def title(self) -> str | None:
        return self.metadata.get("title")

    @property
    def artist(self) -> str | None:
        return self.metadata.get("artist") or self.metadata.get("composer")

    def to_json(self) -> dict[str, Any]:
        fields: Document = {name: getattr(self, name) for name in ("id", "path", "title", "artist")}
        fields |= vars(self) | {"added": self.added.isoformat(), "missing": self.missing}
        fields |= {"ranges": list(map(vars, self.ranges))}
        if self.sections is None:
            del fields["strings"], fields["sections"]
            return fields
        return fields | {"sections": list(map(vars, self.sections))}

    def range_at(self, start: float, end: float) -> Range | None:
        return _most_of(self.ranges, start, end)

    def section_at(self, start: float, end: float) -> Section | None:
        return _most_of(self.sections or [], start, end)


def _tempo(document: TrackDocument) -> float | str | None:
    if (given := document["metadata"].get("tempo")) is None:
        return document.get("measured", {}).get("tempo")
    with suppress(ValueError):
        if math.isfinite(float(given)):
            return float(given)
    return given


def _ranges(document: TrackDocument) -> list[Range]:
    """Those that a person gave, or else a cue sheet's, or else the file's own chapters.

    One without an end runs to the next.
    """
    layers = document["ranges"]
    given = layers.get("given") or layers.get("cue") or layers.get("embedded")
    if not given:
        return []
    ends = [*(each["start"] for each in given[1:]), document["duration"]]
    return [
        Range(each["start"], each["end"] or end, each["title"], each["artist"])
        for each, end in zip(given, ends, strict=True)
    ]


def _most_of(parts: list[Part], start: float, end: float) -> Part | None:
    def shared(part: Part) -> float:
        return min(part.end, max(end, start + INSTANT_SECONDS)) - max(part.start, start)

    return max((part for part in parts if shared(part) > 0), key=shared, default=None)
