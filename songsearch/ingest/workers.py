"""Run a task on each file: in this process, in a pool of processes, or on a Dask cluster."""

import logging
import os
import signal
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from songsearch._db import Store, StoreError, TooLargeError, UnreachableError, open_store
from songsearch.catalogue.files import FileJob
from songsearch.errors import SongsearchError
from songsearch.ingest.report import AddReport

MIN_POOL_BYTES = 200_000  # of input, below which starting processes costs more than it saves
IDLE_SECONDS = 20  # after which a worker leaves, also one whose parent was killed
PATIENCE_SECONDS = 600.0  # for any file, to which its size adds
MIN_BYTES_PER_SECOND = 10_000
MAX_WAIT_SECONDS = 12 * 3600
RESTART_SECONDS = 30  # for which a database that went away is waited for
RETRY_SECONDS = 0.5
CONNECT_SECONDS = 10
QUEUED_PER_WORKER = 2  # jobs
SORTED_PER_WORKER = 8  # of the last jobs

Task = Callable[[Store, FileJob], AddReport]
logger = logging.getLogger("songsearch")


@dataclass(frozen=True)
class Workers:
    """Where tasks run, and the database that each opens at `location`."""

    store: Store
    location: str
    processes: int | None = None  # by default one a core
    cluster: str | None = None  # a Dask scheduler's address
    patience: float | None = None  # seconds for each file, in the place of the usual allowance

    def __post_init__(self) -> None:
        if self.cluster is not None and not self.location.startswith("mongodb"):
            raise SongsearchError(
                "a cluster's workers share a MongoDB: give its URI as the database"
            )

    def run(self, task: Task, batch: list[FileJob]) -> Iterator[AddReport]:
        """One report for each job, in any order."""
        import loky

        processes = min(self.processes or loky.cpu_count(), len(batch))
        is_small = processes <= 1 or sum(map(_size, batch)) < MIN_POOL_BYTES
        if not batch or (is_small and self.cluster is None and self.patience is None):
            yield from (_attempt(task, self.store, job) for job in batch)
            return
        # The last files go largest first, so that the workers finish together.
        last = max(len(batch) - SORTED_PER_WORKER * processes, 0)
        waiting = deque([*batch[:last], *sorted(batch[last:], key=_size, reverse=True)])
        while waiting:
            for job in (yield from self._share(task, waiting, processes)):
                # Alone, to learn which of them was at fault.
                if (yield from self._share(task, deque([job]), 1)):
                    yield AddReport(errors=[f"{job.path}: the process that read it died or hung"])

    def _share(
        self, task: Task, waiting: deque[FileJob], processes: int
    ) -> Generator[AddReport, None, list[FileJob]]:
        """Work until all is done, or a worker dies or hangs; returns what was then under way."""
        running: dict[Future[AddReport], FileJob] = {}
        opened = _pool(processes, running) if self.cluster is None else _cluster(self.cluster)
        with opened as backend, suppress(backend.worker_died):
            while waiting or running:
                for _ in range(
                    min(len(waiting), QUEUED_PER_WORKER * backend.width() - len(running))
                ):
                    job = replace(waiting[0], path=waiting[0].path.absolute())
                    future = backend.executor.submit(_attempt, task, self.location, job)
                    running[future] = waiting.popleft()
                longest = min(
                    max(map(_size, running.values())) / MIN_BYTES_PER_SECOND, MAX_WAIT_SECONDS
                )
                done = wait(
                    running, self.patience or PATIENCE_SECONDS + longest, FIRST_COMPLETED
                ).done
                if not done:
                    break
                for future in done:
                    yield future.result()
                    del running[future]
        return list(running.values())


@dataclass(frozen=True)
class Backend:
    executor: Executor
    width: Callable[[], int]  # how many jobs it can run at once now
    worker_died: type[BaseException]


def process_pool(processes: int, niceness: int = 0) -> Any:
    """A loky executor whose workers ignore Ctrl-C and leave when idle."""
    import loky

    # A worker grows as it loads the models; loky then replaces it, which is no cause for alarm.
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")
    # Unlike multiprocessing, loky needs neither fork nor a main guard in the caller's script.
    return loky.ProcessPoolExecutor(
        processes, timeout=IDLE_SECONDS, env={"OPENBLAS_NUM_THREADS": "1"},
        initializer=_start_worker, initargs=(niceness,),
    )  # fmt: skip


def _start_worker(niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(niceness)


@contextmanager
def _pool(processes: int, running: dict[Any, FileJob]) -> Iterator[Backend]:
    pool = process_pool(processes)
    try:
        yield Backend(pool, lambda: processes, BrokenExecutor)
    finally:
        pool.shutdown(kill_workers=bool(running))


@contextmanager
def _cluster(address: str) -> Iterator[Backend]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise SongsearchError('a cluster needs Dask: pip install "songsearch[cluster]"') from None
    try:
        client = Client(address or "none://", timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise SongsearchError(f"cannot reach a Dask scheduler at {address}") from None
    with client:
        if not client.nthreads():
            logger.warning("the cluster has no workers yet: waiting for one")
            client.wait_for_workers(1)

        def width() -> int:
            return max(sum(client.nthreads().values()), 1)

        try:
            yield Backend(client.get_executor(pure=False), width, KilledWorker)
        except (FutureCancelledError, OSError):
            raise SongsearchError(f"lost the Dask scheduler at {address}: run it again") from None


def _size(job: FileJob) -> int:
    return job.path.stat().st_size if job.path.is_file() else 0


_worker_store = cache(open_store)


def _attempt(task: Task, store: Store | str, job: FileJob) -> AddReport:
    """A task may be repeated without harm, so it outlasts a restart of the database."""
    deadline = None
    while True:
        try:
            return task(_worker_store(store) if isinstance(store, str) else store, job)
        except UnreachableError:
            deadline = deadline or time.monotonic() + RESTART_SECONDS
            if time.monotonic() > deadline:
                raise
            time.sleep(RETRY_SECONDS)
        except TooLargeError as error:
            return AddReport(errors=[f"{job.path}: {error}"])
        except StoreError:
            raise
        except SongsearchError as error:
            return AddReport(errors=[str(error)])
        except Exception as error:  # one strange file must not stop a night's work
            logger.debug("cannot add %s", job.path, exc_info=True)
            return AddReport(errors=[f"{job.path}: {type(error).__name__}: {error}"])
