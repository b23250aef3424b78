"""Read an SQLite file that we may not write, and leave nothing beside it.

By itself, SQLite makes `-wal` and `-shm` files even to read. In a read-only folder that fails, and
in a shared one they belong to the reader and lock the owner out.
"""

import os
import sqlite3
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

LOCK_SECONDS = 60
RETRY_SECONDS = 0.02
NO_LOCKS_VFS = "win32-none" if os.name == "nt" else "unix-none"


def side_files(path: Path) -> tuple[Path, Path]:
    """The write-ahead log, and its index in shared memory."""
    return Path(f"{path}-wal"), Path(f"{path}-shm")


class Reader:
    """Takes SQLite's locks where that needs no new file, and else repeats a disturbed read."""

    def __init__(self, path: Path, is_local: bool) -> None:
        self._path = path
        self._is_local = is_local
        self._db: sqlite3.Connection | None = None
        self._takes_locks = False
        self._opened_in: object = None  # the state of the files

    def rows(self, sql: str, values: Sequence[object]) -> list[Any]:
        deadline = time.monotonic() + LOCK_SECONDS
        while time.monotonic() < deadline:
            try:
                rows = self._connection().execute(sql, values).fetchall()
                if self._is_current():
                    return rows
            except sqlite3.Error:
                if self._is_current():
                    raise
            time.sleep(RETRY_SECONDS)
        raise sqlite3.OperationalError("it is being written all the time")

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db, self._takes_locks = None, False

    def _is_current(self) -> bool:
        return self._takes_locks or self._state() == self._opened_in

    def _state(self) -> object:
        return [_version(file) for file in (self._path, *side_files(self._path))]

    def _connection(self) -> sqlite3.Connection:
        if self._db is None or not self._is_current():
            self.close()
            self._opened_in = self._state()
            self._db = self._open()
        return self._db

    def _open(self) -> sqlite3.Connection:
        log, shared_memory = side_files(self._path)
        if self._is_local and log.exists() and shared_memory.exists():  # its owner has it open
            return self._join_owner()
        if _size(log):  # of a crash, or of a copy that was made while it was open
            db = self._connect(f"vfs={NO_LOCKS_VFS}")
            db.execute("PRAGMA locking_mode = EXCLUSIVE")  # keeps the log's index in our memory
            return db
        if self._has_rollback_journal():
            self._takes_locks = True
            return self._connect()
        return self._connect("immutable=1")

    def _join_owner(self) -> sqlite3.Connection:
        db = self._connect("readonly_shm=1")
        try:
            db.execute("PRAGMA schema_version")  # takes a lock, which keeps both files there
        except sqlite3.Error:
            db.close()
            self._delete_own_log()
            raise
        self._takes_locks = True
        return db

    def _delete_own_log(self) -> None:
        """If the owner closed the file just as we opened it, SQLite has made us an empty log."""
        log, _shared_memory = side_files(self._path)
        if sys.platform != "win32":
            with suppress(OSError):
                if log.stat().st_uid == os.geteuid() != self._path.stat().st_uid and not _size(log):
                    log.unlink()

    def _has_rollback_journal(self) -> bool:
        """With `nolock`, SQLite refuses a file in WAL mode before it makes anything."""
        with suppress(sqlite3.OperationalError), closing(self._connect("nolock=1")) as db:
            db.execute("PRAGMA schema_version")
            return True
        return Path(f"{self._path}-journal").exists()

    def _connect(self, *options: str) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?{'&'.join(('mode=ro', *options))}"
        return sqlite3.connect(
            uri, LOCK_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )


def _version(file: Path) -> tuple[int, int, int] | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0
