"""Long work, in a process of its own and at low priority, so that searches stay quick."""

import logging
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from songsearch._db import StoreError
from songsearch.errors import SongsearchError
from songsearch.ingest.workers import process_pool
from songsearch.web.settings import KEPT_JOBS

NICENESS = 15
T = TypeVar("T")
logger = logging.getLogger("songsearch")


class Background:
    """One process, which is started when it is needed and replaced if it dies or hangs."""

    def __init__(self, timeout_seconds: float) -> None:
        self._timeout_seconds = timeout_seconds
        self._lock = threading.Lock()
        self._pool: Any = None

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        with self._lock:
            self._pool = self._pool or process_pool(1, NICENESS)
            try:
                result: T = self._pool.submit(function, *arguments).result(self._timeout_seconds)
            except (BrokenExecutor, TimeoutError):
                self.close()
                raise SongsearchError("the process that worked on it died or hung") from None
        return result

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=True)


@dataclass
class Job:
    kind: str
    total: int
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    done: int = 0
    result: Any = None
    error: str | None = None
    kept: Any = None  # what its downloads are made from

    def fail(self, error: str) -> None:
        self.error = error
        self.state = "failed"

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kept"}


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._runner = ThreadPoolExecutor(1)
        self._lock = threading.Lock()

    @property
    def unfinished(self) -> int:
        return sum(job.state in ("waiting", "running") for job in list(self._jobs.values()))

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def start(self, job: Job, work: Callable[[Job], object]) -> Job:
        with self._lock:
            self._jobs[job.id] = job
            for old in list(self._jobs)[:-KEPT_JOBS]:
                del self._jobs[old]
        self._runner.submit(_run, job, work)
        return job

    def close(self) -> None:
        self._runner.shutdown(wait=False, cancel_futures=True)


def _run(job: Job, work: Callable[[Job], object]) -> None:
    job.state = "running"
    try:
        job.result = work(job)
        job.done = job.total
        job.state = "done"
    except (SongsearchError, StoreError) as error:
        job.fail(str(error))
    except Exception as error:
        logger.exception("a job failed: %r", error)
        job.fail("it failed for a reason that the server has logged")
