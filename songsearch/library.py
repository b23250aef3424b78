"""The catalogue, and everything that can be done with it.

Audio and numerical libraries are imported where they are needed, so that a listing starts fast.
"""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO, Self, cast

from songsearch._db import (
    Document,
    Store,
    TooLargeError,
    TrackDocument,
    open_store,
)
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch.catalogue import documents, removal
from songsearch.catalogue.lookup import tracks_under
from songsearch.catalogue.restricted import RestrictedStore, refuse
from songsearch.catalogue.selections import Selections
from songsearch.catalogue.track import Track
from songsearch.catalogue.where import Where
from songsearch.default_places import default_cache, default_database
from songsearch.errors import SongsearchError
from songsearch.ingest.report import AddReport
from songsearch.ingest.workers import Workers
from songsearch.progress import Progress, no_progress
from songsearch.querylog import entries, summary
from songsearch.search.results import Evaluation, Hit, Pattern, Played, SearchResult, Version
from songsearch.upkeep.backup import copy
from songsearch.upkeep.check import check
from songsearch.upkeep.report import CheckReport

if TYPE_CHECKING:
    from songsearch._symbolic_search.segments import IndexSegment
    from songsearch.index.index import Index
    from songsearch.tools.transcription import Transcribed

PathLike = str | os.PathLike[str]
logger = logging.getLogger("songsearch")


