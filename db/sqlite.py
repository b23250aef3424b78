"""The embedded store: JSON documents in one SQLite file."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import cast

from songsearch._db.documents import (
    AnalysisDocument,
    Document,
    Matching,
    SightingDocument,
    TrackDocument,
)
from songsearch._db.sqlite_file import SqliteFile
from songsearch._db.store import (
    CHECKSUM_MODULUS,
    COUNTED,
    DETAILS,
    REJECTED,
    State,
    StoreError,
    check_size,
    next_revision,
)

PAGE_ROWS = 500
NO_DETAILS: Document = {name: [] for name in DETAILS}  # of a track whose features were lost
SCHEMA = (
    "CREATE TABLE tracks (id TEXT NOT NULL UNIQUE, content_hash TEXT NOT NULL UNIQUE,"
    " stamp INTEGER NOT NULL UNIQUE, revision INTEGER NOT NULL, document TEXT NOT NULL)",
    # Bulky, so kept apart from what a listing reads.
    "CREATE TABLE features (stamp INTEGER PRIMARY KEY, details TEXT NOT NULL, data BLOB NOT NULL)",
    "CREATE TABLE sightings (path TEXT PRIMARY KEY, document TEXT NOT NULL)",
    "CREATE TABLE queries (id TEXT NOT NULL UNIQUE, time TEXT NOT NULL, mode TEXT, outcome TEXT,"
    " feedback TEXT, found TEXT, document TEXT NOT NULL)",
    # Counting reads these indexes alone.
    *(f"CREATE INDEX queries_by_{field} ON queries ({field}, time)" for field in COUNTED),
    "CREATE INDEX tracks_revised ON tracks (revision)",
    "CREATE INDEX queries_by_time ON queries (time, id, found)",
)
logger = logging.getLogger("songsearch")


class SqliteStore:
    def __init__(self, path: Path, create: bool) -> None:
        self.name = os.path.realpath(path)
        if not create and not os.path.exists(path):
            raise StoreError(f"there is no database {self.name}")
        self._file = SqliteFile(Path(self.name), SCHEMA)
        self._rows = self._file.rows

    def insert_track(self, track: TrackDocument, features: bytes) -> bool:
        check_size(track)
        with self._file.transaction():
            stored = self._file.change(
                "INSERT INTO tracks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                *(track[key] for key in ("id", "content_hash", "stamp", "revision")),
                _heading(track),
            )
            if stored:
                self._put_features(track, features)
        return bool(stored)

    def update_track(self, track: TrackDocument, features: bytes | None = None) -> bool:
        check_size(track)
        revised: TrackDocument = {**track, "revision": next_revision(track)}
        with self._file.transaction():
            old = self._rows("SELECT stamp FROM tracks WHERE id = ?", track["id"])
            stored = self._file.change(
                "UPDATE OR IGNORE tracks SET content_hash = ?, stamp = ?, revision = ?,"
                " document = ? WHERE id = ? AND revision = ?",
                *(revised[key] for key in ("content_hash", "stamp", "revision")),
                *(_heading(revised), track["id"], track["revision"]),
            )
            if stored and features is not None:
                self._file.change("DELETE FROM features WHERE stamp = ?", *old[0])
                self._put_features(track, features)
        return bool(stored)

    def _put_features(self, track: TrackDocument, features: bytes) -> None:
        details = json.dumps({name: value for name, value in track.items() if name in DETAILS})
        sql = "INSERT INTO features VALUES (?, ?, ?)"
        self._file.change(sql, track["stamp"], details, features)

    def delete_track(self, track_id: str) -> None:
        with self._file.transaction():
            for (stamp,) in self._rows("SELECT stamp FROM tracks WHERE id = ?", track_id):
                self._file.change("DELETE FROM tracks WHERE id = ?", track_id)
                self._file.change("DELETE FROM features WHERE stamp = ?", stamp)

    def track(self, track_id: str) -> TrackDocument | None:
        return self._whole_track("id", track_id)

    def track_with_content(self, content_hash: str) -> TrackDocument | None:
        return self._whole_track("content_hash", content_hash)

    def _whole_track(self, column: str, value: str) -> TrackDocument | None:
        sql = "SELECT document, details FROM tracks LEFT JOIN features USING (stamp)"
        for document, details in self._rows(f"{sql} WHERE {column} = ?", value):
            heading = _decode(document, "added")
            return cast(TrackDocument, heading | (json.loads(details) if details else NO_DETAILS))
        return None

    def tracks(self, skip: int = 0, *, brief: bool = False) -> Iterator[TrackDocument]:
        for document in self._documents("tracks", skip):
            try:
                yield cast(TrackDocument, _decode(document, "added"))
            except StoreError as error:  # the others can still be listed, and backed up
                logger.warning("%s", error)

    def _documents(self, table: str, skip: int = 0) -> Iterator[str]:
        """In pages, so that a slow reader never holds a lock."""
        sql = f"SELECT rowid, document FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ? OFFSET ?"
        page = self._rows(sql, 0, PAGE_ROWS, skip)
        while page:
            yield from (document for _, document in page)
            page = self._rows(sql, page[-1][0], PAGE_ROWS, 0)

    def features(self, stamps: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        for stamp in stamps:
            yield from self._rows("SELECT stamp, data FROM features WHERE stamp = ?", stamp)

    def analyses(self, stamps: Iterable[int]) -> Iterator[tuple[int, AnalysisDocument]]:
        sql = (
            "SELECT json_extract(document, '$.analysis') FROM tracks"
            " WHERE stamp = ? AND json_valid(document)"
            " AND json_type(document, '$.analysis.model') IS NOT NULL"
        )
        for stamp in stamps:
            for (analysis,) in self._rows(sql, stamp):
                yield stamp, json.loads(analysis)

    def stamps(self) -> dict[int, str]:
        return dict(self._rows("SELECT stamp, id FROM tracks"))

    def count(self) -> int:
        return int(self._rows("SELECT count(*) FROM tracks")[0][0])

    def checksum(self) -> tuple[int, int]:
        [(count, total)] = self._rows(
            "SELECT count(*), sum(stamp % ?) FROM tracks", CHECKSUM_MODULUS
        )
        return count, total or 0

    def revisions(self) -> int:
        return self._rows("SELECT sum(revision) FROM tracks WHERE revision > 0")[0][0] or 0

    def state(self) -> State:
        return State(*self.checksum(), self.revisions())

    def track_revisions(self) -> list[tuple[str, int, int]]:
        return self._rows("SELECT id, stamp, revision FROM tracks")

    def sighting(self, path: str) -> SightingDocument | None:
        rows = self._rows("SELECT document FROM sightings WHERE path = ?", path)
        return json.loads(rows[0][0]) if rows else None

    def put_sighting(self, sighting: SightingDocument) -> None:
        sql = "REPLACE INTO sightings VALUES (?, ?)"
        self._file.change(sql, sighting["path"], _encode(sighting))

    def sightings(self) -> Iterator[SightingDocument]:
        return map(json.loads, self._documents("sightings"))

    def log_queries(self, queries: Sequence[Document]) -> None:
        with self._file.transaction():
            sql = "INSERT OR IGNORE INTO queries VALUES (?, ?, ?, ?, ?, ?, ?)"
            self._file.change_many(sql, map(_query_row, queries))

    def query(self, query_id: str) -> Document | None:
        rows = self._rows("SELECT document FROM queries WHERE id = ?", query_id)
        return _decode(rows[0][0], "time") if rows else None

    def amend_query(self, query_id: str, fields: Document) -> None:
        with self._file.transaction():
            if query := self.query(query_id):
                sql = "REPLACE INTO queries VALUES (?, ?, ?, ?, ?, ?, ?)"
                self._file.change(sql, *_query_row(query | fields))

    def count_queries(
        self,
        field: str,
        value: str,
        since: datetime,
        until: datetime | None = None,
        matching: Matching | None = None,
    ) -> int:
        assert field in COUNTED
        condition, values = _condition(matching)
        sql = f"SELECT count(*) FROM queries WHERE {field} = ? AND time >= ? AND time < ?"
        span = _timestamp(since), _timestamp(until) if until else "~"
        return int(self._rows(sql + condition, value, *span, *values)[0][0])

    def most_found(
        self, count: int, since: datetime, among: int, matching: Matching | None = None
    ) -> list[tuple[str, int]]:
        condition, values = _condition(matching)
        sql = (
            "SELECT found, count(*) FROM (SELECT found, feedback FROM queries"
            f" WHERE time >= ?{condition} ORDER BY time DESC, id DESC LIMIT ?)"
            " WHERE found IS NOT NULL AND coalesce(feedback, '') NOT IN (?, ?)"
            " GROUP BY found ORDER BY 2 DESC, 1 LIMIT ?"
        )
        return self._rows(sql, _timestamp(since), *values, among, *REJECTED, count)

    def first_query_time(self) -> datetime | None:
        [(first,)] = self._rows("SELECT min(time) FROM queries")
        return datetime.fromisoformat(first) if first else None

    def queries(
        self, since: datetime | None = None, matching: Matching | None = None
    ) -> Iterator[Document]:
        condition, values = _condition(matching)
        sql = (
            "SELECT time, id, document FROM queries WHERE time >= ? AND (time, id) < (?, ?)"
            f"{condition} ORDER BY time DESC, id DESC LIMIT ?"
        )
        first, last = _timestamp(since) if since else "", ("~", "")
        while page := self._rows(sql, first, *last, *values, PAGE_ROWS):
            yield from (_decode(document, "time") for _, _, document in page)
            last = page[-1][:2]

    def prune_queries(self, before: datetime) -> int:
        return self._file.change("DELETE FROM queries WHERE time < ?", _timestamp(before))

    def damage(self) -> list[str]:
        found = [line for (line,) in self._rows("PRAGMA integrity_check(10)") if line != "ok"]
        for table in ("tracks", "queries"):
            unreadable = self._rows(f"SELECT id FROM {table} WHERE NOT json_valid(document)")
            found += [f"{name}: its document in {table} is damaged" for (name,) in unreadable]
        return found

    def sweep(self) -> int:
        return 0  # a transaction leaves nothing half done

    def close(self) -> None:
        self._file.close()


def _condition(matching: Matching | None) -> tuple[str, list[str]]:
    """More of a WHERE clause on queries, and its values."""
    sql, values = "", []
    for field, value in (matching or {}).items():
        if field in COUNTED:
            sql += f" AND +{field} = ?"  # the plus keeps the planner on the index by time
            values.append(value)
        else:
            sql += " AND CASE WHEN json_valid(document) THEN json_extract(document, ?) END = ?"
            values += [f"$.{field}", value]
    return sql, values


def _timestamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="milliseconds")


def _encode(document: Mapping[str, object]) -> str:
    return json.dumps(document, default=_timestamp)


def _query_row(query: Document) -> tuple[object, ...]:
    counted = (query[name] for name in (*COUNTED, "found"))
    return query["id"], _timestamp(query["time"]), *counted, _encode(query)


def _heading(track: TrackDocument) -> str:
    return _encode({key: value for key, value in track.items() if key not in DETAILS})


def _decode(text: str, time_field: str) -> Document:
    try:
        document: Document = json.loads(text)
        document[time_field] = datetime.fromisoformat(document[time_field])
    except (ValueError, KeyError, TypeError):
        raise StoreError("a document in the database is damaged: see `db check`") from None
    return document
