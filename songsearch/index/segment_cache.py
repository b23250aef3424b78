"""An index as a cache of memory-mapped arrays, in segments that never change.

Each stored track has a key that changes with what is indexed of it, and a segment lists the keys
that it holds. Before each search the database's checksum of keys is compared with the index's, so
the index is never stale, whoever wrote to the database, and any part of it may be deleted at any
time. A damaged segment is deleted, and so built again.
"""

import logging
import math
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import Generic, TypeVar

import numpy as np

from songsearch._db.store import CHECKSUM_MODULUS
from songsearch._symbolic_search.segments import Arrays, IndexSegment
from songsearch._transcribe.core.notes import Bools
from songsearch.index import folders, verification
from songsearch.index.array_file import is_intact, map_arrays, save_arrays

MERGE_COUNT = 8  # segments of about one size that become one
REBUILT_LIVE_SHARE = 0.5  # a segment is built again when no more of its tracks are left

T = TypeVar("T")
logger = logging.getLogger("songsearch")


@dataclass
class Segment:
    # For each track "keys", "ids" and "sizes"; and the matchers' arrays, as "index_name.array".
    arrays: Arrays
    file: Path | None  # None when the cache cannot be written
    live: Bools = field(default_factory=lambda: np.zeros(0, bool))
    _only: Collection[str] | None = None  # the last one asked for, which every matcher shares
    _in_only: Bools = field(default_factory=lambda: np.zeros(0, bool))

    def __post_init__(self) -> None:
        self._version = verification.version(self.file) if self.file else None

    @property
    def is_overwritten(self) -> bool:
        """A mapping shows later writes to its file, and outlasts its deletion."""
        return bool(self.file and verification.version(self.file) not in (self._version, None))

    @property
    def tier(self) -> int:
        return int(math.log(1 + self.arrays["sizes"].sum(), MERGE_COUNT))

    def among(self, only: Collection[str] | None) -> Bools:
        if only is None:
            return self.live
        if only is not self._only:
            self._in_only = np.array([i in only for i in self.arrays["ids"].tolist()])
            self._only = only
        return self.live & self._in_only

    def delete(self) -> None:
        self.arrays = {}  # Windows deletes no file while it is mapped
        if self.file:
            _delete(self.file)


def _delete(file: Path) -> None:
    for each in (verification.mark_of(file), file):
        with suppress(OSError):
            each.unlink()


