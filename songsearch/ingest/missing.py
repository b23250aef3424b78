"""The tracks whose files have gone from the folders that are being added."""

import os
from pathlib import Path

from songsearch._db import Store
from songsearch.catalogue.documents import stored_path
from songsearch.catalogue.locations import real_path
from songsearch.catalogue.track import Track
from songsearch.ingest.report import Missing


def missing_under(store: Store, paths: list[Path]) -> list[Missing]:
    """Those that have a path there, and no file at any of their paths."""
    places = {stored_path(path) for path in paths if not path.is_file()}
    missing = []
    for document in store.tracks(brief=True) if places else ():
        stored = (file["path"] for file in document["files"])
        path = next((p for p in stored if _is_under(p, places)), None)
        if path and (track := Track.of(document)).missing:
            missing.append(Missing(track.id, track.title, str(real_path(path))))
    return missing


def _is_under(path: str, places: set[str]) -> bool:
    """By its parents, since a shell's `*` may name thousands of places."""
    while path not in places:
        if (parent := os.path.dirname(path)) == path:
            return False
        path = parent
    return True
