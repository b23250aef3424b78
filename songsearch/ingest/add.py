"""Add files and folders: skip what is known, and hand the rest to the workers."""

from dataclasses import replace
from pathlib import Path

from songsearch._db import Document, Store
from songsearch._symbolic_search.fingerprint.duplicates import find_duplicates
from songsearch._symbolic_search.matching import IndexSegment
from songsearch.catalogue import ranges
from songsearch.catalogue.documents import change_track, stored_path
from songsearch.catalogue.files import FileJob, find_files, is_as_seen
from songsearch.catalogue.metadata_csv import read_metadata
from songsearch.catalogue.track import Track
from songsearch.index.index import Index
from songsearch.ingest.file import ingest, needs_analysis
from songsearch.ingest.report import AddReport, Duplicate
from songsearch.ingest.workers import Workers
from songsearch.progress import Progress


def add(
    workers: Workers,
    index: Index,
    paths: list[Path],
    metadata: Path | None,
    range_file: Path | None,
    fingerprints_only: bool,
    progress: Progress,
) -> AddReport:
    index.refresh()
    damaged = frozenset(index.uncovered)
    job = FileJob(Path(), True, damaged=damaged, fingerprints_only=fingerprints_only)
    report = add_files(workers, paths, metadata, range_file, job, progress)
    index.refresh()
    report.duplicates = duplicates(workers.store, index.segments("landmarks"), report.ids)
    return report


def add_files(
    workers: Workers,
    paths: list[Path],
    metadata: Path | None,
    range_file: Path | None,
    template: FileJob,
    progress: Progress,
) -> AddReport:
    """`template` has what all the jobs share."""
    store, report = workers.store, AddReport()
    found = list(find_files(paths, report.errors))
    files = [job for job in found if not ranges.is_cue_sheet(job.path)]
    music = [job.path for job in files]
    rows = read_metadata(metadata, music, report.errors) if metadata else {}
    given = ranges.given_ranges(range_file, music, report.errors) if range_file else {}
    new: list[FileJob] = []
    changed: list[FileJob] = []
    for file in files:
        job = replace(template, path=file.path, expected=file.expected)
        job = replace(job, metadata=rows.get(job.path, {}))
        sighting = store.sighting(stored_path(job.path))
        if not sighting:
            new.append(job)
        elif _up_to_date(store, job, sighting):
            report.unchanged += len(sighting["contents"])
        else:
            changed.append(job)

    # Where known content lies now must be settled before any path is taken to hold an edit of
    # what it held: else renumbering a folder would hand each track its neighbour's sound.
    work = [new + [replace(job, links_only=True) for job in changed], changed]
    done, total = 0, sum(map(len, work))
    progress(done, total)
    for batch in work:
        for outcome in workers.run(ingest, batch):
            report.include(outcome)
            done += 1
            progress(done, total)
    cued = ranges.cued_ranges(paths, [job.path for job in found], report.errors)
    for layer, parts in (("cue", cued), ("given", given)):
        for path, titled in parts.items():
            ranges.set_ranges_at(store, path, layer, titled, report.errors)
    report.errors = list(dict.fromkeys(report.errors))
    return report


def duplicates(store: Store, segments: list[IndexSegment], new: list[str]) -> list[Duplicate]:
    found = []
    for pair in find_duplicates(segments, new) if new else ():
        if (ours := store.track(pair[0])) and (theirs := store.track(pair[1])):
            found.append(Duplicate(pair[0], Track.of(ours).path, pair[1], Track.of(theirs).path))
    return found


def _up_to_date(store: Store, job: FileJob, sighting: Document) -> bool:
    if not is_as_seen(sighting):
        return False
    tracks = [store.track_with_content(content) for content in sighting["contents"]]
    for track in filter(None, tracks if job.metadata else []):
        change_track(store, track["id"], lambda t: {"imported": t["imported"] | job.metadata})
    return all(
        track
        and not needs_analysis(track, job)
        and any(file["path"] == sighting["path"] for file in track["files"])
        for track in tracks
    )
