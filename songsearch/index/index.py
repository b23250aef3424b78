"""The index of the music: what the matchers derive from each track's features.

A track's key is its stamp, the random name of its features.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np

from songsearch._db import Store
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._symbolic_search.segments import Arrays, TrackFeatures
from songsearch.features.kinds import Kinds
from songsearch.features.packing import UNPACK_ERRORS, unpack
from songsearch.index.segment_cache import SegmentCache

SEGMENT_NOTES = 1_000_000  # bounds the memory that building one takes
FRAMES_PER_NOTE = 3  # of landmarks, which cost as much


class Index(SegmentCache[TrackFeatures]):
    """Its segments also say which are "recordings", "partial" (no notes) and "outdated"."""

    def __init__(self, store: Store, cache: Path) -> None:
        self._store = store
        self._kinds = Kinds()
        super().__init__(cache, store.name, self._kinds.digest, SEGMENT_NOTES)

    def fingerprints_only(self, only: Collection[str] | None = None) -> int:
        """How many recordings have no notes yet, as of the last refresh."""
        return self._count("partial", only)

    def outdated(self, only: Collection[str] | None = None) -> int:
        """How many tracks have older features or lack a new kind. They are still searched."""
        return self._count("outdated", only)

    def _stored_checksum(self) -> tuple[int, int]:
        return self._store.checksum()

    def _stored_keys(self) -> dict[int, str]:
        return self._store.stamps()

    def _read(self, ids: dict[int, str]) -> Iterator[tuple[int, TrackFeatures]]:
        for stamp, packed in self._store.features(list(ids)):
            with suppress(*UNPACK_ERRORS):
                yield stamp, unpack(packed)

    def _size(self, track: TrackFeatures) -> int:
        return len(track.notes) + int(track.landmarks["frame"].max(initial=0)) // FRAMES_PER_NOTE

    def _arrays(self, batch: dict[int, TrackFeatures]) -> Arrays:
        tracks = list(batch.values())
        analyses = self._store.analyses(batch)
        outdated = {stamp for stamp, analysis in analyses if self._kinds.is_outdated(analysis)}
        arrays = {
            "recordings": np.array([track.is_recording for track in tracks]),
            "partial": np.array([track.is_recording and not len(track.chroma) for track in tracks]),
            "outdated": np.array([stamp in outdated for stamp in batch]),
        }
        for index_name, matcher in {m.index_name: m for m in MATCHERS.values()}.items():
            arrays |= {f"{index_name}.{name}": a for name, a in matcher.index(tracks).items()}
        return arrays
