"""The index of titles, artists and lyrics. It is built at the first search by words.

An edit changes a track's words and not its features, so its key holds its revision too.
"""

import hashlib
import inspect
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import anyascii
import numpy as np

from songsearch._db import Store, StoreError, TrackDocument, UnreachableError
from songsearch._db.store import CHECKSUM_MODULUS
from songsearch._symbolic_search.segments import Arrays
from songsearch._symbolic_search.text.index import Text, index_texts
from songsearch._symbolic_search.text.matcher import NAME
from songsearch.index.segment_cache import SegmentCache
from songsearch.index.track_texts import track_texts

SEGMENT_CHARACTERS = 20_000_000
TRACK_CHARACTERS = 100  # that a track costs beside its text
MAX_SINGLE_READS = 2000  # for more tracks, it is faster to read the whole catalogue
KEY_MODULUS = 1 << 63
READERS = (
    "_transcribe.io.lyrics",
    "_transcribe.io.ultrastar",
    "catalogue.fields",
    "catalogue.track",
)


class TrackWords(NamedTuple):
    texts: list[Text]
    is_outdated: bool  # a score that release 0.1 read, without its lyrics


class WordIndex(SegmentCache[TrackWords]):
    def __init__(self, store: Store, cache: Path) -> None:
        self._store = store
        super().__init__(cache, f"the words of {store.name}", _readers_digest(), SEGMENT_CHARACTERS)

    def outdated(self, only: Collection[str] | None = None) -> int:
        """How many scores may have lyrics that have not been read yet."""
        return self._count("outdated", only)

    def _stored_checksum(self) -> tuple[int, int]:
        state = self._store.state()
        return state.tracks, state.stamps + state.revisions

    def _stored_keys(self) -> dict[int, str]:
        return {_key(stamp, revision): i for i, stamp, revision in self._store.track_revisions()}

    def _read(self, ids: dict[int, str]) -> Iterator[tuple[int, TrackWords]]:
        is_few = len(ids) <= MAX_SINGLE_READS
        for track in self._tracks(ids.values()) if is_few else self._store.tracks():
            with suppress(KeyError, TypeError, AttributeError):  # `db check` names the damage
                if (key := _key(track["stamp"], track["revision"])) in ids:
                    is_outdated = track["type"] == "score" and "made_by" not in track["analysis"]
                    yield key, TrackWords(track_texts(self._store, track), is_outdated)

    def _tracks(self, ids: Iterable[str]) -> Iterator[TrackDocument]:
        for track_id in ids:
            try:
                if track := self._store.track(track_id):
                    yield track
            except UnreachableError:
                raise
            except StoreError:
                continue  # a damaged document

    def _size(self, track: TrackWords) -> int:
        return TRACK_CHARACTERS + sum(len(line.text) for text in track.texts for line in text.lines)

    def _arrays(self, batch: dict[int, TrackWords]) -> Arrays:
        indexed = index_texts([track.texts for track in batch.values()])
        arrays = {f"{NAME}.{name}": array for name, array in indexed.items()}
        return arrays | {"outdated": np.array([track.is_outdated for track in batch.values()])}


def _key(stamp: int, revision: int) -> int:
    """Modulo CHECKSUM_MODULUS it is the sum of the two, which the database can add up."""
    return (stamp + revision + revision * CHECKSUM_MODULUS) % KEY_MODULUS


@cache
def _readers_digest() -> str:
    """Of what decides a track's words, outside the packages that every index is keyed by."""
    hashed = hashlib.sha256(anyascii.__version__.encode())
    for name in READERS:
        hashed.update(Path(inspect.getfile(import_module(f"songsearch.{name}"))).read_bytes())
    return hashed.hexdigest()
