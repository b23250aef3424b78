"""How a command opens the catalogue."""

import os

from songsearch.library import Library


def open_library(db: str | None, *, adds: bool = False, only: str | None = None) -> Library:
    """A database that the user names must exist, unless the command `adds` tracks to it.

    So a typing mistake is an error, while a new user's default catalogue is merely empty.
    """
    is_named = db is not None or bool(os.environ.get("SONGSEARCH_DB"))
    return Library(db, create=adds or not is_named, only=only)
