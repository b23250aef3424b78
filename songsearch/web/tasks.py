"""What the background processes do. Arguments and results travel between processes."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from songsearch import AddReport, Library, compare
from songsearch.tools.transcription import Transcribed, transcribe

MEDIA_TYPES = {
    "mid": "audio/midi",
    "musicxml": "application/vnd.recordare.musicxml+xml",
    "json": "application/json",
    "csv": "text/csv",
}
MAX_PAGE_HEIGHT = 60_000  # Verovio's limit, in tenths of a millimetre


@dataclass(frozen=True)
class Compared:
    result: dict[str, Any]  # as `compare --json` prints it
    picture: bytes  # PNG


def add(location: str, cache: Path, paths: list[Path]) -> AddReport:
    with Library(location, cache=cache) as library:
        return library.add(paths, jobs=1)


def transcribed(path: Path, model: str) -> Transcribed:
    return transcribe(path, model=model).bare()


def compared(a: Path, b: Path) -> Compared:
    found = compare(a, b)
    with TemporaryDirectory(prefix="songsearch-") as folder:
        found.save_picture(picture := Path(folder, "comparison.png"))
        return Compared(found.to_json() | {"a": a.name, "b": b.name}, picture.read_bytes())


def exported(notes: Transcribed, suffix: str) -> bytes:
    with TemporaryDirectory(prefix="songsearch-") as folder:
        notes.save(path := Path(folder, f"notes.{suffix}"))
        return path.read_bytes()


def engraved(notes: Transcribed, width: int) -> bytes:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(
        {
            "pageWidth": width,
            "pageHeight": MAX_PAGE_HEIGHT,
            "adjustPageHeight": True,
            "svgViewBox": True,
            "header": "none",
            "footer": "none",
        }
    )
    toolkit.loadData(exported(notes, "musicxml").decode())
    return str(toolkit.renderToSVG(1)).encode()
