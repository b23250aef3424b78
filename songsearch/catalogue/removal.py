"""Take tracks out of the catalogue, and no more of them than was meant."""

import logging
from functools import partial

from songsearch._db import (
    FileDocument,
    Store,
    TrackChanges,
    TrackDocument,
)
from songsearch.catalogue.documents import change_track, stored_path
from songsearch.catalogue.locations import former_files, naming_file, offline_files, real_path
from songsearch.catalogue.lookup import lies_under
from songsearch.catalogue.selections import Selections
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError

logger = logging.getLogger("songsearch")


def remove(
    store: Store, selections: Selections, names: list[str], where: str | None, pretend: bool
) -> list[Track]:
    """Returns the tracks that went. Every name and the condition are checked first.

    A track that is named by a path only loses that path if it has another, reachable or not.
    """
    if not names and where is None:
        raise SongsearchError("name the tracks to remove, or give a condition")
    chosen: dict[str, Track] = {}
    places: dict[str, list[str]] = {}
    for name in names:
        place = stored_path(name)
        for track in selections.find(name):
            chosen[track.id] = track
            places.setdefault(track.id, []).append(place)
    if where is not None:
        fitting = selections.tracks(where, careful=True)
        chosen = {track.id: track for track in fitting if not names or track.id in chosen}

    removed = []
    for track in chosen.values():
        named = places.get(track.id, [])
        if others := _other_copies(store.track(track.id) if named else None, named):
            _say_it_stays(track, others)
            if not pretend:
                change_track(store, track.id, partial(_forget, places=named))
        else:
            removed.append(track)
            if not pretend:
                store.delete_track(track.id)
    return removed


def _outside(files: list[FileDocument], places: list[str]) -> list[FileDocument]:
    return [file for file in files if not any(lies_under(file["path"], p) for p in places)]


def _other_copies(track: TrackDocument | None, places: list[str]) -> list[FileDocument]:
    """None, unless every place is a path of the track: an id means the whole track."""
    if track is None:
        return []
    known = [*track["files"], *former_files(track)]
    if any(_outside(known, [place]) == known for place in places):
        return []
    return _outside([*track["files"], *offline_files(track)], places)


def _forget(track: TrackDocument, places: list[str]) -> TrackChanges:
    return {
        "files": _outside(track["files"], places),
        "former_files": _outside(former_files(track), places),
        "named_after": naming_file(track),
    }


def _say_it_stays(track: Track, others: list[FileDocument]) -> None:
    for file in others:
        if not file.get("offline") and real_path(file["path"]).is_file():
            logger.warning("%s stays, since it is also at %s", track.id, real_path(file["path"]))
            return
    logger.warning(
        "%s stays, since it is also at %s, which is not there now: give its id to remove it",
        track.id,
        real_path(others[0]["path"]),
    )
