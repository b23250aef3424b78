"""What the background processes do. Arguments and results travel between processes."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from songsearch import AddReport, Library, compare
from songsearch.tools.overrides import Overrides
from songsearch.tools.transcription import Transcribed, transcribe_with

MEDIA_TYPES = {
    "mid": "audio/midi",
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "pdf": "application/pdf",
    "abc": "text/vnd.abc; charset=utf-8",
    "json": "application/json",
    "csv": "text/csv",
}


@dataclass(frozen=True)
class Compared:
    result: dict[str, Any]  # as `compare --json` prints it
    picture: bytes  # PNG


def add(location: str, cache: Path, paths: list[Path]) -> AddReport:
    with Library(location, cache=cache) as library:
        return library.add(paths, jobs=1)


def transcribed(path: Path, model: str, overrides: Overrides) -> Transcribed:
    return transcribe_with(path, model, overrides).bare()


def compared(a: Path, b: Path) -> Compared:
    found = compare(a, b)
    with TemporaryDirectory(prefix="songsearch-") as folder:
        found.save_picture(picture := Path(folder, "comparison.png"))
        return Compared(found.to_json() | {"a": a.name, "b": b.name}, picture.read_bytes())


def exported(notes: Transcribed, suffix: str) -> bytes:
    with TemporaryDirectory(prefix="songsearch-") as folder:
        notes.save(path := Path(folder, f"notes.{suffix}"))
        return path.read_bytes()


def engraved(notes: Transcribed, start: float, end: float, width: int) -> bytes:
    return notes.engraved(start, end, width).encode()
