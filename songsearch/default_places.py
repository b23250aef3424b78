"""Where the catalogue, its index and uploads lie when the user names no place."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from songsearch.errors import SongsearchError
from songsearch.private_folders import private_folder


def default_database() -> Path:
    return _data_folder("name the catalogue with --db or SONGSEARCH_DB") / "catalogue.db"


def default_uploads() -> Path:
    return _data_folder("name a folder for uploads with --uploads") / "uploads"


def _data_folder(advice: str) -> Path:
    with suppress(RuntimeError):  # there is no home
        if (folder := platformdirs.user_data_path("songsearch")).is_absolute():
            return folder
    raise SongsearchError(f"there is no home folder: {advice}")


def default_cache() -> Path:
    """If no folder can be written, a path under which nothing can: the index stays in memory."""
    with suppress(RuntimeError, OSError):
        if (folder := platformdirs.user_cache_path("songsearch")).is_absolute():
            nearest = next(each for each in (folder, *folder.parents) if each.exists())
            if os.access(nearest, os.W_OK):
                return folder
    return private_folder("index") or Path(os.devnull)
