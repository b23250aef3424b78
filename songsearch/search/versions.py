"""A catalogued track's other versions, and the catalogue grouped into works."""

from collections.abc import Iterator

import numpy as np

from songsearch._db import Store
from songsearch._symbolic_search.cover.matcher import (
    ALIGNED,
    Candidates,
    VersionMatcher,
    nearest,
    rendition_on,
)
from songsearch._symbolic_search.cover.works import group_works
from songsearch._symbolic_search.fitted import confidences
from songsearch._symbolic_search.matching import IndexSegment, Query
from songsearch.catalogue.track import Track
from songsearch.progress import Progress
from songsearch.search.hits import hits
from songsearch.search.results import Hit, Version

NEIGHBOURS = 24  # with which each track is aligned when all are grouped


def versions_of(store: Store, segments: list[IndexSegment], track_id: str, top: int) -> list[Hit]:
    query = Query(top=top)
    for _, found in _neighbours(segments, max(ALIGNED, top + 1), track_id):
        return hits(store, query, VersionMatcher().score(query, found), explain=False)
    return []


def works(store: Store, segments: list[IndexSegment], progress: Progress) -> list[list[Version]]:
    network: dict[str, dict[str, float]] = {}
    total = sum(int(segment.mask.sum()) for segment in segments)
    for done, (track_id, found) in enumerate(_neighbours(segments, NEIGHBOURS), 1):
        if found.tracks:
            ranked, features = VersionMatcher().aligned(found)
            sure = confidences("harmony_confidence", features).tolist()
            network[track_id] = {c.track_id: p for (c, _), p in zip(ranked, sure, strict=True)}
        progress(done, total)
    return [
        [
            Version(
                track.id, track.path, track.title, track.artist, round(work[track.id], 3), i == 0
            )
            for i, track in enumerate(map(Track.of, filter(None, map(store.track, work))))
        ]
        for work in group_works(network)
    ]


def _neighbours(
    segments: list[IndexSegment], count: int, only: str | None = None
) -> Iterator[tuple[str, Candidates]]:
    for segment in segments:
        for track in np.flatnonzero(segment.mask & (only is None or segment.ids == only)).tolist():
            own, found = (
                str(segment.ids[track]),
                nearest(rendition_on(segment, track), segments, count),
            )
            others = [candidate for candidate in found.tracks if candidate.track_id != own]
            yield own, Candidates(found.query, others, found.searched)
