"""Which tracks a name or a condition means."""

from collections.abc import Iterator, Set
from functools import lru_cache

from songsearch._db import Document, Store
from songsearch.catalogue.documents import find_tracks
from songsearch.catalogue.track import Track
from songsearch.catalogue.where import Where
from songsearch.errors import NotFoundError

REMEMBERED = 4  # conditions


class Selections:
    """The tracks that meet recent conditions, remembered until any track changes.

    A condition never sees a track that `only` hides, or its errors would tell of that track.
    """

    def __init__(self, store: Store, only: str | None) -> None:
        self._store, self._select = store, lru_cache(REMEMBERED)(self._read)
        self._only = None if only is None else Where(only)

    def tracks(self, where: str | None, *, careful: bool = False) -> Iterator[Track]:
        """Oldest first."""
        return map(Track.of, self._documents(where, careful))

    def _documents(self, where: str | None, careful: bool = False) -> Iterator[Document]:
        tracks = self._store.tracks(brief=True)
        tracks = self._only.select(tracks) if self._only else tracks
        return tracks if where is None else Where(where).select(tracks, careful=careful)

    def ids(self, where: str | None = None) -> Set[str] | None:
        """Oldest first; None stands for all."""
        if where is None and not self._only:
            return None
        return self._select(where, (*self._store.checksum(), self._store.revisions()))

    def find(self, name: str) -> list[Track]:
        shown = self.ids()
        found = [t for t in find_tracks(self._store, name) if shown is None or t["id"] in shown]
        if not found:
            raise NotFoundError(f"no track has the id or path {name}")
        return list(map(Track.of, found))

    def _read(self, where: str | None, edition: tuple[int, ...]) -> Set[str]:
        return dict.fromkeys(track["id"] for track in self._documents(where)).keys()
