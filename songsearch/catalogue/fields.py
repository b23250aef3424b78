"""The fields that a condition may name beside a track's metadata."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath

from songsearch._db import TrackDocument
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.lyrics import parse_lyrics
from songsearch.catalogue.track import REAL_BYTES, Track

# As taggers name them: `lyrics`, `lyrics_eng`, `unsyncedlyrics` and the like.
LYRICS_FIELD = re.compile(r"(?:(?:un)?synced_?)?lyrics(?:_\w+)?")
MEASURED = ("tempo", "key")


def bitrate(path: str) -> int | None:
    """Of a file's sound, in kbit/s. None if the file is not there, or is no audio."""
    from songsearch._transcribe.io.containers import open_container, sound_track

    with suppress(UnreadableError, OSError), open_container(Path(path)) as container:
        bits = sound_track(container).codec_context.bit_rate or container.bit_rate
        return round(bits / 1000) if bits else None
    return None


def _path(track: TrackDocument) -> str:
    return track["files"][0]["path"].translate(REAL_BYTES) if track["files"] else ""


def _bitrate(track: TrackDocument) -> int | None:
    path = Track.of(track).path
    return bitrate(path) if path and track["type"] == "audio" else None


def sung_words(lyrics: str) -> str:
    """Without the times and the headers of LRC, which tags often hold."""
    return "\n".join(line.text for line in parse_lyrics(lyrics)) if "[" in lyrics else lyrics


def _lyrics(track: TrackDocument) -> str:
    fields = track["metadata"].items()
    return "\n".join(sung_words(text) for name, text in fields if LYRICS_FIELD.fullmatch(name))


# A fact that is None or empty is a field that the track lacks.
FACTS: dict[str, Callable[[TrackDocument], object]] = {
    "id": lambda track: track["id"],
    "path": _path,
    "file": lambda track: PureWindowsPath(_path(track)).name,
    "added": lambda track: track["added"].isoformat(),
    "duration": lambda track: track["duration"],
    "length": lambda track: track["duration"],
    "type": lambda track: track["type"],
    "place": lambda track: Track.of(track).place,
    "number": lambda track: Track.of(track).number,
    "missing": lambda track: "yes" if Track.of(track).missing else "no",
    "bitrate": _bitrate,
    "tempo": lambda track: track.get("measured", {}).get("tempo"),
    "key": lambda track: track.get("measured", {}).get("key"),
    "artist": lambda track: track["metadata"].get("composer"),  # as the tables show it
    "lyrics": _lyrics,
}
SOMETIMES_ABSENT = {*MEASURED, "artist", "lyrics"}  # facts that no track at all may have
FROM_THE_DISK = {"missing", "bitrate"}  # which change while the database does not


def nearest_field(name: str, known: Iterable[str]) -> str | None:
    """The known field that a mistyped name most likely means."""
    return next(iter(get_close_matches(name, {*known, *FACTS} - {name}, n=1)), None)


def unknown_field_message(name: str, known: Iterable[str]) -> str:
    message = f"no track has a field named {name}"
    if name in MEASURED:
        return f"{message}: `db reindex` measures it"
    nearest = None if name in FACTS else nearest_field(name, known)
    return f"{message}: did you mean {nearest}?" if nearest else message
