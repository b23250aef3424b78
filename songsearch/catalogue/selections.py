"""Which tracks a name or a condition means."""

import time
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

from songsearch._db import Store
from songsearch.catalogue.fields import FROM_THE_DISK
from songsearch.catalogue.lookup import find_tracks
from songsearch.catalogue.track import Track
from songsearch.catalogue.where import Where

CACHED_CONDITIONS = 4


class Selection(NamedTuple):
    ids: Set[str]  # oldest first
    unknown: list[str]  # a line for each field that no track has


class Selections:
    """The tracks that meet recent conditions, remembered until any track changes."""

    def __init__(self, store: Store, disk_seconds: float = 0) -> None:
        """A condition that looks at the files is remembered for at most `disk_seconds`."""
        self._store, self._disk_seconds = store, disk_seconds
        self._cached = lru_cache(CACHED_CONDITIONS)(self._read)

    def tracks(
        self, where: str | None, *, careful: bool = False, new: Set[str] = frozenset()
    ) -> Iterator[Track]:
        """Oldest first. If `careful`, a field that no track has is an error, unless it is `new`."""
        tracks = self._store.tracks(brief=True)
        if where is not None:
            tracks = Where(where).select(tracks, careful=careful, new=new)
        return map(Track.of, tracks)

    def ids(self, where: str | None = None) -> Set[str] | None:
        """Oldest first; None stands for all."""
        return None if where is None else self._selection(where).ids

    def unknown_fields(self, where: str) -> list[str]:
        """A line for each field of the condition that no track has."""
        return self._selection(where).unknown

    def find(self, name: str) -> list[Track]:
        """The track with an id or its start, or the tracks of a file or folder."""
        return list(map(Track.of, find_tracks(self._store, name)))

    def _selection(self, where: str) -> Selection:
        period = None
        if Where(where).fields & FROM_THE_DISK:
            if not self._disk_seconds:
                return self._read(where, cache_key=None)
            period = time.monotonic() // self._disk_seconds
        store = self._store  # whose count, if it is restricted, may change with the files too
        return self._cached(where, (store.checksum(), store.revisions(), store.count(), period))

    def _read(self, where: str, cache_key: object) -> Selection:
        condition = Where(where)
        tracks = condition.select(self._store.tracks(brief=True))
        return Selection(dict.fromkeys(track["id"] for track in tracks).keys(), condition.unknown)
