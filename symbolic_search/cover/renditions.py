"""Find the other versions of catalogued tracks, by their stored chroma."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Set
from dataclasses import replace

import numpy as np

from songsearch._symbolic_search.cover.matcher import (
    FEWEST_ALIGNED_TRACKS,
    CoverMatch,
    CoverMatcher,
    align,
)
from songsearch._symbolic_search.cover.shortlist import Candidate, ChromaProfile, nearest
from songsearch._symbolic_search.cover.works import SAME_WORK_PROBABILITY
from songsearch._symbolic_search.decision import Answer, decide, log_odds, logistic
from songsearch._symbolic_search.query import Options, SymbolicQuery
from songsearch._symbolic_search.segments import IndexSegment, starts_of

NEIGHBOURS = 24  # with which each track is aligned when all are grouped
FUSED_NEIGHBOURS = 8
COPIED_SHARE = 0.25  # of a segment's tracks: fewer are copied out, and more are masked


class Renditions:
    """The tracks of the harmony index. `searched` is the size of the whole catalogue.

    Two of `single_lines` are never compared: their melodies say more, and at less cost.
    """

    def __init__(
        self,
        segments: list[IndexSegment],
        searched: int,
        single_lines: Set[str],
        neighbours: int = NEIGHBOURS,
    ) -> None:
        self._segments = segments
        self._searched = searched
        self._single_lines = single_lines
        self._neighbours = neighbours
        self._places = {
            str(segment.ids[track]): (number, track)
            for number, segment in enumerate(segments)
            for track in np.flatnonzero(segment.mask).tolist()
        }
        self._links: dict[str, dict[str, float]] = defaultdict(dict)

    def of(self, track: str, top: int) -> list[Answer[CoverMatch]]:
        """A track's likeliest versions, the best first."""
        if track not in self._places:
            return []
        segments = self._segments
        if track in self._single_lines:
            segments = self._only(self._places.keys() - self._single_lines)
        candidates = self._nearest(track, segments, max(FEWEST_ALIGNED_TRACKS, top + 1))
        return decide(CoverMatcher().rerank(SymbolicQuery(), candidates, Options(top)))

    def neighbours(
        self, asking: Collection[str], among: Collection[str]
    ) -> Iterator[tuple[str, dict[str, float]]]:
        """For each of `asking`, the probabilities of its closest tracks of `among`.

        A single line asks for none: its versions with harmony find it.
        """
        segments = self._only(among)
        for track in asking:
            if track in self._places and track not in self._single_lines:
                yield track, self._measure(track, segments, self._neighbours)
            else:
                yield track, {}

    def probability(self, track: str, other: str) -> float:
        """That two tracks are versions: their link or, if more, that of their neighbourhoods."""
        pair = {track, other}
        if pair <= self._single_lines or not pair <= self._places.keys():
            return 0.0
        if other not in self._links[track]:
            self._measure(track, self._only([other]), 1)
        return max(self._links[track][other], self._fused(track, other))

    def _measure(self, track: str, segments: list[IndexSegment], count: int) -> dict[str, float]:
        """A link that is measured from both ends gets the mean of the two."""
        found = {
            aligned.candidate.track_id: logistic(log_odds(aligned.evidence))
            for aligned in align(self._nearest(track, segments, count))
        }
        for other, forwards in found.items():
            mean = (forwards + self._links[other].get(track, forwards)) / 2
            self._links[track][other] = self._links[other][track] = mean
        return found

    def _nearest(self, track: str, segments: list[IndexSegment], count: int) -> list[Candidate]:
        segment, number = self._places[track]
        profile = ChromaProfile.stored(self._segments[segment], number)
        return [
            replace(candidate, searched_tracks=self._searched)
            for candidate in nearest(profile, segments, count)
            if candidate.track_id != track
        ]

    def _fused(self, track: str, other: str) -> float:
        """One step of similarity network fusion: the mean link between two neighbourhoods.

        Two versions that share their neighbours come together.
        """
        ours, theirs = self._neighbourhood(track), self._neighbourhood(other)
        total = sum(
            p * q * (1.0 if a == b else self._links[a].get(b, 0.0))
            for a, p in ours.items()
            for b, q in theirs.items()
        )
        return total / sum(ours.values()) / sum(theirs.values())

    def _neighbourhood(self, track: str) -> dict[str, float]:
        links = self._links[track]
        closest = sorted(links, key=lambda other: -links[other])[:FUSED_NEIGHBOURS]
        return {t: links[t] for t in closest if links[t] > SAME_WORK_PROBABILITY} | {track: 1.0}

    def _only(self, tracks: Collection[str]) -> list[IndexSegment]:
        """Segments in which nothing else is found."""
        by_segment = defaultdict(list)
        for segment, number in (self._places[t] for t in tracks if t in self._places):
            by_segment[segment].append(number)
        return [_part(self._segments[i], sorted(own)) for i, own in sorted(by_segment.items())]


def _part(segment: IndexSegment, tracks: list[int]) -> IndexSegment:
    """A look-up reads all of a segment's vectors, so a few tracks get a segment of their own."""
    if len(tracks) > COPIED_SHARE * len(segment.ids):
        return replace(segment, mask=np.isin(np.arange(len(segment.ids)), tracks))
    arrays = {name: segment.arrays[name][tracks] for name in ("indexed", "null_scores")}
    for rows, starts in (("contrasts", "starts"), ("vectors", "shingles")):
        parts = [segment.arrays[rows][slice(*segment.arrays[starts][i : i + 2])] for i in tracks]
        arrays[rows] = np.concatenate(parts)
        arrays[starts] = starts_of([len(part) for part in parts])
    return IndexSegment(arrays, segment.ids[tracks], arrays["indexed"])
