"""Where a database's index lies in the cache folder, and which files there are ours to delete.

A folder is named `DATABASE-KEY`. The key is a hash of all that builds an index, so other code or
other weights start a new folder, and the database's older ones are deleted.
"""

import hashlib
import re
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path

# The packages whose code and weights decide what the arrays hold.
BUILDERS = ("_symbolic_search", "_transcribe.core", "features", "index")
BUILDER_SUFFIXES = (".py", ".json", ".npz", ".onnx")
NAME_CHARACTERS = 16
RANDOM_NAME = f"[0-9a-f]{{{NAME_CHARACTERS}}}"
SEGMENT_FILE = re.compile(rf"{RANDOM_NAME}\.segment")
# Also what a killed process left half written.
INDEX_FILE = re.compile(
    rf"gone|{RANDOM_NAME}\.(segment|verified)|\.?{RANDOM_NAME}\.partial(\.segment)?"
)


def index_folder(cache_folder: Path, database: str, features_digest: str) -> Path:
    return cache_folder / f"{_hashed(database)}-{_hashed(builders_digest() + features_digest)}"


@cache
def builders_digest() -> str:
    hashed = hashlib.sha256()
    for package in BUILDERS:
        # Not through the links in our folder, which are plain files in a Windows checkout.
        folder = Path(import_module(f"songsearch.{package}").__path__[0])
        for file in sorted(folder.rglob("*")):
            if file.suffix in BUILDER_SUFFIXES and not file.name.startswith("."):
                hashed.update(file.read_bytes())
    return hashed.hexdigest()


def files_named(folder: Path, name: re.Pattern[str]) -> list[Path]:
    """Empty if the folder is missing or cannot be read."""
    with suppress(OSError):
        return sorted(file for file in folder.iterdir() if name.fullmatch(file.name))
    return []


def delete_index_files(folder: Path) -> None:
    for file in files_named(folder, INDEX_FILE):
        with suppress(OSError):
            file.unlink()


def delete_older_folders(current: Path, database: str) -> None:
    """Those of this database alone. A link, or a file that no index wrote, is left as it is."""
    of_first_release = _hashed(f"1 {database}")
    names = re.compile(f"{_hashed(database)}-{RANDOM_NAME}|{of_first_release}")
    for folder in files_named(current.parent, names):
        if folder != current and not folder.is_symlink():
            delete_index_files(folder)
            with suppress(OSError):
                folder.rmdir()


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:NAME_CHARACTERS]
