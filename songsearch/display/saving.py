"""Write a file whole or not at all, and never over another unasked."""

from collections.abc import Callable, Sequence
from pathlib import Path

from songsearch._transcribe.core.errors import InputError
from songsearch.atomic import atomic_write
from songsearch.errors import SongsearchError, as_user_error

SUFFIX_SPELLINGS = {"midi": "mid", "xml": "musicxml"}
PICTURES = ("png", "svg")


def format_of(suffix: str, formats: Sequence[str]) -> str:
    """The one of `formats` that a suffix names, with or without its dot and in any case."""
    name = suffix.lower().lstrip(".")
    name = SUFFIX_SPELLINGS.get(name, name)
    if name not in formats:
        raise SongsearchError(f"cannot write {suffix!r}: the formats are {', '.join(formats)}")
    return name


def check_output(path: Path, formats: Sequence[str], overwrite: bool) -> str:
    """The format to write at a path, if it may be written."""
    if path.exists() and not overwrite:
        raise SongsearchError(f"{path} exists: choose another name, or use --overwrite")
    return format_of(path.suffix, formats)


def save_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Call `write` on a temporary path that then replaces `path`. Raises SongsearchError."""
    with as_user_error(path):
        if path.parent.is_file():
            raise InputError(f"{path.parent} is a file, not a folder")
        with atomic_write(path) as partial:
            write(partial)
