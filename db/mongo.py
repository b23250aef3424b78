"""The shared store. It needs no transactions, so a standalone server will do."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice
from typing import Any, NamedTuple, cast

from bson import ObjectId, decode_all
from pymongo import MongoClient, WriteConcern, errors
from pymongo.collection import Collection

from songsearch._db.documents import (
    AnalysisDocument,
    Document,
    Matching,
    SightingDocument,
    TrackDocument,
)
from songsearch._db.mongo_errors import OLDEST_WIRE_VERSION, TOO_OLD, explained
from songsearch._db.store import (
    CHECKSUM_MODULUS,
    COUNTED,
    DETAILS,
    FORMAT_VERSION,
    LISTED,
    REJECTED,
    State,
    StoreError,
    TooLargeError,
    check_format,
    check_size,
    next_revision,
)

DEFAULT_DATABASE = "songsearch"
TIMEOUT_MS = 3000
PIECE_BYTES = 4 << 20  # a document ends at 16 MB
STAMPS_PER_REQUEST = 500
TRACKS_PER_BATCH = 2000
QUERIES_PER_BATCH = 500
DUPLICATE_KEY = 11000
ABANDONED_AFTER = timedelta(hours=1)  # older features without a track will not get one
CHANGES = {"_id": "changes"}  # a counter that each writer raises after it has changed a track
# A writer of release 0.1, or one that is killed just then, does not. So the counter is trusted
# only for so long.
TRUSTED_SECONDS = 30


class KnownState(NamedTuple):
    state: State
    changes: Document | None
    until: float


class MongoStore:
    def __init__(self, uri: str, create: bool) -> None:
        scheme, address = uri.split("://", 1)
        hosts = re.split("[/?]", address.rpartition("@")[2])[0]
        self.name = f"{scheme}://{hosts}"
        self._known: KnownState | None = None
        try:
            # The driver would take part of such a password for a host.
            if re.search("[/?].*@", address):
                raise ValueError
            self._client: MongoClient[Document] = MongoClient(
                uri, serverSelectionTimeoutMS=TIMEOUT_MS, connectTimeoutMS=TIMEOUT_MS,
                tz_aware=True, tzinfo=UTC, journal=True,  # what is acknowledged outlasts a crash
                serverMonitoringMode="poll",  # a streaming monitor holds up the end of a process
            )  # fmt: skip
            self._db = self._client.get_default_database(DEFAULT_DATABASE)
        except OSError:  # ssl's errors among them
            raise StoreError("a TLS file that the MongoDB URI names cannot be read") from None
        except (errors.PyMongoError, ValueError):
            # The driver's own message may quote the password.
            raise StoreError(
                "the MongoDB URI is not valid (percent-encode : / ? # @ % in a password or option)"
            ) from None
        self.name += f"/{self._db.name}"
        try:
            self._prepare(create)
        except StoreError:
            self.close()
            raise

    def _prepare(self, create: bool) -> None:
        with self._guarded():
            marker = self._db.songsearch.find_one({"_id": "format"})
            self._check_servers()
            if marker:
                return check_format(self.name, marker["version"])
            if not create:
                raise StoreError(f"there is no catalogue at {self.name}")
            foreign = {"stamp": {"$exists": False}}
            if self._db.tracks.find_one(foreign) or self._db.features.find_one(foreign):
                raise StoreError(f"{self.name} is a database of some other program")
            self._db.tracks.create_index("content_hash", unique=True)
            self._db.tracks.create_index([("stamp", 1), ("_id", 1)])
            self._db.tracks.create_index([("added", 1), ("_id", 1)])
            self._db.tracks.create_index("revision")
            self._db.features.create_index([("stamp", 1), ("piece", 1)], unique=True)
            self._db.queries.create_index(["time", "_id", "found"])
            # Counting reads these indexes alone.
            for field in COUNTED:
                self._db.queries.create_index([field, "time"])
            version = {"$setOnInsert": {"version": FORMAT_VERSION}}
            self._db.songsearch.update_one({"_id": "format"}, version, upsert=True)

    def _check_servers(self) -> None:
        """An older PyMongo accepts older servers."""
        servers = self._client.topology_description.known_servers
        if any(server.max_wire_version < OLDEST_WIRE_VERSION for server in servers):
            raise StoreError(f"cannot use MongoDB at {self.name}: {TOO_OLD}")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except errors.DocumentTooLarge:
            raise TooLargeError(f"a document is too large for MongoDB at {self.name}") from None
        except errors.PyMongoError as error:
            raise explained(error, self.name) from None

    def insert_track(self, track: TrackDocument, features: bytes) -> bool:
        check_size(track)
        with self._guarded():
            # Features go first: they are invisible until a track names their stamp.
            self._put_features(track["stamp"], features)
            try:
                self._db.tracks.insert_one(_stored(track))
            except errors.DuplicateKeyError:
                if not self._db.tracks.find_one({"stamp": track["stamp"]}, ["stamp"]):
                    self._db.features.delete_many({"stamp": track["stamp"]})
                return False
            self._count_change()
        return True

    def update_track(self, track: TrackDocument, features: bytes | None = None) -> bool:
        check_size(track)
        unchanged = {"_id": track["id"], "revision": track["revision"]}
        revised = _stored({**track, "revision": next_revision(track)})
        with self._guarded():
            if features is not None:
                self._put_features(track["stamp"], features)
            try:
                old = self._db.tracks.find_one_and_replace(unchanged, revised, ["stamp"])
            except errors.DuplicateKeyError:
                old = None
            self._count_change()
            if features is not None:
                self._db.features.delete_many({"stamp": (old or track)["stamp"]})
        return old is not None

    def _put_features(self, stamp: int, features: bytes) -> None:
        starts = range(0, max(len(features), 1), PIECE_BYTES)
        pieces = [
            {"stamp": stamp, "piece": i, "of": len(starts), "data": features[at : at + PIECE_BYTES]}
            for i, at in enumerate(starts)
        ]
        _insert_new(self._db.features, pieces)  # an interrupted copy may have left some

    def delete_track(self, track_id: str) -> None:
        with self._guarded():
            if old := self._db.tracks.find_one_and_delete({"_id": track_id}, ["stamp"]):
                self._count_change()
                self._db.features.delete_many({"stamp": old["stamp"]})

    def _count_change(self) -> None:
        unjournalled = self._db.get_collection("songsearch", write_concern=WriteConcern(j=False))
        unjournalled.update_one(CHANGES, {"$inc": {"count": 1}}, upsert=True)

    def track(self, track_id: str) -> TrackDocument | None:
        return self._one_track("_id", track_id)

    def track_with_content(self, content_hash: str) -> TrackDocument | None:
        return self._one_track("content_hash", content_hash)

    def _one_track(self, field: str, value: str) -> TrackDocument | None:
        with self._guarded():
            found = self._db.tracks.find_one({field: {"$eq": value}})
        return _loaded(found) if found else None

    def tracks(self, skip: int = 0, *, brief: bool = False) -> Iterator[TrackDocument]:
        fields = dict.fromkeys(LISTED if brief else DETAILS, brief)
        found = self._db.tracks.find_raw_batches({}, fields, skip, batch_size=TRACKS_PER_BATCH)
        # The server gathers the next batch while this one is decoded.
        with self._guarded(), found.sort(["added", "_id"]), ThreadPoolExecutor(1) as ahead:
            coming = ahead.submit(next, found, None)
            while batch := coming.result():
                coming = ahead.submit(next, found, None)
                yield from map(_loaded, decode_all(cast(bytes, batch), self._db.codec_options))

    def features(self, stamps: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        remaining = iter(stamps)
        with self._guarded():
            while some := list(islice(remaining, STAMPS_PER_REQUEST)):
                found = self._db.features.find({"stamp": {"$in": some}}).sort(["stamp", "piece"])
                for stamp, group in groupby(found, lambda piece: piece["stamp"]):
                    pieces = list(group)
                    if len(pieces) == pieces[0]["of"]:
                        yield int(stamp), b"".join(piece["data"] for piece in pieces)

    def analyses(self, stamps: Iterable[int]) -> Iterator[tuple[int, AnalysisDocument]]:
        remaining = iter(stamps)
        with self._guarded():
            while some := list(islice(remaining, STAMPS_PER_REQUEST)):
                wanted = {"stamp": {"$in": some}, "analysis.model": {"$exists": True}}
                for track in self._db.tracks.find(wanted, ["stamp", "analysis"]):
                    yield int(track["stamp"]), track["analysis"]

    def stamps(self) -> dict[int, str]:
        with self._guarded():
            found = self._db.tracks.find({}, ["stamp"]).sort("stamp")
            return {int(track["stamp"]): track["_id"] for track in found}

    def count(self) -> int:
        with self._guarded():
            return self._db.tracks.count_documents({"stamp": {"$gte": 0}})

    def checksum(self) -> tuple[int, int]:
        totals = {"count": {"$sum": 1}, "sum": {"$sum": {"$mod": ["$stamp", CHECKSUM_MODULUS]}}}
        with self._guarded():
            # Sorting makes the server read the index alone.
            pipeline: list[Document] = [{"$sort": {"stamp": 1}}, {"$group": {"_id": 0, **totals}}]
            for row in self._db.tracks.aggregate(pipeline):
                return row["count"], int(row["sum"])
        return 0, 0

    def revisions(self) -> int:
        total = {"$group": {"_id": 0, "sum": {"$sum": "$revision"}}}
        with self._guarded():
            rows = self._db.tracks.aggregate([{"$match": {"revision": {"$gt": 0}}}, total])
            return sum(row["sum"] for row in rows)

    def state(self) -> State:
        """Adding up 100,000 tracks takes the server longer than a search by words may."""
        with self._guarded():
            changes = self._db.songsearch.find_one(CHANGES)
        known = self._known
        if not known or known.changes != changes or time.monotonic() > known.until:
            state = State(*self.checksum(), self.revisions())
            self._known = known = KnownState(state, changes, time.monotonic() + TRUSTED_SECONDS)
        return known.state

    def track_revisions(self) -> list[tuple[str, int, int]]:
        with self._guarded():
            found = self._db.tracks.find({}, ["stamp", "revision"])
            return [(track["_id"], int(track["stamp"]), track["revision"]) for track in found]

    def sighting(self, path: str) -> SightingDocument | None:
        with self._guarded():
            found = self._db.sightings.find_one({"_id": {"$eq": path}})
        return _loaded(found, "path") if found else None

    def put_sighting(self, sighting: SightingDocument) -> None:
        with self._guarded():
            document = _stored(sighting, "path")
            self._db.sightings.replace_one({"_id": document["_id"]}, document, upsert=True)

    def sightings(self) -> Iterator[SightingDocument]:
        with self._guarded():
            yield from (_loaded(found, "path") for found in self._db.sightings.find())

    def log_queries(self, queries: Sequence[Document]) -> None:
        with self._guarded():
            _insert_new(self._db.queries, [_stored(query) for query in queries])

    def query(self, query_id: str) -> Document | None:
        with self._guarded():
            found = self._db.queries.find_one({"_id": {"$eq": query_id}})
        return _loaded(found) if found else None

    def amend_query(self, query_id: str, fields: Document) -> None:
        with self._guarded():
            self._db.queries.update_one({"_id": {"$eq": query_id}}, {"$set": fields})

    def count_queries(
        self,
        field: str,
        value: str,
        since: datetime,
        until: datetime | None = None,
        matching: Matching | None = None,
    ) -> int:
        # The server counts a range of an index twenty times as fast as it groups one.
        span = {"$gte": since} | ({"$lt": until} if until else {})
        wanted: Document = {field: {"$eq": value}, "time": span}
        if matching:
            wanted = {"$and": [wanted, _wanted(None, matching)]}
        with self._guarded():
            return self._db.queries.count_documents(wanted)

    def most_found(
        self, count: int, since: datetime, among: int, matching: Matching | None = None
    ) -> list[tuple[str, int]]:
        pipeline: list[Document] = [
            {"$match": _wanted(since, matching)},
            {"$sort": {"time": -1, "_id": -1}},
            {"$limit": among},
            {"$match": {"feedback": {"$nin": REJECTED}}},
            {"$group": {"_id": "$found", "count": {"$sum": 1}}},
            {"$match": {"_id": {"$ne": None}}},
            {"$sort": {"count": -1, "_id": 1}},
            {"$limit": count},
        ]
        with self._guarded():
            return [(row["_id"], row["count"]) for row in self._db.queries.aggregate(pipeline)]

    def first_query_time(self) -> datetime | None:
        with self._guarded():
            first = self._db.queries.find_one({}, ["time"], sort=["time"])
        return first["time"] if first else None

    def queries(
        self, since: datetime | None = None, matching: Matching | None = None
    ) -> Iterator[Document]:
        with self._guarded(), self._db.queries.find(_wanted(since, matching)) as found:
            yield from map(
                _loaded, found.sort([("time", -1), ("_id", -1)]).batch_size(QUERIES_PER_BATCH)
            )

    def prune_queries(self, before: datetime) -> int:
        with self._guarded():
            return self._db.queries.delete_many({"time": {"$lt": before}}).deleted_count

    def damage(self) -> list[str]:
        return []  # the server checks whatever it reads, and `validate` would lock out writers

    def sweep(self) -> int:
        old = {"_id": {"$lt": ObjectId.from_datetime(datetime.now(UTC) - ABANDONED_AFTER)}}
        with self._guarded():
            stamps = {piece["stamp"] for piece in self._db.features.find(old, ["stamp"])}
            for stamp in (abandoned := stamps - self.stamps().keys()):
                self._db.features.delete_many({"stamp": stamp} | old)
        return len(abandoned)

    def close(self) -> None:
        self._client.close()


def _insert_new(collection: Collection[Document], documents: list[Document]) -> None:
    try:
        collection.insert_many(documents, ordered=False)
    except errors.BulkWriteError as error:
        refused = {each["code"] for each in error.details["writeErrors"]}
        if refused != {DUPLICATE_KEY} or error.details["writeConcernErrors"]:
            raise


def _wanted(since: datetime | None, matching: Matching | None) -> Document:
    wanted: Document = {field: {"$eq": value} for field, value in (matching or {}).items()}
    return wanted | ({"time": {"$gte": since}} if since else {})


def _stored(document: Mapping[str, object], key: str = "id") -> Document:
    return {"_id" if name == key else name: value for name, value in document.items()}


def _loaded(document: Document, key: str = "id") -> Any:
    """The collection that it came from decides its type."""
    document[key] = document.pop("_id")
    return document
