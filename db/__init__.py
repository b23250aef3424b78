"""Documents in, documents out: one Store protocol, with SQLite and MongoDB behind it."""

import os
import re
from pathlib import Path

from songsearch._db.documents import (
    AnalysisDocument,
    Document,
    FileDocument,
    FileState,
    Inodes,
    LyricsFileDocument,
    Matching,
    MeasuredDocument,
    RangeDocument,
    SectionDocument,
    SightingDocument,
    TrackChanges,
    TrackDocument,
)
from songsearch._db.store import Store, StoreError, TooLargeError, UnreachableError

__all__ = [
    "AnalysisDocument",
    "Document",
    "FileDocument",
    "FileState",
    "Inodes",
    "LyricsFileDocument",
    "Matching",
    "MeasuredDocument",
    "RangeDocument",
    "SectionDocument",
    "SightingDocument",
    "Store",
    "StoreError",
    "TooLargeError",
    "TrackChanges",
    "TrackDocument",
    "UnreachableError",
    "open_store",
]


def open_store(location: str, create: bool = True) -> Store:
    """Open a MongoDB URI or an SQLite file; a new catalogue is made only with `create`."""
    if location.startswith(("mongodb://", "mongodb+srv://")):
        from songsearch._db.mongo import MongoStore

        return MongoStore(location, create)
    if re.match(
        r"\s*([\w+]{2,}:/|mongo[\w+]*:|[^/\\]{2,}:[^/\\]*@|[\w.-]{2,}:[0-9]+(/|$))",
        location,
        re.IGNORECASE,
    ):
        raise StoreError("the database must be a mongodb:// or mongodb+srv:// URI, or a file path")
    from songsearch._db.sqlite import SqliteStore

    return SqliteStore(Path(os.path.expanduser(location)), create)
