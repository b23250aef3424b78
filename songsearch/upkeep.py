"""Check a catalogue, copy it, and analyse its tracks again."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from songsearch._db import Document, Store
from songsearch.errors import SongsearchError
from songsearch.results import AddReport, CheckReport, Progress, Track
from songsearch.tracks import merged_metadata
from songsearch.walking import FileJob
from songsearch.workers import Workers

BATCH = 500
T = TypeVar("T")


def check(store: Store, progress: Progress) -> CheckReport:
    """Reads everything, and changes nothing."""
    from songsearch.features import UNPACK_ERRORS, is_unfinished, unpack

    problems, total = store.damage(), store.count()
    count = unfinished = offline = 0
    for batch in _batches(store.tracks()):
        readable = set()
        for stamp, packed in store.features(track["stamp"] for track in batch):
            try:
                unpack(packed)
            except UNPACK_ERRORS:
                continue
            readable.add(stamp)
        for track in batch:
            try:
                paths = Track.of(track).paths
                unfinished += is_unfinished(track)
                offline += not any(map(os.path.exists, paths))
                if track["metadata"] != merged_metadata(track):
                    problems.append(f"{track['id']}: its metadata disagrees with its layers")
            except (KeyError, TypeError, AttributeError):
                problems.append(f"{track['id']}: its document is damaged")
            if track["stamp"] not in readable and not _changed_meanwhile(store, track):
                problems.append(f"{track['id']}: its analysis is damaged: run `db reindex`")
        progress(count := count + len(batch), total)
    return CheckReport(count, problems, unfinished, offline)


def _changed_meanwhile(store: Store, track: Document) -> bool:
    now = store.track(track["id"])
    return not now or now["stamp"] != track["stamp"]


def copy(source: Store, target: Store, progress: Progress) -> tuple[int, int]:
    """Returns the numbers of tracks and of queries. An interrupted copy is carried on."""
    if source.name == target.name:
        raise SongsearchError(f"{source.name} cannot be copied onto itself")
    copied = set()
    for track in target.tracks():
        original = source.track(track["id"])
        if not original or any(original[name] != track[name] for name in track):
            raise SongsearchError(
                f"{target.name} has tracks that {source.name} lacks or has changed since:"
                " copy into a new database"
            )
        copied.add(track["id"])
    total = source.count()
    for heading in source.tracks():
        if heading["id"] not in copied and _copy_track(source, target, heading):
            copied.add(heading["id"])
            progress(len(copied), total)
    for sighting in source.sightings():
        target.put_sighting(sighting)
    queries = 0
    for batch in _batches(source.queries()):
        target.log_queries(batch)
        for query in (query for query in batch if query["feedback"]):  # may be newer than a copy
            target.amend_query(query["id"], {name: query[name] for name in ("feedback", "chosen")})
        queries += len(batch)
    return len(copied), queries


def _copy_track(source: Store, target: Store, heading: Document) -> bool:
    """Also while others write: a track is read again if its features went meanwhile."""
    stamp = None
    while (track := source.track(heading["id"])) and track["stamp"] != stamp:
        for _, packed in source.features([stamp := track["stamp"]]):
            return target.insert_track(track, packed)
    return bool(
        track and target.insert_track(track, b"")
    )  # damaged, but its edits are worth keeping


def reanalyse(workers: Workers, ids: Iterable[str], progress: Progress) -> AddReport:
    """A track whose file is offline, or holds something else now, is `unchanged`."""
    from songsearch.ingest import reanalyse as task

    at_path: dict[str, set[str]] = defaultdict(set)
    report, wanted = AddReport(), 0
    for track in (Track.of(document) for document in map(workers.store.track, ids) if document):
        wanted += 1
        if track.path and os.path.isfile(track.path):
            at_path[track.path].add(track.id)
    jobs = [FileJob(Path(path), True, damaged=frozenset(own)) for path, own in at_path.items()]
    progress(0, len(jobs))
    for done, outcome in enumerate(workers.run(task, jobs), 1):
        report.include(outcome)
        progress(done, len(jobs))
    report.unchanged = max(wanted - report.changed - len(report.errors), 0)
    return report


def _batches(items: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(items, BATCH)):
        yield batch
