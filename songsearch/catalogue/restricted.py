"""A view of a Store that holds only the tracks which meet a condition: `Library(only=…)`."""

from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from typing import Any, NoReturn

from songsearch._db import (
    Document,
    Matching,
    SightingDocument,
    Store,
    TrackDocument,
)
from songsearch.catalogue.documents import storable
from songsearch.catalogue.selections import Selections
from songsearch.catalogue.where import Where
from songsearch.errors import SongsearchError

# These name no track. Features are fetched by a random stamp, which only their track tells.
PASSED_THROUGH = frozenset({"checksum", "close", "features", "name", "revisions"})
DISK_SECONDS = 30  # for which `missing` and `bitrate` are remembered; one search asks many times


def refuse(*arguments: object, **options: object) -> NoReturn:
    raise SongsearchError("this needs the whole catalogue, and the library is limited by `only`")


class RestrictedStore:
    """Hidden tracks cannot be read, counted or changed through it.

    Whatever it does not define is refused, so a new method of Store is safe by default.
    """

    def __init__(self, whole: Store, only: str) -> None:
        self._whole = whole
        self._only = only
        self._selections = Selections(whole, DISK_SECONDS)
        self._condition = Where(only)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._whole, name) if name in PASSED_THROUGH else refuse

    def ids(self) -> Set[str]:
        """The ids of the tracks that it shows."""
        with _discreetly():
            return self._selections.ids(self._only) or frozenset()

    def count(self) -> int:
        return len(self.ids())

    def track(self, track_id: str) -> TrackDocument | None:
        return self._if_shown(self._whole.track(track_id))

    def track_with_content(self, content_hash: str) -> TrackDocument | None:
        return self._if_shown(self._whole.track_with_content(content_hash))

    def tracks(self, skip: int = 0, *, brief: bool = False) -> Iterator[TrackDocument]:
        shown = self.ids()
        tracks = (track for track in self._whole.tracks(brief=brief) if track["id"] in shown)
        return islice(tracks, skip, None)

    def update_track(self, track: TrackDocument, *features: Any, **options: Any) -> bool:
        if not self.track(track["id"]):
            return False
        return self._whole.update_track(track, *features, **options)

    def delete_track(self, track_id: str) -> None:
        if self.track(track_id):
            self._whole.delete_track(track_id)

    def sighting(self, path: str) -> SightingDocument | None:
        sighting = self._whole.sighting(path)
        return sighting if sighting and self._shows_file(sighting) else None

    def sightings(self) -> Iterator[SightingDocument]:
        return filter(self._shows_file, self._whole.sightings())

    def log_queries(self, queries: Sequence[Document]) -> None:
        mark = {"only": storable(self._only)}
        self._whole.log_queries([query | {"options": query["options"] | mark} for query in queries])

    def query(self, query_id: str) -> Document | None:
        query = self._whole.query(query_id)
        return query if query and self._shows_query(query, self.ids()) else None

    def queries(
        self, since: datetime | None = None, matching: Matching | None = None
    ) -> Iterator[Document]:
        shown = self.ids()
        queries = self._whole.queries(since, matching)
        return (query for query in queries if self._shows_query(query, shown))

    def amend_query(self, query_id: str, fields: Document) -> None:
        if self.query(query_id):
            self._whole.amend_query(query_id, fields)

    def damage(self) -> list[str]:
        if self._whole.damage():  # its lines may name hidden tracks
            return ["the database is damaged: check the whole catalogue"]
        return []

    def _if_shown(self, track: TrackDocument | None) -> TrackDocument | None:
        with _discreetly():
            is_shown = track and self._condition.accepts(self._condition.fields_of(track))
        return track if is_shown else None

    def _shows_file(self, sighting: SightingDocument) -> bool:
        contents = sighting["contents"]
        return bool(contents) and all(map(self.track_with_content, contents))

    def _shows_query(self, query: Document, shown: Set[str]) -> bool:
        """Any other search may have been made with a hidden track's file or melody."""
        is_own = query["options"].get("only") == storable(self._only)
        return is_own and all(result["id"] in shown for result in query["results"])


@contextmanager
def _discreetly() -> Iterator[None]:
    """A condition's error quotes the field that it could not compare, which may be hidden."""
    try:
        yield
    except SongsearchError:
        raise SongsearchError(
            "the condition that limits this library is ambiguous for some track:"
            " give it to `songsearch list --where` to see why"
        ) from None
