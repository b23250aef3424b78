"""Keep up with folders: add what is new or changed, once it has been written.

The folders are polled, since network drives and drives that come and go send no events.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

from songsearch._db import StoreError
from songsearch.catalogue.files import find_files
from songsearch.errors import SongsearchError
from songsearch.ingest.report import AddReport, Missing

SETTLE_SECONDS = 3.0  # for which a file must stay as it is
MIN_PAUSE_RATIO = 10  # of the time between two looks to the time of one, in a large collection
UNFINISHED_SUFFIXES = (".part", ".partial", ".crdownload", ".download", ".tmp", ".!qb", ".!ut")

Snapshot = dict[Path, object]  # for each file, what changes whenever it does
AddDue = Callable[[Callable[[Path], bool]], AddReport]  # adds the files that pass a test
logger = logging.getLogger("songsearch")


class Watcher:
    def __init__(self, paths: list[Path], add: AddDue) -> None:
        self._paths, self._add = paths, add
        self._seen = _snapshot(paths)  # at the last look
        self._handled: Snapshot | None = None
        self._reported_messages: set[str] = set()  # errors and warnings
        self._reported_missing: set[Missing] = set()

    def look(self) -> AddReport | None:
        """Add what has not changed since the last look. None if there was nothing to do."""
        before, now = self._seen, _snapshot(self._paths)
        self._seen, handled = now, self._handled or {}
        changed = {path for path, state in now.items() if handled.get(path) != state}
        busy = {path for path in changed if before.get(path) != now[path]}
        busy |= _open_for_writing(changed - busy)
        # What has only just gone may turn up elsewhere, as a move.
        gone = handled.keys() - now.keys() - before.keys()
        if self._handled is not None and changed == busy and not gone:
            return None
        # Whole folders, since a cue sheet or lyrics may come after their music.
        folders = {path.parent for path in (changed - busy) | gone}
        due = {path for path in now.keys() - busy if path.parent in folders}
        report = self._add(lambda path: path in due and _state(path) == now[path])
        kept = {path: state for path, state in handled.items() if path not in gone}
        self._handled = kept | {path: now[path] for path in due}
        self._forget_messages((changed - busy) | gone)
        return self._unreported(report)

    def _forget_messages(self, paths: set[Path]) -> None:
        """So that another bad file at one of these paths is reported too."""
        # A worker process names a file by its absolute path.
        starts = tuple(f"{name}{end}" for p in paths for name in (p, p.absolute()) for end in ":,")
        self._reported_messages = {m for m in self._reported_messages if not m.startswith(starts)}

    def _unreported(self, report: AddReport) -> AddReport:
        messages, missing = self._reported_messages, self._reported_missing
        self._reported_messages = messages | {*report.errors, *report.warnings}
        self._reported_missing = set(report.missing)
        report.errors = [error for error in report.errors if error not in messages]
        report.warnings = [warning for warning in report.warnings if warning not in messages]
        report.missing = [track for track in report.missing if track not in missing]
        return report


def watch(paths: list[Path], add: AddDue, stop: threading.Event) -> Iterator[AddReport]:
    """A report for what is there at first, and one for each later change, until `stop` is set."""
    for path in paths:
        if not path.exists():
            raise SongsearchError(f"{path}: there is no such folder to watch")
    return _reports(paths, add, stop)


def _reports(paths: list[Path], add: AddDue, stop: threading.Event) -> Iterator[AddReport]:
    watcher, pause = Watcher(paths, add), SETTLE_SECONDS
    failure, has_started = None, False
    while not stop.wait(pause):
        started = time.monotonic()
        try:
            report = watcher.look()
        except (SongsearchError, StoreError) as error:
            if not has_started:
                raise
            if str(error) != failure:  # the database may be back at the next look
                logger.warning("%s", failure := str(error))
            continue
        failure, has_started = None, True
        if report:
            yield report
        else:
            pause = max(SETTLE_SECONDS, MIN_PAUSE_RATIO * (time.monotonic() - started))


def _snapshot(paths: list[Path]) -> Snapshot:
    files = (job.path for job in find_files(paths, errors=[]) if not _is_temporary(job.path))
    return {path: state for path in files if (state := _state(path))}


def _state(path: Path) -> object:
    with suppress(OSError):
        status = path.stat()
        # The last changes with its permissions too, so an unreadable file is tried again.
        return status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns
    return None


def _is_temporary(path: Path) -> bool:
    """As browsers, rsync and other programs name a file until it is whole."""
    return path.name.startswith(".") or path.suffix.lower() in UNFINISHED_SUFFIXES


def _open_for_writing(paths: Collection[Path]) -> set[Path]:
    """Those that a program is still writing, however slowly. Only Linux tells."""
    import psutil

    writing = set()
    for process in psutil.process_iter() if paths else ():
        with suppress(psutil.Error, OSError):
            writing |= {f.path for f in process.open_files() if getattr(f, "mode", "r") != "r"}
    return {path for path in paths if os.path.realpath(path) in writing}
