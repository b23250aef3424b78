"""The search index: a cache of memory-mapped arrays, in segments that never change.

Every stored analysis has a random stamp, and a segment lists the stamps that it holds. Before each
search the database's checksum of stamps is compared with the index's, so the index is never stale,
whoever wrote to the database, and any part of it may be deleted at any time.
"""

import hashlib
import math
import secrets
import shutil
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from db import Store
from db.store import CHECKSUM_MODULUS
from songsearch.features import UNPACK_ERRORS, unpack
from symbolic_search.matchers import MATCHERS
from symbolic_search.matching import Arrays, Shelf, Symbols

LAYOUT_VERSION = 1  # raise it when a matcher would build other arrays
SEGMENT_NOTES = 1_000_000  # bounds the memory that building one takes
MERGE_COUNT = 8  # segments of about one size that become one


@dataclass
class Segment:
    arrays: Arrays  # "stamps", "ids", "sizes", and the matchers' as "index_name.array"
    folder: Path | None  # None when the cache cannot be written
    live: np.ndarray | None = None

    @property
    def tier(self) -> int:
        return int(math.log(1 + self.arrays["sizes"].sum(), MERGE_COUNT))

    def delete(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)


class Index:
    def __init__(self, store: Store, cache: Path) -> None:
        self._store = store
        name = hashlib.sha256(f"{LAYOUT_VERSION} {store.name}".encode(errors="replace"))
        self._folder = cache / name.hexdigest()[:16]
        self._segments: list[Segment] = []
        self._checksum: tuple[int, int] | None = None
        self._lock = threading.Lock()
        self.uncovered = 0

    def shelves(self, index_name: str, only: Collection[str] | None = None) -> list[Shelf]:
        """One matcher's view of the catalogue as of the last refresh, or of some tracks of it."""
        shelves, prefix = [], f"{index_name}."
        with self._lock:
            for segment in self._segments:
                ids, wanted = segment.arrays["ids"], np.asarray(segment.live)
                if only is not None:
                    wanted = wanted & np.array([i in only for i in ids.tolist()])
                arrays = {name.removeprefix(prefix): a for name, a in segment.arrays.items()}
                shelves.append(Shelf(arrays, ids, wanted))
        return shelves

    def refresh(self) -> None:
        with self._lock:
            checksum = self._store.checksum()
            if checksum == self._checksum:
                return
            self._segments = [s for s in self._segments if s.folder is None] + list(self._load())
            held = np.concatenate([np.zeros(0, int), *(s.arrays["stamps"] for s in self._segments)])
            if checksum == (len(held), int((held % CHECKSUM_MODULUS).sum())):
                for segment in self._segments:
                    segment.live = np.ones(len(segment.arrays["stamps"]), bool)
                self.uncovered = 0
            else:
                self._catch_up()
            self._checksum = checksum

    def _catch_up(self) -> None:
        missing, kept = self._store.stamps(), []
        tiers = [segment.tier for segment in self._segments]
        for segment in sorted(self._segments, key=lambda s: -len(s.arrays["stamps"])):
            stamps = segment.arrays["stamps"].tolist()
            segment.live = np.array([stamp in missing for stamp in stamps])
            small = segment.arrays["sizes"].sum() < SEGMENT_NOTES / MERGE_COUNT
            if segment.live.mean() <= 0.5 or (small and tiers.count(segment.tier) >= MERGE_COUNT):
                segment.delete()
            else:
                kept.append(segment)
                for stamp in stamps:
                    missing.pop(stamp, None)
        built = [self._build(batch, missing) for batch in self._batches(list(missing))]
        self.uncovered = len(missing) - sum(len(segment.arrays["stamps"]) for segment in built)
        self._segments = kept + built

    def _batches(self, stamps: list[int]) -> Iterator[dict[int, Symbols]]:
        batch: dict[int, Symbols] = {}
        size = 0
        for stamp, packed in self._store.features(stamps):
            with suppress(*UNPACK_ERRORS):
                batch[stamp] = unpack(packed)
                size += len(batch[stamp].notes)
            if size >= SEGMENT_NOTES:
                yield batch
                batch, size = {}, 0
        if batch:
            yield batch

    def _build(self, batch: dict[int, Symbols], ids: dict[int, str]) -> Segment:
        tracks = list(batch.values())
        arrays = {
            "stamps": np.array(list(batch), np.int64),
            "ids": np.array([ids[stamp] for stamp in batch]),
            "sizes": np.array([len(track.notes) for track in tracks]),
        }
        for index_name, matcher in {m.index_name: m for m in MATCHERS.values()}.items():
            arrays |= {f"{index_name}.{name}": a for name, a in matcher.index(tracks).items()}
        live = np.ones(len(batch), bool)
        folder = self._folder / f"{secrets.token_hex(8)}.{len(arrays)}"
        partial = folder.with_suffix(".partial")
        try:
            partial.mkdir(parents=True)
            for name, array in arrays.items():
                np.save(partial / f"{name}.npy", array)
            partial.rename(folder)
            return Segment(_mapped(folder), folder, live)
        except (OSError, ValueError):  # a full or read-only disk costs speed, not answers
            shutil.rmtree(partial, ignore_errors=True)
            return Segment(arrays, None, live)

    def _load(self) -> Iterator[Segment]:
        for folder in sorted(self._folder.glob("*.[0-9]*")):
            try:
                yield Segment(_mapped(folder), folder)
            except (OSError, ValueError, EOFError):
                shutil.rmtree(folder, ignore_errors=True)


def _mapped(folder: Path) -> Arrays:
    """The folder's suffix says how many arrays it should hold."""
    # Copy-on-write: to Numba a read-only array is another type, which it would compile again.
    arrays = {file.stem: np.asarray(np.load(file, "c")) for file in folder.glob("*.npy")}
    if folder.suffix != f".{len(arrays)}":
        raise ValueError("arrays are missing")
    return arrays
