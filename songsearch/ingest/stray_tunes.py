"""Tracks of ABC tunes that have lost their book, and turn up under another header.

A tune's content includes what it takes from its book's header, but its tune hash does not. The
store has no index of tune hashes, so `add` looks through the tracks once, for all its files.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from songsearch._db import FileDocument, FileState, Store, TrackDocument
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.io.sources import Piece, list_pieces, score_format
from songsearch.catalogue.documents import stored_path
from songsearch.catalogue.files import FileJob, is_as_seen
from songsearch.catalogue.locations import file_at, former_files, inodes
from songsearch.ingest.copies import Copies, moved_from


@dataclass(frozen=True)
class Stray:
    track: TrackDocument
    origin: str | None  # the stored path that it comes from


def with_stray_tunes(store: Store, jobs: list[FileJob]) -> list[FileJob]:
    """The jobs, each with the tracks that may be its tunes. Workers check for other copies."""
    if not any(_is_abc(job.path) for job in jobs) or not (strays := _stray_ids(store)):
        return jobs
    return [replace(job, stray_tunes=_strays_in(job.path, strays)) for job in jobs]


class Strays:
    """Finds the stray tracks of one file's tunes."""

    def __init__(self, store: Store, job: FileJob, state: FileState) -> None:
        self._store, self._ids, self._state = store, job.stray_tunes, state
        self._path = stored_path(job.path)
        self._inodes = inodes(self._path)
        self._copies = Copies(store, any_header=True)

    def track_of(self, piece: Piece) -> Stray | None:
        """One with the tune's own text and no other copy; by preference one from this very file."""
        found = []
        for track in filter(None, map(self._store.track, self._ids.get(piece.tune_hash or "", []))):
            if _tune_hash(track) != piece.tune_hash or file_at(track, self._path):
                continue
            renamed = moved_from(self._store, track, self._inodes, self._state)
            if self._copies.exist(track, besides=renamed):
                continue
            origin = renamed or _last_file(track)["path"]
            stray = Stray(track, None if origin == self._path else origin)
            if renamed or any(file["path"] == self._path for file in former_files(track)):
                return stray
            found.append(stray)
        return next(iter(found), None)


def _last_file(track: TrackDocument) -> FileDocument:
    nowhere: FileDocument = {"path": "", "place": None}
    return next(iter([*track["files"], *former_files(track)]), nowhere)


def _tune_hash(track: TrackDocument) -> str | None:
    """The latest that it was seen with."""
    return _last_file(track).get("tune_hash")


def _is_abc(path: Path) -> bool:
    with suppress(InputError, OSError):  # the worker reports it
        return score_format(path) == "abc"
    return False


def _stray_ids(store: Store) -> dict[str, list[str]]:
    """By tune hash, the tracks that are in no unchanged file."""
    is_unchanged = cache(lambda path: is_as_seen(store.sighting(path)))
    strays = defaultdict(list)
    for track in store.tracks():
        tune_hash = _tune_hash(track)
        if tune_hash and not any(is_unchanged(file["path"]) for file in track["files"]):
            strays[tune_hash].append(track["id"])
    return strays


def _strays_in(path: Path, strays: dict[str, list[str]]) -> dict[str, list[str]]:
    with suppress(InputError, OSError):
        pieces = list_pieces(path) if _is_abc(path) else []
        return {p.tune_hash: strays[p.tune_hash] for p in pieces if p.tune_hash in strays}
    return {}
