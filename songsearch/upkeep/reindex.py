"""Analyse tracks again."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from songsearch.catalogue.files import FileJob
from songsearch.catalogue.track import Track
from songsearch.features.extraction import is_unfinished
from songsearch.index.index import Index
from songsearch.ingest.report import AddReport
from songsearch.ingest.workers import Workers
from songsearch.progress import Progress


def reindex(workers: Workers, index: Index, everything: bool, progress: Progress) -> AddReport:
    index.discard()
    index.refresh()
    ids = [track["id"] for track in workers.store.tracks() if everything or is_unfinished(track)]
    report = reanalyse(workers, dict.fromkeys([*index.uncovered, *ids]), progress)
    workers.store.sweep()
    index.refresh()
    return report


def reanalyse(workers: Workers, ids: Iterable[str], progress: Progress) -> AddReport:
    """A track whose file is offline, or holds something else now, is `unchanged`."""
    from songsearch.ingest.file import reanalyse as task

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
