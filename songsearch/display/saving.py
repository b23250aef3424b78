"""Write a file whole or not at all, and never over another unasked."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from songsearch.errors import SongsearchError, as_user_error

SUFFIX_SPELLINGS = {"midi": "mid", "xml": "musicxml"}
PICTURES = ("png", "svg")


def format_of(suffix: str, formats: Sequence[str]) -> str:
    name = suffix.lower().lstrip(".")
    if (name := SUFFIX_SPELLINGS.get(name, name)) not in formats:
        raise SongsearchError(f"cannot write {suffix!r}: the formats are {', '.join(formats)}")
    return name


def check_output(path: Path, formats: Sequence[str], overwrite: bool) -> str:
    """The format to write at a path, if it may be written."""
    if path.exists() and not overwrite:
        raise SongsearchError(f"{path} exists: choose another name, or use --overwrite")
    return format_of(path.suffix, formats)


def save_whole(path: Path, write: Callable[[Path], object]) -> None:
    partial = path.with_name(f".{secrets.token_hex(4)}.partial{path.suffix.lower()}")
    with as_user_error(path):
        if path.parent.is_file():
            raise ValueError(f"{path.parent} is a file, not a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            write(partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
