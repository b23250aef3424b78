"""The search index: a cache of memory-mapped arrays, in segments that never change.

Every stored analysis has a random stamp, and a segment lists the stamps that it holds. Before each
search the database's checksum of stamps is compared with the index's, so the index is never stale,
whoever wrote to the database, and any part of it may be deleted at any time. A damaged segment is
deleted, and so built again.
"""

import logging
import math
import secrets
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError

import numpy as np

from songsearch._db import Store
from songsearch._db.store import CHECKSUM_MODULUS
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures
from songsearch._transcribe.core.notes import Bools
from songsearch.features.kinds import Kinds
from songsearch.features.packing import UNPACK_ERRORS, unpack
from songsearch.index import folders, verification
from songsearch.index.array_file import is_intact, map_arrays, save_arrays

SEGMENT_NOTES = 1_000_000  # bounds the memory that building one takes
FRAMES_PER_NOTE = 3  # of landmarks, which cost as much
MERGE_COUNT = 8  # segments of about one size that become one
REBUILT_LIVE_SHARE = 0.5  # a segment is built again when no more of its tracks are left

logger = logging.getLogger("songsearch")


@dataclass
class Segment:
    # For each track "stamps", "ids", "sizes", "partial" (fingerprints only) and "outdated"; and
    # the matchers' arrays, as "index_name.array".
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


def _size(track: TrackFeatures) -> int:
    return len(track.notes) + int(track.landmarks["frame"].max(initial=0)) // FRAMES_PER_NOTE


class Index:
    """An `only` is the ids of the tracks to consider, or None for all. It must not change later."""

    def __init__(self, store: Store, cache: Path) -> None:
        self._store = store
        self._kinds = Kinds()
        self._folder = folders.index_folder(cache, store.name, self._kinds.digest)
        self._segments: list[Segment] = []
        self._checksum: tuple[int, int] | None = None
        self._lock = threading.Lock()
        self.uncovered: list[str] = []  # the ids of tracks whose analysis cannot be read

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

    def fingerprints_only(self, only: Collection[str] | None = None) -> int:
        """How many recordings have no notes yet, as of the last refresh."""
        return self._count("partial", only)

    def outdated(self, only: Collection[str] | None = None) -> int:
        """How many tracks have older features or lack a new kind. They are still searched."""
        return self._count("outdated", only)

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
        """Catch up with the database. If no features have changed, that costs one query."""
        with self._lock:
            if self._checksum is None:
                folders.delete_older_folders(self._folder, self._store.name)
            checksum = self._store.checksum()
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
        """Whether the segments, less the stamps last known to be gone, are the whole database."""
        gone, self.uncovered, count, total = np.zeros(0, int), [], 0, 0
        with suppress(OSError, ValueError):
            if is_intact(self._folder / "gone"):
                gone = map_arrays(self._folder / "gone")["stamps"]
        for segment in self._segments:
            segment.live = ~np.isin(segment.arrays["stamps"], gone)
            count += int(segment.live.sum())
            total += int((segment.arrays["stamps"][segment.live] % CHECKSUM_MODULUS).sum())
        return checksum == (count, total)

    def _catch_up(self) -> None:
        missing, kept = self._store.stamps(), list[Segment]()
        old, self._segments = self._segments, kept
        tiers = [segment.tier for segment in old]
        for segment in sorted(old, key=lambda s: -len(s.arrays["stamps"])):
            stamps = segment.arrays["stamps"].tolist()
            segment.live = np.array([stamp in missing for stamp in stamps])
            small = segment.arrays["sizes"].sum() < SEGMENT_NOTES / MERGE_COUNT
            crowded = tiers.count(segment.tier) >= MERGE_COUNT
            if segment.live.mean() <= REBUILT_LIVE_SHARE or (small and crowded):
                segment.delete()
            else:
                kept.append(segment)
                for stamp in stamps:
                    missing.pop(stamp, None)
        built = [self._build(batch, missing) for batch in self._batches(list(missing))]
        covered = {stamp for segment in built for stamp in segment.arrays["stamps"].tolist()}
        self.uncovered = [track for stamp, track in missing.items() if stamp not in covered]
        self._segments = kept + built
        gone = [segment.arrays["stamps"][~segment.live] for segment in kept]
        with suppress(OSError):
            save_arrays(
                self._folder / "gone", {"stamps": np.concatenate([np.zeros(0, int), *gone])}
            )

    def _batches(self, stamps: list[int]) -> Iterator[dict[int, TrackFeatures]]:
        batch: dict[int, TrackFeatures] = {}
        size = 0
        for stamp, packed in self._store.features(stamps):
            with suppress(*UNPACK_ERRORS):
                batch[stamp] = unpack(packed)
                size += _size(batch[stamp])
            if size >= SEGMENT_NOTES:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _build(self, batch: dict[int, TrackFeatures], ids: dict[int, str]) -> Segment:
        tracks = list(batch.values())
        analyses = self._store.analyses(batch)
        outdated = {stamp for stamp, analysis in analyses if self._kinds.is_outdated(analysis)}
        arrays = {
            "stamps": np.array(list(batch), np.int64),
            "ids": np.array([ids[stamp] for stamp in batch]),
            "sizes": np.array([_size(track) for track in tracks]),
            "partial": np.array([track.is_recording and not len(track.chroma) for track in tracks]),
            "outdated": np.array([stamp in outdated for stamp in batch]),
        }
        for index_name, matcher in {m.index_name: m for m in MATCHERS.values()}.items():
            arrays |= {f"{index_name}.{name}": a for name, a in matcher.index(tracks).items()}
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
