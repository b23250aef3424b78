"""Set the fields of tracks."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from songsearch._db import Store, TooLargeError, TrackChanges, TrackDocument
from songsearch.catalogue.documents import change_track, edits_of, merged_metadata
from songsearch.catalogue.selections import Selections
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError

Edits = dict[str, str | None]


@dataclass(frozen=True)
class Edit:
    """The fields of one track that change. None stands for a field that is not there."""

    id: str
    title: str | None  # before
    before: Edits
    after: Edits


def edit_track(
    store: Store, track: Track, edits: Edits, ranges: str | os.PathLike[str] | None = None
) -> TrackDocument | None:
    """None if the track has just been removed."""

    def edited(document: TrackDocument) -> TrackChanges:
        return {"edits": document["edits"] | edits}

    try:
        if ranges is not None:
            from songsearch.catalogue.ranges import give_ranges

            give_ranges(store, track, Path(ranges) if os.fspath(ranges) else None)
        return change_track(store, track.id, edited)
    except TooLargeError as error:  # which is no fault of the database
        raise SongsearchError(str(error)) from None


def edit_tracks(
    store: Store,
    selections: Selections,
    names: list[str],
    where: str | None,
    fields: Mapping[str, object],
    pretend: bool,
) -> list[Edit]:
    """Returns what changed. Every name, field and the condition are checked first."""
    if not names and where is None:
        raise SongsearchError("name the tracks to edit, or give a condition")
    edits = edits_of(fields)
    chosen = {track.id: track for name in names for track in selections.find(name)}
    if where is not None:
        fitting = selections.tracks(where, careful=True, new=edits.keys())
        chosen = {track.id: track for track in fitting if not names or track.id in chosen}

    changed = []
    for track in chosen.values():
        document = store.track(track.id) if pretend else edit_track(store, track, edits)
        if not document:
            continue
        old = track.metadata
        new = merged_metadata(document | {"edits": document["edits"] | edits})
        if differing := sorted(name for name in old | new if old.get(name) != new.get(name)):
            before, after = ({name: each.get(name) for name in differing} for each in (old, new))
            changed.append(Edit(track.id, track.title, before, after))
    return changed
