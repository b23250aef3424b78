"""One SQLite file, opened in the way that is safe for this user on this drive."""

import os
import sqlite3
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from songsearch._db.drives import Drive, drive_of
from songsearch._db.sqlite_reader import LOCK_SECONDS, Reader, side_files
from songsearch._db.store import FORMAT_VERSION, StoreError, check_format

OLDEST_SQLITE = (3, 24)
APPLICATION_ID = int.from_bytes(b"song")
SOLE_USE_SECONDS = 5  # to wait for others to close a file whose journal must change
NO_LOCKS = "its network drive has no locks, so keep it on a local disk or use MongoDB"


class SqliteFile:
    """Safe for threads. Every failure is a StoreError."""

    def __init__(self, path: Path, schema: Sequence[str]) -> None:
        """An empty or missing file gets the schema."""
        self._path = path
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | Reader
        _check_library()
        with self._guarded():
            path.parent.mkdir(parents=True, exist_ok=True)
            drive = drive_of(path)
            self._why_read_only = _why_read_only(path, drive)
            if not self._why_read_only:
                self._db = self._connect(LOCK_SECONDS)
            elif path.exists():
                self._db = Reader(path, drive is Drive.LOCAL)
            else:
                raise self._refusal()
        try:
            self._prepare(drive, schema)
        except StoreError:
            self.close()
            raise

    def _connect(self, timeout: float) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout, isolation_level=None, check_same_thread=False)

    def _prepare(self, drive: Drive, schema: Sequence[str]) -> None:
        if drive is Drive.NETWORK and not self._why_read_only:
            self._leave_wal_mode()
        if self._is_empty():
            if drive is Drive.LOCAL:
                with suppress(StoreError):  # another process is doing the same
                    self.rows("PRAGMA journal_mode = WAL")
            with self.transaction():
                if self._is_empty():
                    for statement in schema:
                        self.rows(statement)
                    self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
                    self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")
        self._check_format()
        if not self._why_read_only:
            self.rows("PRAGMA secure_delete = ON")  # a pruned query leaves no trace in the file
            _share_side_files(self._path)

    def _is_empty(self) -> bool:
        return not self.rows("SELECT 1 FROM sqlite_master")

    def _check_format(self) -> None:
        if self.rows("PRAGMA application_id")[0][0] != APPLICATION_ID:
            raise StoreError(f"{self._path} is a database of some other program")
        check_format(str(self._path), self.rows("PRAGMA user_version")[0][0])

    def _leave_wal_mode(self) -> None:
        """WAL mode needs shared memory, which machines lack. A rollback journal needs locks."""
        self.rows(f"PRAGMA busy_timeout = {1000 * SOLE_USE_SECONDS}")
        self.rows("PRAGMA locking_mode = EXCLUSIVE")  # so that no shared memory is used meanwhile
        if not self._is_empty():
            self._check_format()
            self.rows("PRAGMA journal_mode = DELETE")
        with self._guarded():
            self._db.close()
            self._db = self._connect(LOCK_SECONDS)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"cannot use the database {self._path}: {error}") from error

    def _refusal(self) -> StoreError:
        return StoreError(f"cannot write to the database {self._path}: {self._why_read_only}")

    def _writer(self) -> sqlite3.Connection:
        if isinstance(self._db, Reader):
            raise self._refusal()
        return self._db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guarded(), self._writer() as db:
            db.execute("BEGIN IMMEDIATE")
            yield

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._guarded():
            if isinstance(self._db, Reader):
                return self._db.rows(sql, values)
            return self._db.execute(sql, values).fetchall()

    def change(self, sql: str, *values: object) -> int:
        """Returns how many rows were changed."""
        return self.change_many(sql, [values])

    def change_many(self, sql: str, rows: Iterable[Sequence[object]]) -> int:
        with self._guarded():
            return self._writer().executemany(sql, rows).rowcount

    def close(self) -> None:
        self._db.close()


def _check_library() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        found, needed = (
            ".".join(map(str, version)) for version in (sqlite3.sqlite_version_info, OLDEST_SQLITE)
        )
        raise StoreError(f"this Python has SQLite {found}, and songsearch needs {needed} or later")


def _why_read_only(path: Path, drive: Drive) -> str | None:
    if drive is Drive.NO_LOCKS:
        return NO_LOCKS
    if not os.access(path.parent, os.W_OK):
        return "its folder is read-only"
    if _is_read_only(path):
        return "the file is read-only"
    for file in side_files(path):
        if _is_read_only(file):
            return f"{file.name} is read-only or another user's"
    return None


def _is_read_only(file: Path) -> bool:
    """False if it is missing, also when another process makes or deletes it meanwhile."""
    return file.exists() and not os.access(file, os.W_OK) and file.exists()


def _share_side_files(path: Path) -> None:
    """SQLite gives them the file's permissions but our group, which would lock out the file's."""
    if sys.platform != "win32":
        for file in side_files(path):
            with suppress(OSError):
                os.chown(file, -1, path.stat().st_gid, follow_symlinks=False)
