"""What `db check` and `duplicates` found."""

from dataclasses import dataclass
from typing import Literal

from songsearch.ingest.report import Missing

DuplicateKind = Literal[
    "fullest",  # the longest, at the highest bitrate
    "copy",  # the very content of the file before it, whatever its tags
    "encoding",  # the whole of the same sound
    "edit",  # a part of it
    "tune",  # a book that has the tune among others
]


@dataclass(frozen=True)
class CheckReport:
    tracks: int
    problems: list[str]
    unfinished: int  # tracks that have fingerprints only, or older features
    offline: int  # tracks whose file is not there now
    outdated: int  # those of the unfinished tracks that have older features
    missing: list[Missing]  # the tracks that `offline` counts


@dataclass(frozen=True)
class DuplicateFile:
    """One of the files that hold the same recording, or the same score."""

    id: str
    kind: DuplicateKind
    title: str | None
    artist: str | None
    duration: float
    bitrate: int | None  # kbit/s; None for a score
    path: str
