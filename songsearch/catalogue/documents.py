"""Track documents: their metadata layers, and changing one while others may be too."""

import os
import re
import secrets
import unicodedata
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath

from songsearch._db import (
    Store,
    TrackChanges,
    TrackDocument,
)
from songsearch._transcribe.io.lyrics import parse_lyrics
from songsearch.catalogue.locations import naming_file
from songsearch.catalogue.track import STORED_BYTES
from songsearch.errors import SongsearchError

MAX_FIELD_CHARACTERS = 20_000
BUILT_IN = ("id", "path", "added")  # facts about a track, which no tag can change
YEAR = re.compile(r"(?<![0-9])(1[0-9]{3}|20[0-9]{2})(?:[01][0-9][0-3][0-9])?(?![0-9])")


def now() -> datetime:
    """To the millisecond, which is all that MongoDB keeps."""
    time = datetime.now(UTC)
    return time.replace(microsecond=time.microsecond // 1000 * 1000)


def new_id() -> str:
    """Twelve random hexadecimal digits."""
    return secrets.token_hex(6)


def new_stamp() -> int:
    """A random name for a track's features, which fits a signed 64-bit integer."""
    return secrets.randbits(63)


def storable(text: str | Path) -> str:
    """File names need not be valid Unicode, but documents must be."""
    return str(text).translate(STORED_BYTES).encode(errors="replace").decode().replace("\0", "")


def stored_path(path: str | Path) -> str:
    """A path as documents hold it: absolute, with its links resolved."""
    return storable(os.path.realpath(path))


def folded(text: str) -> str:
    """For comparing as people do, whatever the letter case or Unicode form."""
    return unicodedata.normalize("NFKC", text).casefold().strip()


def field_name(text: str) -> str:
    """`Album Artist` is `album_artist`; no name can be a MongoDB operator or path."""
    return re.sub(r"\W+", "_", folded(text)).strip("_")


def clean_fields(fields: Mapping[str, object]) -> dict[str, str]:
    """Fields as they are stored: names normalised, values cut to the limit, none empty."""
    return {
        field_name(name): storable(str(value)).strip()[:MAX_FIELD_CHARACTERS]
        for name, value in fields.items()
        if field_name(name) and value is not None and str(value).strip()
    }


def edits_of(fields: Mapping[str, object]) -> dict[str, str | None]:
    """None marks a field that a person removed."""
    for name in fields:
        if field_name(name) in ("", *BUILT_IN):
            raise SongsearchError(f"{name!r} is not a field that can be edited")
    return dict.fromkeys(map(field_name, fields)) | clean_fields(fields)


def merged_metadata(track: TrackDocument) -> dict[str, str]:
    """A person's edits over their CSV, over the file's tags, over its name and its lyrics file."""
    merged: dict[str, str | None] = {}
    if file := naming_file(track):
        place = f" ({file['place']})" if file["place"] else ""
        merged["title"] = PureWindowsPath(file["path"]).stem + place
    if lyrics := track.get("lyrics_file"):
        text = "\n".join(line.text for line in parse_lyrics(lyrics["text"]))
        merged |= clean_fields({"lyrics": text})
    for layer in (track["tags"], track["imported"], track["edits"]):
        if year := YEAR.search(layer.get("date") or ""):
            merged["year"] = year[1]
        merged |= layer
    return {name: value for name, value in merged.items() if value is not None}


def change_track(
    store: Store,
    track_id: str,
    change: Callable[[TrackDocument], TrackChanges],
    features: bytes | None = None,
) -> TrackDocument | None:
    """Apply the fields that `change` returns, again if someone else got in first.

    `features` are stored if it returns a new stamp.
    None if the track is gone, or its new content turns out to be another track's.
    """
    while track := store.track(track_id):
        changed = track | change(track)
        changed["metadata"] = merged_metadata(changed)
        new_features = features if changed["stamp"] != track["stamp"] else None
        if changed == track or store.update_track(changed, new_features):
            return changed
        holder = store.track_with_content(changed["content_hash"])
        if holder and holder["id"] != track_id:
            break
    return None
