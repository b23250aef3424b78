"""Add files and folders: skip what is known, and hand the rest to the workers."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from songsearch._db import (
    SightingDocument,
    Store,
    TrackChanges,
    TrackDocument,
)
from songsearch.catalogue import locations, ranges
from songsearch.catalogue.documents import change_track, stored_path
from songsearch.catalogue.files import FileJob, find_files, is_as_seen
from songsearch.catalogue.metadata_csv import read_metadata
from songsearch.index.index import Index
from songsearch.ingest.analysis import needs_analysis
from songsearch.ingest.cues import apply_ranges, inherit_staleness
from songsearch.ingest.duplicates import duplicates
from songsearch.ingest.file import ingest
from songsearch.ingest.lyrics_files import apply_lyrics, lyrics_files
from songsearch.ingest.missing import missing_under
from songsearch.ingest.report import AddReport, Change
from songsearch.ingest.stray_tunes import with_stray_tunes
from songsearch.ingest.upgrade import is_from_first_release
from songsearch.ingest.workers import Workers
from songsearch.progress import Progress

LYRICS_ALONE = "lyrics are read with their track: add the music file of the same name"


@dataclass(frozen=True)
class AddOptions:
    metadata: Path | None = None  # a CSV
    ranges: Path | None = None  # a CSV or cue sheet
    fingerprints_only: bool = False


def add(
    workers: Workers,
    index: Index,
    paths: list[Path],
    options: AddOptions,
    progress: Progress,
    is_due: Callable[[Path], bool] = lambda path: True,
) -> AddReport:
    """Bring the catalogue and its index up to date with the files under `paths` that are due."""
    store, report = workers.store, AddReport()
    index.refresh()
    template = FileJob(
        Path(),
        expected=True,
        to_analyse=frozenset(index.uncovered),
        fingerprints_only=options.fingerprints_only,
    )
    found = list(find_files(paths, report.errors))
    lyrics = lyrics_files(job.path for job in found if not ranges.is_cue_sheet(job.path))
    texts = {text for job in found if job.expected for text in lyrics.get(job.path, ())}
    files = [job for job in found if job.path not in texts and not ranges.is_cue_sheet(job.path)]
    if strays := {job.path for job in files if job.expected and job.path.suffix.lower() == ".lrc"}:
        files = [job for job in files if job.path not in strays]
        report.errors += [f"{path}: {LYRICS_ALONE}" for path in sorted(strays)]
    music = [job.path for job in files]
    rows = read_metadata(options.metadata, music, report.errors) if options.metadata else {}
    given = ranges.given_ranges(options.ranges, music, report.errors) if options.ranges else {}
    new: list[FileJob] = []  # or as they were, but to be read again
    changed: list[FileJob] = []
    had_lyrics = []
    for file in (file for file in files if is_due(file.path)):
        fields = rows.get(file.path, {})
        job = replace(template, path=file.path, expected=file.expected, metadata=fields)
        sighting = store.sighting(stored_path(job.path))
        if not sighting:
            new.append(job)
        elif not _skip_if_unchanged(store, job, sighting, report):
            (new if is_as_seen(sighting) else changed).append(job)
        if sighting and sighting.get("has_lyrics"):
            had_lyrics.append(job.path)

    _ingest_in_order(workers, new, changed, report, progress)
    index.refresh()
    report.duplicates = duplicates(store, index, report.ids)
    for duplicate in report.duplicates:
        inherit_staleness(store, duplicate)
    cued = ranges.cued_ranges(paths, [job.path for job in found if is_due(job.path)], report.errors)
    apply_ranges(store, "cue", cued, report)
    apply_ranges(store, "given", given, report)
    lyrics = {path: texts for path, texts in lyrics.items() if is_due(path)}
    apply_lyrics(store, lyrics, had_lyrics, report)
    report.missing = missing_under(store, paths)
    report.errors = list(dict.fromkeys(report.errors))
    return report


def _ingest_in_order(
    workers: Workers,
    new: list[FileJob],
    changed: list[FileJob],
    report: AddReport,
    progress: Progress,
) -> None:
    """First find known content, then follow edits, and only then add what is new.

    Otherwise an edit could take over a track whose file was only renamed, and a copy of an edited
    file could become a new track before the file itself is looked at.
    """
    jobs = with_stray_tunes(workers.store, [*changed, *new])
    changed, new = jobs[: len(changed)], jobs[len(changed) :]
    may_take_over = changed or any(job.stray_tunes for job in new)
    links = [replace(job, links_only=True) for job in jobs] if may_take_over else []
    done, total = 0, len(links) + len(changed) + len(new)
    progress(done, total)
    linked: dict[str, set[str]] = defaultdict(set)
    for batch in (links, changed, new):
        if linked:
            batch = [replace(job, counted=_ids_at(linked, job.path)) for job in batch]
        for outcome in workers.run(ingest, batch):
            report.include(outcome)
            for change in outcome.changes:
                if change.kind in ("moved", "found"):
                    linked[stored_path(change.path)].add(change.id)
            done += 1
            progress(done, total)
    report.join_moves()


def _ids_at(ids_by_path: dict[str, set[str]], path: Path) -> frozenset[str]:
    return frozenset(ids_by_path.get(stored_path(path), ()))


def _skip_if_unchanged(
    store: Store, job: FileJob, sighting: SightingDocument, report: AddReport
) -> bool:
    """Whether the file need not be read. If so, its tracks still get their row of metadata."""
    if not is_as_seen(sighting):
        return False
    path, tracks = sighting["path"], []
    inodes = locations.inodes(path)
    for content in sighting["contents"]:
        track = store.track_with_content(content)
        file = locations.file_at(track, path) if track else None
        if not track or not file or needs_analysis(track, job):
            return False
        if is_from_first_release(track, sighting):
            return False
        if job.metadata or not inodes.items() <= file.items():
            tracks.append(track)

    def refresh(track: TrackDocument) -> TrackChanges:
        files = [file | inodes if file["path"] == path else file for file in track["files"]]
        return {"files": files, "imported": track["imported"] | job.metadata}

    for track in tracks:
        if refreshed := change_track(store, track["id"], refresh):
            report.note(Change.between(track, refreshed, "updated", path))
    report.unchanged += len(sighting["contents"])
    return True