class Library:
    """`db` is a MongoDB URI or a file; without it, $SONGSEARCH_DB or the user's data folder.

    `cache` is the folder for the search index; without it, $SONGSEARCH_CACHE or the user's own.
    Without `create`, a database that is not there is an error. With `only`, a condition, no
    other track can be found, listed or changed.
    """

    def __init__(
        self,
        db: PathLike | None = None,
        *,
        cache: PathLike | None = None,
        create: bool = True,
        only: str | None = None,
    ) -> None:
        if db is not None and not os.fspath(db).strip():
            raise SongsearchError("the database's name is empty")
        self._location = os.fspath(db or os.environ.get("SONGSEARCH_DB") or default_database())
        if only is not None:
            Where(only)  # a mistake in it is reported before anything is opened
        # Only the index, whose cache is shared, may read `_whole`. All else goes through `_store`.
        self._whole = open_store(self._location, create)
        self._store: Store = self._whole if only is None else RestrictedStore(self._whole, only)
        self._selections = Selections(self._store)
        cache = cache or os.environ.get("SONGSEARCH_CACHE")
        self._cache = Path(cache or default_cache())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def __len__(self) -> int:
        return self._store.count()

    @property
    def address(self) -> tuple[str, Path]:
        """The `db` and `cache` with which another process opens it. May hold a password."""
        return self._location, self._cache

    def ping(self) -> None:
        """Raises StoreError if the database does not answer."""
        self._store.track("")

    def warm_up(self) -> None:
        """Load the models, the matchers and the index now, and not at the first search."""
        from songsearch.demo import make_demo

        with TemporaryDirectory(prefix="songsearch-") as scratch:
            for query in make_demo(Path(scratch))[1].values():
                self.search(query, explain=True, log=False)

    @property
    def name(self) -> str:
        """The database's path or address, without any password."""
        return self._store.name

    @cached_property
    def _index(self) -> "Index":
        from songsearch.index.index import Index
        from songsearch.index.restricted import RestrictedIndex

        index = Index(self._whole, self._cache)
        if isinstance(self._store, RestrictedStore):
            return cast(Index, RestrictedIndex(index, self._store.ids))
        return index

    def add(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        metadata: PathLike | None = None,
        ranges: PathLike | None = None,
        fingerprints_only: bool = False,
        jobs: int | None = None,
        cluster: str | None = None,
        patience: float | None = None,
        progress: Progress = no_progress,
    ) -> AddReport:
        """Add files and folders. A bad file goes into the report's `errors` and stops nothing."""
        from songsearch.ingest.add import add

        workers = self._workers(jobs, cluster, patience)
        named = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        csv, range_file = (None if path is None else Path(path) for path in (metadata, ranges))
        return add(workers, self._index, named, csv, range_file, fingerprints_only, progress)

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
        most_seconds: float = MAX_HOURS * 3600,
    ) -> SearchResult:
        """Ask with an audio or score file, or with typed `notes`. `label` renames the query."""
        from songsearch._symbolic_search.cascade import run_cascade
        from songsearch.search import heard
        from songsearch.search.hits import to_hits
        from songsearch.search.query import open_query
        from songsearch.search.request import Request

        options = {"top": top, "where": where, "using": using, "weights": weights, "strict": strict}
        log_store = self._store if log else None
        with entries.entry(log_store, label or query or notes, mode, options) as entry:
            request = Request.of(mode, using, top, weights, strict)
            with entry.stage("index"):
                only = self._selections.ids(where)
                self._index.refresh()
            with entry.stage("transcribe"):
                asked = open_query(query, notes, request, most_seconds, label)

            outcome = run_cascade(
                request.matchers,
                asked,
                partial(self._index.segments, only=only),
                request.options,
                stop_at=request.stop_at,
                stopwatch=entry.stage,
            )

            needed_notes = request.needs_notes and not outcome.stopped_early
            with entry.stage("transcribe"):
                melodies = asked.melodies if needed_notes else ()
            with entry.stage("results"):
                hits = to_hits(self._store, outcome.answers[:top], explain)
            uncovered = sum(1 for track in self._index.uncovered if only is None or track in only)
            if needed_notes:
                uncovered += self._index.fingerprints_only(only)
            return entry.finish(
                heard.mode_taken(asked, melodies, hits) if mode == "auto" else mode,
                hits,
                strings=heard.strings(melodies),
                heard=heard.notes_and_pitch(melodies) if explain else None,
                uncovered=uncovered,
                outdated=self._index.outdated(only),
            )

    def scan(
        self, recording: PathLike | BinaryIO, *, mode: str = "auto", where: str | None = None
    ) -> Iterator[Played]:
        """What plays when, each stretch as soon as it is over. A stream need not be seekable."""
        from songsearch.search.scan import scan

        yield from scan(self._store, self._segments(where), recording, mode)

    def versions(
        self, where: str | None = None, *, progress: Progress = no_progress
    ) -> list[list[Version]]:
        """The works that have several versions, each with its most central one first."""
        from songsearch._symbolic_search.cover.matcher import CoverMatcher
        from songsearch.search.versions import works

        segments = self._segments(where)(CoverMatcher.index_name)
        if left_out := self._index.fingerprints_only(self._selections.ids(where)):
            logger.warning("%d tracks have fingerprints only: run `db reindex`", left_out)
        return works(self._store, segments, progress)

    def versions_of(self, name: PathLike, *, where: str | None = None, top: int = 10) -> list[Hit]:
        """The tracks that are most like another version of one in the catalogue."""
        from songsearch._symbolic_search.cover.matcher import CoverMatcher
        from songsearch.search.versions import versions_of

        track_id, only = self.track(name).id, self._selections.ids(where)
        self._index.refresh()
        if self._index.fingerprints_only({track_id}):
            raise SongsearchError(f"{os.fspath(name)} has fingerprints only: run `db reindex`")
        searched = None if only is None else only | {track_id}
        segments = self._index.segments(CoverMatcher.index_name, searched)
        return versions_of(self._store, segments, track_id, top)

    def _segments(self, where: str | None) -> "Callable[[str], list[IndexSegment]]":
        self._index.refresh()
        return partial(self._index.segments, only=self._selections.ids(where))

    def _workers(self, jobs: int | None, cluster: str | None, patience: float | None) -> Workers:
        if isinstance(self._store, RestrictedStore):  # workers open the whole database
            refuse()
        return Workers(self._store, self._location, jobs, cluster, patience)

    def patterns(
        self, *names: PathLike, where: str | None = None, length: int = 12, top: int = 10
    ) -> list[Pattern]:
        """Phrases that recur in one track, or that several share. A file need not be added."""
        from songsearch._symbolic_search.melody.matcher import MelodyMatcher
        from songsearch.search import patterns as recurring

        segments, only = [], self._selections.ids(where)
        named: set[str] = set()
        for name in names:
            if os.path.isfile(name) and not tracks_under(self._store, name):
                segments.append(recurring.file_segment(Path(name)))
            else:
                named |= {track.id for track in self.find(name)}
        if names:
            only = named if only is None else named & only
        self._index.refresh()
        segments += self._index.segments(MelodyMatcher.index_name, only)
        return recurring.patterns(self._store, [s for s in segments if s.mask.any()], length, top)

    def evaluate(
        self,
        csv: PathLike,
        *,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Evaluation:
        """From a CSV of `query,targets`, with `search`'s options, or of `file,work`."""
        from songsearch.search.evaluation import evaluate

        return evaluate(self, Path(csv), options, progress)

    def tracks(self, where: str | None = None) -> Iterator[Track]:
        """The catalogue, oldest first."""
        return self._selections.tracks(where)

    def page(self, skip: int, count: int, where: str | None = None) -> tuple[list[Track], int]:
        """Some of the tracks, and how many there are in all."""
        if (ids := self._selections.ids(where)) is None:
            listed = islice(self._store.tracks(skip, brief=True), count)
            return list(map(Track.of, listed)), len(self)
        documents = map(self._store.track, islice(ids, skip, skip + count))
        found = (replace(Track.of(d), strings=None, sections=None) for d in documents if d)
        return list(found), len(ids)

    def find(self, name: PathLike) -> list[Track]:
        """The track with an id or its start, or the tracks of a file or folder, gone or not."""
        return self._selections.find(os.fspath(name))

    def track(self, name: PathLike) -> Track:
        """One track, with its interval and duration strings."""
        found = self.find(name)
        if len(found) > 1:
            raise SongsearchError(
                f"{os.fspath(name)} holds {len(found)} tracks: name one by its id"
            )
        return _existing(self._store.track(found[0].id), name)

    def notes(self, name: PathLike) -> "Transcribed":
        """A track's stored notes and beats, which can be saved like a fresh transcription."""
        from songsearch.tools.transcription import stored_transcription

        return stored_transcription(self._store, self.track(name))

    def excerpt(self, name: PathLike, start: float = 0, seconds: float = 30) -> bytes:
        """Some of a track as WAV. A score is played by a small synthesiser."""
        from songsearch.catalogue.playback import recorded_excerpt

        if (track := self.track(name)).type == "score":
            return self.notes(track.id).played(start, seconds)
        return recorded_excerpt(self._store, track, min(start, track.duration), seconds)

    def edit(
        self, name: PathLike, fields: Mapping[str, object], *, ranges: PathLike | None = None
    ) -> Track:
        """Set fields for good, whatever the file's tags say later. An empty value removes one.

        `ranges` is a cue sheet or CSV of the track's titled parts; "" takes them away.
        """
        edits, track = documents.edits_of(fields), self.track(name)
        track_id = track.id
        try:
            if ranges is not None:
                from songsearch.catalogue.ranges import give_ranges

                give_ranges(self._store, track, Path(ranges) if os.fspath(ranges) else None)
            edited = documents.change_track(
                self._store, track_id, lambda t: {"edits": t["edits"] | edits}
            )
        except TooLargeError as error:  # which is no fault of the database
            raise SongsearchError(str(error)) from None
        return _existing(edited, name)

    def remove(
        self, *names: PathLike, where: str | None = None, pretend: bool = False
    ) -> list[Track]:
        """Take tracks out of the catalogue, by name, by condition or both. No file is touched."""
        named = [os.fspath(name) for name in names]
        return removal.remove(self._store, self._selections, named, where, pretend)

    def log(self, since: datetime | None = None) -> Iterator[Document]:
        """Logged searches, newest first."""
        return self._store.queries(since and since.astimezone())

    def log_summary(self, since: datetime | None = None) -> Document:
        """Counts, the no-match rate, latency percentiles and the most-found tracks."""
        return summary.summarise(self._store, since and since.astimezone())

    def unanswered(self, since: datetime | None = None) -> list[Document]:
        """Groups of similar hums that found nothing: what the catalogue lacks."""
        return summary.unanswered_groups(self.log(since))

    def feedback(self, query_id: str, track_id: str | None) -> None:
        """Note which result of a logged search was the right one, or that none was."""
        entries.give_feedback(self._store, query_id, track_id)

    def prune_log(self, before: datetime) -> int:
        """Delete searches logged before a time, and return how many."""
        return self._store.prune_queries(before.astimezone())

    def check(self, *, progress: Progress = no_progress) -> CheckReport:
        """Read the whole catalogue and its index, and say what is wrong with it."""
        return check(self._store, self._index, progress)

    def copy_to(self, db: PathLike, *, progress: Progress = no_progress) -> tuple[int, int]:
        """Copy everything into a new database. Returns how many tracks and logged searches."""
        with Library(db) as target:
            return copy(self._store, target._store, progress)

    def reindex(
        self,
        *,
        everything: bool = False,
        jobs: int | None = None,
        cluster: str | None = None,
        patience: float | None = None,
        progress: Progress = no_progress,
    ) -> AddReport:
        """Analyse again what is old, unfinished or damaged, and build the index anew."""
        from songsearch.upkeep.reindex import reindex

        return reindex(self._workers(jobs, cluster, patience), self._index, everything, progress)


def _existing(track: TrackDocument | None, name: PathLike) -> Track:
    if track is None:
        raise SongsearchError(f"{os.fspath(name)} has just been removed")
    return Track.of(track)
