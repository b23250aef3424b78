"""The catalogue, and everything that can be done with it.

Audio and numerical libraries are imported where they are needed, so that a listing starts fast.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO, Self, TypeVar, cast

from songsearch._db import (
    Document,
    Store,
    TrackDocument,
    open_store,
)
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch.catalogue import editing, removal
from songsearch.catalogue.documents import edits_of
from songsearch.catalogue.editing import Edit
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
from songsearch.querylog import entries
from songsearch.querylog.feedback import give_feedback, logged_search, note_truth
from songsearch.querylog.summary import log_filter, summarise
from songsearch.search.question import BASELINE, Question, matcher_names
from songsearch.search.results import Evaluation, Hit, Pattern, Played, SearchResult, Version
from songsearch.upkeep.backup import copy
from songsearch.upkeep.check import check
from songsearch.upkeep.report import CheckReport, DuplicateFile

if TYPE_CHECKING:
    from songsearch._symbolic_search.segments import IndexSegment
    from songsearch.index.index import Index
    from songsearch.index.words import WordIndex
    from songsearch.tools.transcription import Transcribed

PathLike = str | os.PathLike[str]
AnyIndex = TypeVar("AnyIndex", "Index", "WordIndex")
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
        self._word_index.refresh()

    @property
    def name(self) -> str:
        """The database's path or address, without any password."""
        return self._store.name

    @cached_property
    def _index(self) -> "Index":
        from songsearch.index.index import Index

        return self._restricted(Index(self._whole, self._cache))

    @cached_property
    def _word_index(self) -> "WordIndex":
        from songsearch.index.words import WordIndex

        return self._restricted(WordIndex(self._whole, self._cache))

    def _restricted(self, index: AnyIndex) -> AnyIndex:
        from songsearch.index.restricted import RestrictedIndex

        if isinstance(self._store, RestrictedStore):
            return cast(AnyIndex, RestrictedIndex(index, self._store.ids))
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
        from songsearch.ingest.add import AddOptions, add

        workers = self._workers(jobs, cluster, patience)
        options = AddOptions(_path(metadata), _path(ranges), fingerprints_only)
        return add(workers, self._index, _paths(paths), options, progress)

    def watch(
        self,
        paths: PathLike | Iterable[PathLike],
        *,
        stop: threading.Event | None = None,
        metadata: PathLike | None = None,
        ranges: PathLike | None = None,
        fingerprints_only: bool = False,
        jobs: int | None = None,
        cluster: str | None = None,
        patience: float | None = None,
        progress: Progress = no_progress,
    ) -> Iterator[AddReport]:
        """Add folders, and again whenever they change, until `stop` is set. Nothing is removed."""
        from songsearch.ingest.add import AddOptions, add
        from songsearch.ingest.watching import watch

        workers, named = self._workers(jobs, cluster, patience), _paths(paths)
        options = AddOptions(_path(metadata), _path(ranges), fingerprints_only)
        add_due = partial(add, workers, self._index, named, options, progress)
        return watch(named, add_due, stop or threading.Event())

    def search(
        self,
        query: PathLike | None = None,
        *,
        notes: str | None = None,
        text: str | None = None,
        mode: str = "auto",
        top: int = 10,
        where: str | None = None,
        using: Sequence[str] | str | None = None,
        weights: str | None = None,
        strict: bool = False,
        fold: bool = False,
        explain: bool = False,
        log: bool = True,
        label: str | None = None,
        run: str | None = None,
        most_seconds: float = MAX_HOURS * 3600,
    ) -> SearchResult:
        """Ask with an audio or score file or typed `notes`, with the words in `text`, or with both.

        `label` renames the file, and `run` names the experiment in the log. With `fold`, the
        versions of a work are one result.
        """
        from songsearch._symbolic_search.query import Options
        from songsearch.search.by_words import WordSearch, find_answers
        from songsearch.search.hits import to_hits

        question = Question(query, notes, text, label, most_seconds)
        options = {"top": top, "where": where, "using": using, "weights": weights, "strict": strict}
        options["fold"] = fold
        with entries.entry(self._store if log else None, question, mode, options, run) as entry:
            question.check(mode, matcher_names(using), top)
            words = music = None
            with entry.stage("index"):
                only = self._selections.ids(where)
            if text is not None:
                words = WordSearch(self._word_index, text, Options(top, strict=strict), entry.stage)
            if question.has_music:
                from songsearch.search.by_music import MusicSearch
                from songsearch.search.request import Request

                request = Request.of(mode, using, top, weights, strict)
                music = MusicSearch(self._index, question, request, entry.stage)

            find = partial(find_answers, words, music, only)
            if fold:
                from songsearch.search.folding import find_works, folded_hits

                found, works = find_works(find, self._index, top, entry.stage)
                with entry.stage("results"):
                    hits = folded_hits(self._store, works, found, explain)
            else:
                found = find(top)
                with entry.stage("results"):
                    hits = to_hits(self._store, found.answers[:top], explain, found.lines)
            return entry.finish(found, hits, explain)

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
        from songsearch.search.versions import works

        segments = self._segments(where)
        if left_out := self._index.fingerprints_only(self._selections.ids(where)):
            logger.warning("%d tracks have fingerprints only: run `db reindex`", left_out)
        return works(self._store, segments, progress)

    def versions_of(self, name: PathLike, *, where: str | None = None, top: int = 10) -> list[Hit]:
        """The tracks that are most like another version of one in the catalogue."""
        from songsearch.search.versions import versions_of

        track_id, only = self.track(name).id, self._selections.ids(where)
        self._index.refresh()
        if self._index.fingerprints_only({track_id}):
            raise SongsearchError(f"{os.fspath(name)} has fingerprints only: run `db reindex`")
        searched = None if only is None else only | {track_id}
        segments = partial(self._index.segments, only=searched)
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

    def duplicates(
        self, where: str | None = None, *, progress: Progress = no_progress
    ) -> list[list[DuplicateFile]]:
        """Groups of files: exact copies, other encodings and shorter edits, but not covers."""
        from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatcher
        from songsearch.upkeep.duplicates import duplicate_groups

        segments = self._segments(where)(FingerprintMatcher.index_name)
        only = self._selections.ids(where)
        tracks = (track for track in self.tracks() if only is None or track.id in only)
        return duplicate_groups(self._store, tracks, segments, progress)

    def evaluate(
        self,
        csv: PathLike,
        *,
        baseline: bool = False,
        log: bool = False,
        run: str | None = None,
        progress: Progress = no_progress,
        **options: Any,
    ) -> Evaluation:
        """From a CSV of `query,targets`, with `search`'s options, or of `file,work`.

        With `log` or a `run`, each search is logged with its right answers.
        """
        from songsearch.search.evaluation import evaluate

        if baseline:
            if options.get("using"):
                raise SongsearchError("the baseline takes no other matcher")
            options["using"] = BASELINE
        options |= {"log": log or run is not None, "run": run}
        return evaluate(self, Path(csv), options, progress, partial(note_truth, self._store))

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

    def unknown_fields(self, where: str) -> list[str]:
        """A line for each field of a condition that no track has, with the nearest known one."""
        return list(self._selections.unknown_fields(where))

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
        edits = edits_of(fields)
        return _existing(editing.edit_track(self._store, self.track(name), edits, ranges), name)

    def edit_all(
        self,
        fields: Mapping[str, object],
        *names: PathLike,
        where: str | None = None,
        pretend: bool = False,
    ) -> list[Edit]:
        """Set fields of many tracks, by name, by condition or both. Returns what changes."""
        named = [os.fspath(name) for name in names]
        return editing.edit_tracks(self._store, self._selections, named, where, fields, pretend)

    def remove(
        self, *names: PathLike, where: str | None = None, pretend: bool = False
    ) -> list[Track]:
        """Take tracks out of the catalogue, by name, by condition or both. No file is touched."""
        named = [os.fspath(name) for name in names]
        return removal.remove(self._store, self._selections, named, where, pretend)

    def log(
        self,
        since: datetime | None = None,
        *,
        mode: str | None = None,
        outcome: str | None = None,
        run: str | None = None,
    ) -> Iterator[Document]:
        """Logged searches, newest first."""
        return self._store.queries(since and since.astimezone(), log_filter(mode, outcome, run))

    def logged_search(self, query_id: str) -> Document:
        """One entry of the log."""
        return logged_search(self._store, query_id)

    def log_summary(
        self,
        since: datetime | None = None,
        *,
        mode: str | None = None,
        outcome: str | None = None,
        run: str | None = None,
    ) -> Document:
        """Counts, the no-match rate, latency percentiles and the most-found tracks."""
        return summarise(self._store, since and since.astimezone(), log_filter(mode, outcome, run))

    def unanswered(self, since: datetime | None = None) -> list[Document]:
        """Groups of hums of one tune that found nothing: what the catalogue lacks."""
        from songsearch.querylog.unanswered import unanswered_groups

        return unanswered_groups(self.log(since, mode="hum"))

    def feedback(self, query_id: str, track_id: str | None) -> None:
        """Note which result of a logged search was the right one, or that none was."""
        give_feedback(self._store, query_id, track_id)

    def prune_log(self, before: datetime) -> int:
        """Delete searches logged before a time, and return how many."""
        return self._store.prune_queries(before.astimezone())

    def check(self, *, progress: Progress = no_progress) -> CheckReport:
        """Read the whole catalogue and its index, and say what is wrong with it."""
        return check(self._store, [self._index, self._word_index], progress)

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

        workers = self._workers(jobs, cluster, patience)
        self._word_index.discard()
        return reindex(workers, self._index, everything, progress)


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _existing(track: TrackDocument | None, name: PathLike) -> Track:
    if track is None:
        raise SongsearchError(f"{os.fspath(name)} has just been removed")
    return Track.of(track)
