"""A view of the index that holds only some tracks: `Library(only=…)`."""

from collections.abc import Callable, Collection, Set
from typing import TYPE_CHECKING, Any, cast

from songsearch._symbolic_search.segments import IndexSegment
from songsearch.index.segment_cache import SegmentCache

if TYPE_CHECKING:
    from songsearch.index.index import Index


class RestrictedIndex:
    """The cache on disk is shared, so it always indexes the whole database; this masks it.

    It has only the methods that read, so it cannot discard the cache.
    """

    def __init__(self, whole: SegmentCache[Any], shown: Callable[[], Set[str]]) -> None:
        self._whole = whole
        self._shown = shown

    def refresh(self) -> None:
        self._whole.refresh()

    def segments(self, index_name: str, only: Collection[str] | None = None) -> list[IndexSegment]:
        return self._whole.segments(index_name, self._among(only))

    def fingerprints_only(self, only: Collection[str] | None = None) -> int:
        return cast("Index", self._whole).fingerprints_only(self._among(only))

    def outdated(self, only: Collection[str] | None = None) -> int:
        return cast("Index", self._whole).outdated(self._among(only))

    def track_count(self) -> int:
        return len(self._shown())

    def damage(self) -> list[str]:
        return self._whole.damage()  # which names files of the cache, and no track

    @property
    def uncovered(self) -> list[str]:
        return list(self._among(self._whole.uncovered))

    def _among(self, only: Collection[str] | None) -> Set[str]:
        shown = self._shown()
        return shown if only is None else {track_id for track_id in only if track_id in shown}
