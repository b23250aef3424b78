"""Analyse tracks again. Their ids, files, edits and ranges stay as they are."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from songsearch._db import (
    Store,
    TrackChanges,
    TrackDocument,
)
from songsearch._transcribe.io.sources import Piece, list_pieces
from songsearch.catalogue.documents import change_track, stored_path
from songsearch.catalogue.files import FileJob
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError, as_user_error
from songsearch.features.extraction import Analysis, analyse, analyse_outdated
from songsearch.features.kinds import Kinds
from songsearch.features.packing import UNPACK_ERRORS
from songsearch.index.index import Index
from songsearch.ingest.analysis import Analysed, piece_name, renew_analysis
from songsearch.ingest.measuring import measure
from songsearch.ingest.report import AddReport
from songsearch.ingest.upgrade import adopt_former_tracks
from songsearch.ingest.workers import Workers
from songsearch.progress import Progress


def reindex(workers: Workers, index: Index, everything: bool, progress: Progress) -> AddReport:
    """Build the index anew, and compute what is outdated, missing or damaged, or `everything`.

    A track whose file is offline, or holds something else now, is counted as `unchanged`.
    """
    index.discard()
    index.refresh()
    store, kinds = workers.store, Kinds()
    ids = [t["id"] for t in store.tracks() if everything or kinds.is_unfinished(t["analysis"])]
    wanted = dict.fromkeys([*index.uncovered, *ids])
    jobs = _jobs(store, wanted)
    report = AddReport()
    progress(0, len(jobs))
    for done, outcome in enumerate(workers.run(partial(_reanalyse, reuse=not everything), jobs), 1):
        report.include(outcome)
        progress(done, len(jobs))
    report.unchanged = max(len(wanted) - report.changed - len(report.errors), 0)
    _measure_the_rest(store)
    store.sweep()
    index.refresh()
    return report


def _measure_the_rest(store: Store) -> None:
    """Give older tracks their tempo and key from their stored features, which needs no file."""

    def measured(track: TrackDocument) -> TrackChanges:
        for _, packed in store.features([track["stamp"]]):
            with suppress(*UNPACK_ERRORS):
                return {"measured": measure(packed)}
        return {}

    for track_id in [track["id"] for track in store.tracks() if "measured" not in track]:
        change_track(store, track_id, measured)


def _jobs(store: Store, ids: Iterable[str]) -> list[FileJob]:
    """One for each file that is at hand, which may hold many of the tracks."""
    at_path: dict[str, set[str]] = defaultdict(set)
    for track in (Track.of(document) for document in map(store.track, ids) if document):
        if track.path and os.path.isfile(track.path):
            at_path[track.path].add(track.id)
    return [
        FileJob(Path(path), expected=True, to_analyse=frozenset(own))
        for path, own in at_path.items()
    ]


def _reanalyse(store: Store, job: FileJob, *, reuse: bool) -> AddReport:
    """A worker's task: those of the job's tracks that the file still holds."""
    report = AddReport()
    with as_user_error(job.path):
        pieces = {piece.content_hash: piece for piece in list_pieces(job.path)}
    adopt_former_tracks(store, stored_path(job.path), list(pieces.values()))
    for content_hash, piece in pieces.items():
        track = store.track_with_content(content_hash)
        if not track or track["id"] not in job.to_analyse:
            continue
        try:
            with as_user_error(piece_name(job.path, piece)):
                analysis = _analysis(store, job.path, piece, track, reuse)
        except SongsearchError as error:
            report.errors.append(str(error))
            continue
        new = Analysed(piece, analysis)
        report.include(renew_analysis(store, track, new, stored_path(job.path), chapters=[]))
    return report


def _analysis(
    store: Store, path: Path, piece: Piece, track: TrackDocument, reuse: bool
) -> Analysis:
    if reuse and (packed := dict(store.features([track["stamp"]])).get(track["stamp"])):
        return analyse_outdated(path, piece, track, packed)
    return analyse(path, piece)
