"""Find the files under some paths that may be music."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from songsearch._db import (
    FileState,
    SightingDocument,
)
from songsearch.catalogue.locations import real_path

# Not .xml, .gp or .gpx, which other kinds of file have too.
MUSIC_SUFFIXES = {
    ".wav", ".flac", ".mp3", ".m4a", ".aac", ".opus", ".ogg", ".oga", ".aif", ".aiff", ".au",
    ".wma", ".mid", ".midi", ".kar", ".musicxml", ".mxl", ".abc", ".krn", ".mei", ".gp3",
    ".gp4", ".gp5",
}  # fmt: skip
SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"}


@dataclass(frozen=True)
class FileJob:
    """One file for a worker."""

    path: Path
    expected: bool  # named by the user or by its suffix as music, so failing is an error
    metadata: dict[str, str] = field(default_factory=dict)
    links_only: bool = False  # note where known content is, and analyse nothing
    to_analyse: frozenset[str] = frozenset()  # the ids of tracks to analyse again
    fingerprints_only: bool = False
    stray_tunes: dict[str, list[str]] = field(default_factory=dict)  # track ids, by tune hash
    counted: frozenset[str] = frozenset()  # the ids of tracks already reported at this path


def file_state(path: Path) -> FileState:
    status = path.stat()
    return {"size": status.st_size, "modified_ns": status.st_mtime_ns}


def is_as_seen(sighting: SightingDocument | None) -> bool:
    """Whether the file is there, with the size and time that it had."""
    if sighting is None:
        return False
    try:
        return file_state(real_path(sighting["path"])).items() <= sighting.items()
    except OSError:
        return False


def find_files(paths: Iterable[Path], errors: list[str]) -> Iterator[FileJob]:
    """Each file once, in order of name. Links are followed, but not round a loop."""
    seen: set[str] = set()

    def is_new(path: str | Path) -> bool:
        known = (real := os.path.realpath(path)) in seen
        seen.add(real)
        return not known

    def complain(error: OSError) -> None:
        errors.append(f"{error.filename}: {error.strerror}")

    for path in filter(is_new, paths):
        if not path.is_dir():
            yield FileJob(path, expected=True)
            continue
        for folder, folders, names in os.walk(path, onerror=complain, followlinks=True):
            folders[:] = [
                name
                for name in sorted(folders)
                if name[0] != "." and name not in SYSTEM_FOLDERS and is_new(Path(folder, name))
            ]
            # By stem, so that "a.mp3" comes before "a copy.mp3" and gives the track its title.
            names.sort(key=os.path.splitext)
            for file in (Path(folder, name) for name in names if not name.startswith("._")):
                if os.path.isfile(file) and is_new(file):
                    yield FileJob(file, expected=file.suffix.lower() in MUSIC_SUFFIXES)
