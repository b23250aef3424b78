"""Take tracks out of the catalogue, and no more of them than was meant."""

import logging
import os

from songsearch._db import Document, Store
from songsearch.catalogue.documents import change_track, lies_under, storable, stored_path
from songsearch.catalogue.selections import Selections
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError

logger = logging.getLogger("songsearch")


def remove(
    store: Store, selections: Selections, names: list[str], where: str | None, pretend: bool
) -> list[Track]:
    """Every name and the condition are checked before anything goes."""
    if not names and where is None:
        raise SongsearchError("name the tracks to remove, or give a condition")
    chosen: dict[str, Track] = {}
    places: dict[str, list[str]] = {}
    for name in names:
        for track in selections.find(name):
            chosen[track.id] = track
            places.setdefault(track.id, []).append(stored_path(name))
    if where is not None:
        fitting = selections.tracks(where, careful=True)
        chosen = {track.id: track for track in fitting if not names or track.id in chosen}

    removed = []
    for track in chosen.values():
        named = places.get(track.id, [])
        others = [
            path for path in track.paths if not any(lies_under(storable(path), p) for p in named)
        ]
        living = [path for path in others if path == track.paths[0] or os.path.exists(path)]
        if living and others != track.paths:
            logger.warning("%s stays, since it is also at %s", track.id, living[0])
            if not pretend:
                _keep_paths(store, track.id, list(map(storable, others)))
        else:
            removed.append(track)
            if not pretend:
                store.delete_track(track.id)
    return removed


def _keep_paths(store: Store, track_id: str, paths: list[str]) -> None:
    def change(track: Document) -> Document:
        return {"files": [file for file in track["files"] if file["path"] in paths]}

    change_track(store, track_id, change)
