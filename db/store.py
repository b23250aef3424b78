"""What every back end does. docs/storage.md describes the documents."""

import json
import secrets
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from songsearch._db.documents import (
    AnalysisDocument,
    Document,
    Matching,
    SightingDocument,
    TrackDocument,
)

FORMAT_VERSION = 1
DETAILS = ("strings", "sections")  # bulky fields of a track, which change only with its features
LISTED = ("files", "type", "duration", "added", "metadata", "ranges", "measured")  # and the id
COUNTED = ("mode", "outcome", "feedback")  # the fields by which queries are counted
REJECTED = ("later", "none")  # the feedback on a first result that was wrong
CHECKSUM_MODULUS = 1 << 32  # small enough that a sum over a billion tracks fits 64 bits
MAX_TRACK_BYTES = 16_000_000  # as JSON, which leaves room within MongoDB's 16 MiB of BSON
MAX_REVISION_STEP = 1 << 20


def next_revision(track: TrackDocument) -> int:
    """By a random step, so that edits to a restored backup do not repeat a sum of revisions."""
    return track["revision"] + 1 + secrets.randbelow(MAX_REVISION_STEP)


class State(NamedTuple):
    """Changes whenever any track does."""

    tracks: int
    stamps: int  # their sum, each modulo CHECKSUM_MODULUS
    revisions: int  # their sum


class StoreError(Exception):
    """The database cannot be used; the message is one line and holds no password."""


class UnreachableError(StoreError):
    """The server does not answer. It may be back in a moment."""


class TooLargeError(StoreError):
    """A track's document is past the limit, which is the same in every back end."""


def check_size(track: TrackDocument) -> None:
    text = json.dumps(track, ensure_ascii=False, default=str)
    if len(text.encode(errors="replace")) > MAX_TRACK_BYTES:
        raise TooLargeError(
            f"track {track['id']} was not saved:"
            f" its fields and ranges would pass the limit of {MAX_TRACK_BYTES // 10**6} MB"
        )


def check_format(name: str, version: int) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{name} has format {version}, from a newer songsearch: upgrade to open it"
        )


class Store(Protocol):
    """A track has `id`, `content_hash`, `revision`, and a `stamp` that names its features.

    Storing a track that is too large raises TooLargeError, and changes nothing.
    """

    name: str  # safe to show

    def insert_track(self, track: TrackDocument, features: bytes) -> bool:
        """Store a track whole. False, and nothing stored, if its content is there already."""

    def update_track(self, track: TrackDocument, features: bytes | None = None) -> bool:
        """Replace a track and raise its revision; new features need a new stamp.

        False, and nothing changed, if someone else changed or deleted the track since it was
        read, or another track has its content.
        """

    def delete_track(self, track_id: str) -> None: ...

    def track(self, track_id: str) -> TrackDocument | None: ...

    def track_with_content(self, content_hash: str) -> TrackDocument | None: ...

    def tracks(self, skip: int = 0, *, brief: bool = False) -> Iterator[TrackDocument]:
        """Every track after the first `skip`, oldest first, without its DETAILS.

        If `brief`, it may lack all but the LISTED fields.
        """

    def count(self) -> int: ...

    def features(self, stamps: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        """The features with these stamps, in any order, less any that are gone."""

    def analyses(self, stamps: Iterable[int]) -> Iterator[tuple[int, AnalysisDocument]]:
        """The `analysis` of the tracks with these stamps, less any that are gone or damaged."""

    def stamps(self) -> dict[int, str]:
        """Each track's id, by its stamp."""

    def checksum(self) -> tuple[int, int]:
        """The number of tracks and the sum of their stamps, each modulo CHECKSUM_MODULUS."""

    def revisions(self) -> int:
        """The sum of all revisions: with the checksum, it changes whenever any track does."""

    def state(self) -> State:
        """The checksum and the revisions, at little cost while no track changes."""

    def track_revisions(self) -> list[tuple[str, int, int]]:
        """Each track's id, stamp and revision."""

    def sighting(self, path: str) -> SightingDocument | None:
        """What was last stored about the file at a path."""

    def put_sighting(self, sighting: SightingDocument) -> None: ...

    def sightings(self) -> Iterator[SightingDocument]: ...

    def log_queries(self, queries: Sequence[Document]) -> None:
        """Store those whose ids are new."""

    def query(self, query_id: str) -> Document | None: ...

    def amend_query(self, query_id: str, fields: Document) -> None: ...

    def count_queries(
        self,
        field: str,
        value: str,
        since: datetime,
        until: datetime | None = None,
        matching: Matching | None = None,
    ) -> int:
        """Those from `since` to before `until` with a value in one of the COUNTED fields."""

    def most_found(
        self, count: int, since: datetime, among: int, matching: Matching | None = None
    ) -> list[tuple[str, int]]:
        """The commonest values of `found` among the latest queries, with their counts.

        Those with the feedback `later` or `none` found the wrong track, and do not count.
        """

    def first_query_time(self) -> datetime | None: ...

    def queries(
        self, since: datetime | None = None, matching: Matching | None = None
    ) -> Iterator[Document]:
        """Logged queries, newest first."""

    def prune_queries(self, before: datetime) -> int:
        """Delete older queries and return how many."""

    def damage(self) -> list[str]:
        """What the back end's own check finds wrong with its files."""

    def sweep(self) -> int:
        """Delete what writers that were killed long ago left unfinished; returns how much."""

    def close(self) -> None: ...
