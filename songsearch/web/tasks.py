"""What the background processes do. Arguments and results travel between processes."""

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


def add(location: str, cache: Path, paths: list[Path]) -> AddReport:
    with Library(location, cache=cache) as library:
        return library.add(paths, jobs=1)


def transcribed(path: Path, model: str) -> Transcribed:
    return transcribe(path, model=model).bare()


def compared(a: Path, b: Path) -> tuple[dict[str, Any], bytes]:
    found = compare(a, b)
    with TemporaryDirectory(prefix="songsearch-") as folder:
        found.save_picture(picture := Path(folder, "comparison.png"))
        return found.to_json() | {"a": a.name, "b": b.name}, picture.read_bytes()


def exported(notes: Transcribed, suffix: str) -> bytes:
    with TemporaryDirectory(prefix="songsearch-") as folder:
        notes.save(path := Path(folder, f"notes.{suffix}"))
        return path.read_bytes()


def engraved(notes: Transcribed, width: int) -> bytes:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(
        {"pageWidth": width, "pageHeight": 60_000, "adjustPageHeight": True, "svgViewBox": True}
        | {"header": "none", "footer": "none"}
    )
    toolkit.loadData(exported(notes, "musicxml").decode())
    return str(toolkit.renderToSVG(1)).encode()
