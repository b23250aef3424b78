"""The catalogue, and everything that can be done with it.

Audio and numerical libraries are imported where they are needed, so that a listing starts fast.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import platformdirs

from db import Document, open_store
from songsearch import query_log, removing, tracks
from songsearch.errors import SongsearchError, blaming
from songsearch.results import AddReport, Evaluation, Pattern, SearchResult, Track
from songsearch.where import Where

if TYPE_CHECKING:
    from songsearch.index import Index

PathLike = str | os.PathLike[str]


class Library:
    """`db` is a MongoDB URI or a file; without it, $SONGSEARCH_DB or the user's data folder.

    `cache` is the folder for the search index; without it, $SONGSEARCH_CACHE or the user's own.
    """

    def __init__(self, db: PathLike | None = None, *, cache: PathLike | None = None) -> None:
        if db is not None and not os.fspath(db).strip():
            raise SongsearchError("the database's name is empty")
        default = platformdirs.user_data_path("songsearch") / "catalogue.db"
        self._location = os.fspath(db or os.environ.get("SONGSEARCH_DB") or default)
        self._store = open_store(self._location)
        cache = cache or os.environ.get("SONGSEARCH_CACHE")
        self._cache = Path(cache or platformdirs.user_cache_path("songsearch"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def __len__(self) -> int:
        return self._store.checksum()[0]

    @property
    def name(self) -> str:
        """The database's path or address, without any password."""
        return self._store.name

    @cached_property
    def _index(self) -> "Index":
        from songsearch.index import Index

        return Index(self._store, self._cache)

    def add(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        metadata: PathLike | None = None,
        jobs: int | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> AddReport:
        """Add files and folders. A bad file goes into the report's `errors` and stops nothing."""
        from songsearch.adding import add_files

        named = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        csv = None if metadata is None else Path(metadata)
        self._index.refresh()
        damaged = frozenset(self._index.uncovered)
        report = add_files(self._store, self._location, named, csv, jobs, progress, damaged)
        self._index.refresh()
        return report

    def search(
        self,
        query: PathLike | None = None,
        *,
        notes: str | None = None,
        mode: str = "auto",
        top: int = 10,
        where: str | None = None,
        using: Sequence[str] | str | None = None,
        weights: str | None = None,
        strict: bool = False,
        explain: bool = False,
        log: bool = True,
        label: str | None = None,
    ) -> SearchResult:
        """Ask with an audio or score file, or with typed `notes`. `label` renames the query."""
        from songsearch import asking, searching

        options = {"top": top, "where": where, "using": using, "weights": weights, "strict": strict}
        store = self._store if log else None
        with query_log.entry(store, label or query or notes, mode, options) as entry:
            with blaming():
                matchers = searching.choose_matchers(mode, using)
                settings = searching.settings(top, weights, strict)
            with entry.stage("index"):
                only = None if where is None else {track.id for track in self.tracks(where)}
                self._index.refresh()
            with entry.stage("transcribe"):
                read = asking.read_query(query, notes, mode, matchers)
                asked = asking.in_phrases(replace(read, **settings))
                entry.note_strings(asking.strings(asked))

            matches = []
            for matcher in matchers:
                with entry.stage(matcher.name), blaming():
                    shelves = self._index.shelves(matcher.index_name, only)
                    matches += matcher.score(asked, matcher.shortlist(asked, shelves))
                if searching.is_settled(matches):
                    break

            with entry.stage("results"):
                hits = searching.hits(self._store, asked, matches, explain)
            return entry.finish(
                searching.mode_of(mode, asked, hits), hits, len(self._index.uncovered)
            )

    def patterns(
        self, *names: PathLike, where: str | None = None, length: int = 12, top: int = 10
    ) -> list[Pattern]:
        """Phrases that recur in one track, or that several share. A file need not be added."""
        from songsearch import recurring

        shelves, only = [], None if where is None else {track.id for track in self.tracks(where)}
        named: set[str] = set()
        for name in names:
            if os.path.isfile(name) and not tracks.tracks_under(self._store, name):
                shelves.append(recurring.file_shelf(Path(name)))
            else:
                named |= {track.id for track in self.find(name)}
        if names:
            only = named if only is None else named & only
        self._index.refresh()
        shelves += self._index.shelves("melody", only)
        return recurring.patterns(self._store, [s for s in shelves if s.wanted.any()], length, top)

    def evaluate(
        self,
        csv: PathLike,
        *,
        progress: Callable[[int, int], None] = lambda done, total: None,
        **options: Any,
    ) -> Evaluation:
        """Search for each row of a `query,targets` CSV, with `search`'s options and no logging."""
        from songsearch.evaluation import evaluate

        return evaluate(self, Path(csv), options, progress)

    def tracks(self, where: str | None = None) -> Iterator[Track]:
        """The catalogue, oldest first."""
        everything = map(Track.of, self._store.tracks())
        return everything if where is None else Where(where).select(everything)

    def find(self, name: PathLike) -> list[Track]:
        """The track with an id or its start, or the tracks of a file or folder, gone or not."""
        return [Track.of(track) for track in tracks.find_tracks(self._store, os.fspath(name))]

    def track(self, name: PathLike) -> Track:
        """One track, with its interval and duration strings."""
        found = self.find(name)
        if len(found) > 1:
            raise SongsearchError(
                f"{os.fspath(name)} holds {len(found)} tracks: name one by its id"
            )
        return _existing(self._store.track(found[0].id), name)

    def edit(self, name: PathLike, fields: Mapping[str, object]) -> Track:
        """Set fields for good, whatever the file's tags say later. An empty value removes one."""
        edits = tracks.edits_of(fields)
        track_id = self.track(name).id
        edited = tracks.change_track(self._store, track_id, lambda t: {"edits": t["edits"] | edits})
        return _existing(edited, name)

    def remove(
        self, *names: PathLike, where: str | None = None, pretend: bool = False
    ) -> list[Track]:
        """Take tracks out of the catalogue, by name, by condition or both. No file is touched."""
        return removing.remove(self._store, [os.fspath(name) for name in names], where, pretend)

    def log(self, since: datetime | None = None) -> Iterator[Document]:
        """Logged searches, newest first."""
        return self._store.queries(since and since.astimezone())

    def log_summary(self, since: datetime | None = None) -> Document:
        """Counts, the no-match rate, latency percentiles and the most-found tracks."""
        return query_log.summarise(self.log(since))

    def prune_log(self, before: datetime) -> int:
        """Delete searches logged before a time, and return how many."""
        return self._store.prune_queries(before.astimezone())


def _existing(track: Document | None, name: PathLike) -> Track:
    if track is None:
        raise SongsearchError(f"{os.fspath(name)} has just been removed")
    return Track.of(track)
