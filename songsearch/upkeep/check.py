"""Read a whole catalogue and say what is wrong with it."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from songsearch._db import (
    Store,
    TrackDocument,
)
from songsearch.catalogue.documents import merged_metadata
from songsearch.catalogue.locations import former_files, real_path
from songsearch.catalogue.track import Track
from songsearch.ingest.report import Missing
from songsearch.progress import Progress
from songsearch.upkeep.batches import batches
from songsearch.upkeep.report import CheckReport

if TYPE_CHECKING:
    from songsearch.index.segment_cache import SegmentCache


def check(store: Store, indexes: "Sequence[SegmentCache[Any]]", progress: Progress) -> CheckReport:
    """Reads every document, all features and the index, and changes nothing in the database."""
    from songsearch.features.kinds import Kinds

    problems = store.damage() + [problem for index in indexes for problem in index.damage()]
    total, kinds = store.count(), Kinds()
    counts: Counter[str] = Counter()
    missing = []
    for batch in batches(store.tracks()):
        readable = _readable_stamps(store, batch)
        for track in batch:
            try:
                listed = Track.of(track)
                if kinds.is_unfinished(track["analysis"]):
                    counts["unfinished"] += 1
                if kinds.is_outdated(track["analysis"]):
                    counts["outdated"] += 1
                if listed.missing:
                    missing.append(Missing(listed.id, listed.title, _last_path(track)))
                if track["metadata"] != merged_metadata(track):
                    problems.append(f"{track['id']}: its metadata disagrees with its layers")
            except (KeyError, TypeError, AttributeError):
                problems.append(f"{track['id']}: its document is damaged")
            if track["stamp"] not in readable and not _changed_meanwhile(store, track):
                problems.append(f"{track['id']}: its analysis is damaged: run `db reindex`")
        counts["tracks"] += len(batch)
        progress(counts["tracks"], total)
    return CheckReport(
        tracks=counts["tracks"],
        problems=problems,
        unfinished=counts["unfinished"],
        offline=len(missing),
        outdated=counts["outdated"],
        missing=missing,
    )


def _last_path(track: TrackDocument) -> str | None:
    files = [*track["files"], *former_files(track)]
    return str(real_path(files[0]["path"])) if files else None


def _readable_stamps(store: Store, tracks: list[TrackDocument]) -> set[int]:
    from songsearch.features.packing import UNPACK_ERRORS, unpack

    readable = set()
    for stamp, packed in store.features(track["stamp"] for track in tracks):
        try:
            unpack(packed)
        except UNPACK_ERRORS:
            continue
        readable.add(stamp)
    return readable


def _changed_meanwhile(store: Store, track: TrackDocument) -> bool:
    now = store.track(track["id"])
    return not now or now["stamp"] != track["stamp"]
