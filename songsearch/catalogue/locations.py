"""Where a track's files are, and where they were.

An entry of a track's `files` has a `path` and a `place`. Its `inode` tells a moved file from a
copy, and its `folder`, also an inode, tells a deleted file from one whose drive is away. Entries
may lack both. The functions that change files return fields for `change_track`.
"""

import os
from collections.abc import Collection
from pathlib import Path

from songsearch._db import (
    FileDocument,
    Inodes,
    TrackChanges,
    TrackDocument,
)
from songsearch.catalogue.track import REAL_BYTES

MAX_FORMER_FILES = 20


def real_path(stored: str) -> Path:
    return Path(stored.translate(REAL_BYTES))


def inodes(stored: str) -> Inodes:
    """The `inode` and `folder` of what is at a path now; None for what is not there."""
    path = real_path(stored)
    file, folder = _status(path), _status(path.parent)
    return {
        "inode": f"{file.st_dev}:{file.st_ino}" if file and file.st_ino else None,
        # Without the device, whose number may change each time that a drive is plugged in.
        "folder": str(folder.st_ino) if folder else None,
    }


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except OSError:
        return None


def is_in_reach(file: FileDocument) -> bool:
    """Whether the folder at the entry's path is surely the one in which the file was seen."""
    folder = inodes(file["path"])["folder"]
    if folder is None or folder != (file.get("folder") or folder):
        return False
    return not os.path.ismount(real_path(file["path"]).parent)  # all discs' roots look alike


def is_deleted(file: FileDocument) -> bool:
    """Whether the file is missing from a folder that is in reach."""
    path = real_path(file["path"])
    try:
        if path.exists() or not is_in_reach(file):
            return False
        with os.scandir(path.parent) as entries:
            return any(entries)  # an empty folder may be a mount point without its drive
    except OSError:
        return False


def file_at(track: TrackDocument, path: str) -> FileDocument | None:
    return next((file for file in track["files"] if file["path"] == path), None)


def former_files(track: TrackDocument) -> list[FileDocument]:
    """Latest first. One is `offline` if it may still exist, on a disc that another replaced."""
    return list(track.get("former_files", ()))


def offline_files(track: TrackDocument) -> list[FileDocument]:
    return [file for file in former_files(track) if file.get("offline")]


def naming_file(track: TrackDocument) -> FileDocument | None:
    """The `path` and `place` that give a title to a track that has no other."""
    file = track.get("named_after") or next(iter(track["files"]), None)
    return _name(file) if file else None


def _name(file: FileDocument) -> FileDocument:
    return {"path": file["path"], "place": file["place"]}


def with_file(
    track: TrackDocument, file: FileDocument, moved_from: str | None = None
) -> TrackChanges:
    """The track is at a path. A title from a file's name follows that file, and no copy."""
    path, named_after = file["path"], naming_file(track)
    if named_after is None or named_after["path"] in (path, moved_from):
        named_after = _name(file)
    if moved_from:
        track = track | without_files(track, [moved_from])
    if file_at(track, path):
        files = [file if other["path"] == path else other for other in track["files"]]
    else:
        files = [file, *track["files"]]
    former = [other for other in former_files(track) if other["path"] != path]
    return {"files": files, "former_files": former, "named_after": named_after}


def without_files(
    track: TrackDocument, paths: Collection[str], offline: bool = False
) -> TrackChanges:
    """The track is no longer at these paths. It keeps its title, and remembers them."""
    left = [file for file in [*track["files"], *former_files(track)] if file["path"] in paths]
    former = [file | {"offline": offline} for file in left]
    former += [file for file in former_files(track) if file["path"] not in paths]
    return {
        "files": [file for file in track["files"] if file["path"] not in paths],
        "former_files": former[:MAX_FORMER_FILES],
        "named_after": naming_file(track),
    }