class SegmentCache(ABC, Generic[T]):
    """`T` is what is indexed of a track.

    An `only` is the ids of the tracks to consider, or None for all. It must not change later.
    """

    def __init__(self, cache: Path, name: str, digest: str, segment_size: int) -> None:
        """`name` tells it from other indexes, and `digest` from its own older versions."""
        self._name = name
        self._folder = folders.index_folder(cache, name, digest)
        self._segment_size = segment_size
        self._segments: list[Segment] = []
        self._checksum: tuple[int, int] | None = None
        self._lock = threading.Lock()
        self.uncovered: list[str] = []  # the ids of tracks that cannot be read
        self._track_count = 0

    @abstractmethod
    def _stored_checksum(self) -> tuple[int, int]:
        """The number of tracks, and a sum that equals their keys' modulo CHECKSUM_MODULUS."""

    @abstractmethod
    def _stored_keys(self) -> dict[int, str]:
        """Each track's id, by its key."""

    @abstractmethod
    def _read(self, ids: dict[int, str]) -> Iterator[tuple[int, T]]:
        """The tracks with some of those keys, less any that are gone or damaged."""

    @abstractmethod
    def _size(self, track: T) -> int:
        """What it costs to index, in the unit of `segment_size`."""

    @abstractmethod
    def _arrays(self, batch: dict[int, T]) -> Arrays:
        """The rest of a segment's arrays, for some tracks by their keys."""

    def segments(self, index_name: str, only: Collection[str] | None = None) -> list[IndexSegment]:
        """The segments that hold anything for one matcher, as of the last refresh."""
        segments, prefix = [], f"{index_name}."
        with self._lock:
            for segment in self._segments:
                mask = segment.among(only) & segment.arrays[f"{prefix}indexed"]
                if mask.any():
                    arrays = {n.removeprefix(prefix): a for n, a in segment.arrays.items()}
                    segments.append(IndexSegment(arrays, segment.arrays["ids"], mask))
        return segments

    def track_count(self) -> int:
        """The tracks in the database, as of the last refresh."""
        return self._track_count

    def _count(self, flag: str, only: Collection[str] | None) -> int:
        with self._lock:
            return sum(int((s.among(only) & s.arrays[flag]).sum()) for s in self._segments)

    def discard(self) -> None:
        """Delete the index, which the next refresh builds anew."""
        with self._lock:
            self._segments, self._checksum = [], None
            folders.delete_index_files(self._folder)

    def damage(self) -> list[str]:
        """Verify every segment. The next search builds a damaged one again."""
        problems = []
        for file in self._files():
            with suppress(OSError):  # another process has just merged it
                if not verification.verify(file):
                    problems.append(f"the index file {file} is damaged: the next search mends it")
        if problems:
            with self._lock:
                self._checksum = None
        return problems

    def refresh(self) -> None:
        """Catch up with the database. If no key has changed, that costs one query."""
        with self._lock:
            if self._checksum is None:
                folders.delete_older_folders(self._folder, self._name)
            checksum = self._stored_checksum()
            self._track_count = checksum[0]
            if checksum == self._checksum and not any(s.is_overwritten for s in self._segments):
                return
            scrubbed = [] if self._segments else verification.due_for_scrubbing(self._files())
            self._checksum = None  # in case it fails halfway
            in_memory = [segment for segment in self._segments if segment.file is None]
            self._segments = in_memory + list(self._load(scrubbed))
            if not self._accounts_for(checksum):
                self._catch_up()
            self._checksum = checksum

    def _accounts_for(self, checksum: tuple[int, int]) -> bool:
        """Whether the segments, less the keys last known to be gone, are the whole database."""
        gone, self.uncovered, count, total = np.zeros(0, int), [], 0, 0
        with suppress(OSError, ValueError):
            if is_intact(self._folder / "gone"):
                gone = map_arrays(self._folder / "gone")["keys"]
        for segment in self._segments:
            segment.live = ~np.isin(segment.arrays["keys"], gone)
            count += int(segment.live.sum())
            total += int((segment.arrays["keys"][segment.live] % CHECKSUM_MODULUS).sum())
        return count == checksum[0] and (total - checksum[1]) % CHECKSUM_MODULUS == 0

    def _catch_up(self) -> None:
        missing, kept = self._stored_keys(), list[Segment]()
        old, self._segments = self._segments, kept
        tiers = [segment.tier for segment in old]
        for segment in sorted(old, key=lambda s: -len(s.arrays["keys"])):
            keys = segment.arrays["keys"].tolist()
            segment.live = np.array([key in missing for key in keys])
            small = segment.arrays["sizes"].sum() < self._segment_size / MERGE_COUNT
            crowded = tiers.count(segment.tier) >= MERGE_COUNT
            if segment.live.mean() <= REBUILT_LIVE_SHARE or (small and crowded):
                segment.delete()
            else:
                kept.append(segment)
                for key in keys:
                    missing.pop(key, None)
        built = [self._build(batch, missing) for batch in self._batches(missing)]
        covered = {key for segment in built for key in segment.arrays["keys"].tolist()}
        self.uncovered = [track for key, track in missing.items() if key not in covered]
        self._segments = kept + built
        gone = [segment.arrays["keys"][~segment.live] for segment in kept]
        with suppress(OSError):
            save_arrays(self._folder / "gone", {"keys": np.concatenate([np.zeros(0, int), *gone])})

    def _batches(self, ids: dict[int, str]) -> Iterator[dict[int, T]]:
        batch: dict[int, T] = {}
        size = 0
        for key, track in self._read(ids):
            batch[key] = track
            size += self._size(track)
            if size >= self._segment_size:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _build(self, batch: dict[int, T], ids: dict[int, str]) -> Segment:
        arrays = {
            "keys": np.array(list(batch), np.int64),
            "ids": np.array([ids[key] for key in batch]),
            "sizes": np.array([self._size(track) for track in batch.values()]),
        }
        arrays |= self._arrays(batch)
        live = np.ones(len(batch), bool)
        file = self._folder / f"{secrets.token_hex(folders.NAME_CHARACTERS // 2)}.segment"
        with suppress(OSError):  # a full or read-only disk costs speed, not answers
            save_arrays(file, arrays)
            if verification.verify(file):
                return Segment(map_arrays(file), file, live)
        return Segment(arrays, None, live)

    def _files(self) -> list[Path]:
        return folders.files_named(self._folder, folders.SEGMENT_FILE)

    def _load(self, scrubbed: Collection[Path]) -> Iterator[Segment]:
        mapped = {s.file: s.arrays for s in self._segments if not s.is_overwritten}
        for file in self._files():
            is_sound = verification.verify if file in scrubbed else verification.is_sound
            try:
                if is_sound(file):
                    yield Segment(mapped.get(file) or map_arrays(file), file)
                    continue
            except OSError:
                continue  # another process has just merged it, or it is another user's
            except (ValueError, EOFError, SyntaxError, TokenError):
                pass  # a header has decayed since it was verified
            logger.warning("a damaged part of the index is built again")
            _delete(file)
