"""Which tracks a name or a condition means."""

from collections.abc import Iterator, Set
from functools import lru_cache

from songsearch._db import (
    Store,
    TrackDocument,
)
from songsearch.catalogue.lookup import find_tracks
from songsearch.catalogue.track import Track
from songsearch.catalogue.where import Where

CACHED_CONDITIONS = 4


class Selections:
    """The tracks that meet recent conditions, remembered until any track changes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cached_ids = lru_cache(CACHED_CONDITIONS)(self._read_ids)

    def tracks(self, where: str | None, *, careful: bool = False) -> Iterator[Track]:
        """Oldest first. If `careful`, naming a field that no track has is an error."""
        return map(Track.of, self._documents(where, careful))

    def ids(self, where: str | None = None) -> Set[str] | None:
        """Oldest first; None stands for all."""
        if where is None:
            return None
        return self._cached_ids(where, (self._store.checksum(), self._store.revisions()))

    def find(self, name: str) -> list[Track]:
        """The track with an id or its start, or the tracks of a file or folder."""
        return list(map(Track.of, find_tracks(self._store, name)))

    def _documents(self, where: str | None, careful: bool = False) -> Iterator[TrackDocument]:
        tracks = self._store.tracks(brief=True)
        return tracks if where is None else Where(where).select(tracks, careful=careful)

    def _read_ids(self, where: str, cache_key: object) -> Set[str]:
        return dict.fromkeys(track["id"] for track in self._documents(where)).keys()
