"""The tracks that an id, a file or a folder names."""

import os
import re
from pathlib import Path

from songsearch._db import (
    FileDocument,
    Store,
    TrackDocument,
)
from songsearch.catalogue.documents import (
    storable,
    stored_path,
)
from songsearch.catalogue.locations import former_files
from songsearch.errors import NotFoundError, SongsearchError

MIN_ID_DIGITS = 4  # that name a track


def lies_under(path: str, place: str) -> bool:
    return f"{path}{os.sep}".startswith(os.path.join(place, ""))


def tracks_under(store: Store, path: str | os.PathLike[str]) -> list[TrackDocument]:
    """The tracks of a file or folder, or if it has none now, those that were there before.

    A folder also stands for the tracks that were in it and have no path left.
    """
    place = stored_path(Path(path))

    def any_there(files: list[FileDocument]) -> bool:
        return any(lies_under(file["path"], place) for file in files)

    sighting = store.sighting(place)
    contents = sighting["contents"] if sighting else []
    in_file = filter(None, map(store.track_with_content, contents))
    if found := [track for track in in_file if any_there(track["files"])]:
        return found
    elsewhere = []
    for track in store.tracks():
        if any_there(track["files"] or former_files(track)):
            found.append(track)
        elif any_there(former_files(track)):
            elsewhere.append(track)
    return found or elsewhere


def find_tracks(store: Store, name: str | Path) -> list[TrackDocument]:
    """The track with an id or its first digits, or all those of a file or under a folder."""
    if track := store.track(storable(name)):
        return [track]
    text = storable(name)
    if re.fullmatch("[0-9a-f]{12}", text) and not os.path.exists(text):
        raise NotFoundError(f"no track has the id or path {text}")
    found = tracks_under(store, name) if text else []
    if not found and len(text) >= MIN_ID_DIGITS:
        found = [track for track in store.tracks() if track["id"].startswith(text)]
        if len(found) > 1:
            raise SongsearchError(f"{text} is the start of {len(found)} ids: give more of it")
    if not found:
        raise NotFoundError(f"no track has the id or path {text}")
    return found
