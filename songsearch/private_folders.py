"""Cache folders that no other user can have filled, also for a user who has no home."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

OWNER_ONLY = 0o700


def is_private(status: os.stat_result) -> bool:
    """Whether a file or folder is this user's, and nobody else may write to it."""
    if sys.platform == "win32":  # where all the folders that we use lie in the user's profile
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def private_folder(name: str) -> Path | None:
    """A writable folder of that name: in the user's cache, $SONGSEARCH_CACHE or the temporary one.

    None if none of them will do.
    """
    for parent in _parents():
        folder = parent / name
        with suppress(OSError):
            # Under sudo, the home may still be the other user's.
            if parent.is_absolute() and not _is_another_users(parent):
                parent.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
                folder.mkdir(OWNER_ONLY, exist_ok=True)
                if is_private(folder.lstat()) and os.access(folder, os.W_OK):
                    return folder
    return None


def _parents() -> Iterator[Path]:
    with suppress(RuntimeError):  # there is no home
        yield platformdirs.user_cache_path("songsearch")
    if chosen := os.environ.get("SONGSEARCH_CACHE"):
        yield Path(chosen).absolute()
    with suppress(OSError):
        user = "" if sys.platform == "win32" else os.geteuid()
        yield Path(tempfile.gettempdir(), f"songsearch-cache{user}")


def _is_another_users(path: Path) -> bool:
    """Of the path, or of the nearest folder above it that exists. Root's may hold anyone's."""
    if sys.platform == "win32":
        return False
    nearest = next(each for each in (path, *path.parents) if os.path.lexists(each))
    return nearest.lstat().st_uid not in (0, os.geteuid())
