"""Read a whole catalogue and say what is wrong with it."""

import os

from songsearch._db import Document, Store
from songsearch.catalogue.documents import merged_metadata
from songsearch.catalogue.track import Track
from songsearch.progress import Progress
from songsearch.upkeep.batches import batches
from songsearch.upkeep.report import CheckReport


def check(store: Store, progress: Progress) -> CheckReport:
    """Reads everything, and changes nothing."""
    from songsearch.features.extraction import UNPACK_ERRORS, is_unfinished, unpack

    problems, total = store.damage(), store.count()
    count = unfinished = offline = 0
    for batch in batches(store.tracks()):
        readable = set()
        for stamp, packed in store.features(track["stamp"] for track in batch):
            try:
                unpack(packed)
            except UNPACK_ERRORS:
                continue
            readable.add(stamp)
        for track in batch:
            try:
                paths = Track.of(track).paths
                unfinished += is_unfinished(track)
                offline += not any(map(os.path.exists, paths))
                if track["metadata"] != merged_metadata(track):
                    problems.append(f"{track['id']}: its metadata disagrees with its layers")
            except (KeyError, TypeError, AttributeError):
                problems.append(f"{track['id']}: its document is damaged")
            if track["stamp"] not in readable and not _changed_meanwhile(store, track):
                problems.append(f"{track['id']}: its analysis is damaged: run `db reindex`")
        progress(count := count + len(batch), total)
    return CheckReport(count, problems, unfinished, offline)


def _changed_meanwhile(store: Store, track: Document) -> bool:
    now = store.track(track["id"])
    return not now or now["stamp"] != track["stamp"]
