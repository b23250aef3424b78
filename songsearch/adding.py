"""Add files and folders: skip what is known, and spread the rest over processes."""

import logging
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import replace
from functools import cache
from pathlib import Path

import loky

from db import Document, Store, StoreError, open_store
from songsearch.ingest import Ingest
from songsearch.metadata_csv import read_metadata
from songsearch.results import AddReport
from songsearch.tracks import change_track, stored_path
from songsearch.walking import Job, find_files, is_as_seen

WORTH_A_POOL = 200_000  # bytes of input
IDLE_SECONDS = 10  # after which a worker leaves, also one whose parent was killed

Progress = Callable[[int, int], None]
logger = logging.getLogger("songsearch")


def add_files(
    store: Store,
    location: str,
    paths: list[Path],
    csv: Path | None,
    jobs: int | None,
    progress: Progress,
    damaged: frozenset[str],
) -> AddReport:
    report, jobs = AddReport(), max(jobs or loky.cpu_count(), 1)
    files = list(find_files(paths, report.errors))
    rows = read_metadata(csv, [job.path for job in files], report.errors) if csv else {}
    new: list[Job] = []
    changed: list[Job] = []
    for job in (replace(job, metadata=rows.get(job.path, {}), damaged=damaged) for job in files):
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
        for outcome in _run(store, location, batch, jobs):
            report.include(outcome)
            done += 1
            progress(done, total)
    report.errors = list(dict.fromkeys(report.errors))
    return report


def _up_to_date(store: Store, job: Job, sighting: Document) -> bool:
    if not is_as_seen(sighting):
        return False
    tracks = [store.track_with_content(content) for content in sighting["contents"]]
    for track in filter(None, tracks if job.metadata else []):
        change_track(store, track["id"], lambda t: {"imported": t["imported"] | job.metadata})
    return all(
        track
        and track["id"] not in job.damaged
        and any(file["path"] == sighting["path"] for file in track["files"])
        for track in tracks
    )


def _run(store: Store, location: str, batch: list[Job], jobs: int) -> Iterator[AddReport]:
    size = sum(job.path.stat().st_size for job in batch if job.path.is_file())
    if jobs == 1 or len(batch) == 1 or size < WORTH_A_POOL:
        yield from (_ingest(store, job) for job in batch)
        return
    waiting = deque(batch)
    while waiting:
        suspects = yield from _run_pool(location, waiting, min(jobs, len(waiting)))
        for job in suspects:  # alone, to learn which of them killed its worker
            if (yield from _run_pool(location, deque([job]), 1)):
                yield AddReport(errors=[f"{job.path}: the process that read it died"])


def _run_pool(
    location: str, waiting: deque[Job], jobs: int
) -> Generator[AddReport, None, list[Job]]:
    """Work until `waiting` is empty or a worker dies; returns the jobs that were then under way."""
    running: dict[Future[AddReport], Job] = {}
    # Unlike multiprocessing, loky needs neither fork nor a main guard in the caller's script.
    pool = loky.ProcessPoolExecutor(
        jobs, timeout=IDLE_SECONDS, env={"OPENBLAS_NUM_THREADS": "1"},
        initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN),
    )  # fmt: skip
    try:
        while waiting or running:
            while waiting and len(running) < 2 * jobs:
                future = pool.submit(_ingest_in_worker, location, waiting[0])
                running[future] = waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield future.result()
                del running[future]
    except BrokenExecutor:
        pass
    finally:
        pool.shutdown(kill_workers=bool(running))
    return list(running.values())


_worker_store = cache(open_store)


def _ingest_in_worker(location: str, job: Job) -> AddReport:
    return _ingest(_worker_store(location), job)


def _ingest(store: Store, job: Job) -> AddReport:
    try:
        return Ingest(store, job).run()
    except StoreError:
        raise
    except Exception as error:  # one strange file must not stop a night's work
        logger.debug("cannot add %s", job.path, exc_info=True)
        return AddReport(errors=[f"{job.path}: {type(error).__name__}: {error}"])
