"""A catalogued track's other versions, and the catalogue grouped into works."""

from collections.abc import Iterator

import numpy as np

from songsearch._db import Store
from songsearch._symbolic_search.cover import shortlist
from songsearch._symbolic_search.cover.matcher import FEWEST_ALIGNED_TRACKS, CoverMatcher, align
from songsearch._symbolic_search.cover.works import group_works
from songsearch._symbolic_search.decision import decide, log_odds, logistic
from songsearch._symbolic_search.query import Options, SymbolicQuery
from songsearch._symbolic_search.segments import IndexSegment
from songsearch.catalogue.track import Track
from songsearch.progress import Progress
from songsearch.search.hits import to_hits
from songsearch.search.results import Hit, Version

NEIGHBOURS = 24  # with which each track is aligned when all are grouped


def versions_of(store: Store, segments: list[IndexSegment], track_id: str, top: int) -> list[Hit]:
    """The `top` tracks that are most like another version of one in the segments."""
    for segment in segments:
        for track in np.flatnonzero(segment.mask & (segment.ids == track_id)).tolist():
            others = _neighbours(segments, segment, track, max(FEWEST_ALIGNED_TRACKS, top + 1))
            matches = CoverMatcher().rerank(SymbolicQuery(), others, Options(top))
            return to_hits(store, decide(matches))
    return []


def works(store: Store, segments: list[IndexSegment], progress: Progress) -> list[list[Version]]:
    """The groups of two or more versions, each with its most central one first."""
    network: dict[str, dict[str, float]] = {}
    tracks = [
        (segment, track) for segment in segments for track in np.flatnonzero(segment.mask).tolist()
    ]
    for done, (segment, track) in enumerate(tracks, 1):
        network[str(segment.ids[track])] = {
            aligned.candidate.track_id: logistic(log_odds(aligned.evidence))
            for aligned in align(_neighbours(segments, segment, track, NEIGHBOURS))
        }
        progress(done, len(tracks))
    return [list(_versions(store, work)) for work in group_works(network)]


def _neighbours(
    segments: list[IndexSegment], segment: IndexSegment, track: int, count: int
) -> list[shortlist.Candidate]:
    nearest = shortlist.nearest(shortlist.ChromaProfile.stored(segment, track), segments, count)
    return [candidate for candidate in nearest if candidate.track_id != segment.ids[track]]


def _versions(store: Store, centralities: dict[str, float]) -> Iterator[Version]:
    tracks = map(Track.of, filter(None, map(store.track, centralities)))
    for rank, track in enumerate(tracks):
        centrality = round(centralities[track.id], 3)
        yield Version(track.id, track.path, track.title, track.artist, centrality, rank == 0)
