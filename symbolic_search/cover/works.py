"""Group versions into works, in time that grows about linearly with their number.

Each track is linked to its nearest neighbours. The links are taken from the strongest down, and one
joins two groups if their best-linked members match on average: average linkage on a sample. So a
lone link chains nothing, and a large work takes about as few comparisons a track as a small one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import product
from statistics import fmean, median_low
from typing import Protocol

SAME_WORK_PROBABILITY = 0.5  # the mean link between two groups above which they become one
# Most of those links must be above this, so that a medley does not join the tunes in it.
UNRELATED_PROBABILITY = 0.15
SAMPLED_TRACKS = 3  # of each group
CROWDED_LINKS = 3  # likely ones: a track with so many may have more versions than it found


class Comparison(Protocol):
    """One way to tell versions, such as by melody or by harmony."""

    def neighbours(
        self, asking: Collection[str], among: Collection[str]
    ) -> Iterator[tuple[str, dict[str, float]]]:
        """For each of `asking`, the probabilities of its closest tracks of `among`."""

    def probability(self, track: str, other: str) -> float:
        """That two tracks are versions of one work."""


def group_works(
    tracks: Sequence[str],
    comparisons: Sequence[Comparison],
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> list[dict[str, float]]:
    """Groups of two or more, the largest first.

    Each maps its tracks to their centrality, the highest first: the mean probability of their
    links with those of the others that they were compared with.
    """
    grouping = _Grouping(tracks, comparisons)
    crowded = grouping.link(tracks, tracks, progress)
    # Many copies find only each other. So one track stands for each group, and asks again.
    while asking := grouping.leaders(crowded):
        leaders = grouping.leaders(tracks)
        crowded = grouping.link(asking, leaders, lambda done, total: None)
        if len(grouping.leaders(tracks)) == len(leaders):
            break
    works = [grouping.centralities(leader) for leader in grouping.leaders(tracks)]
    return sorted((w for w in works if len(w) > 1), key=lambda work: (-len(work), min(work)))


class _Grouping:
    def __init__(self, tracks: Sequence[str], comparisons: Sequence[Comparison]) -> None:
        self._comparisons = comparisons
        # A group's tracks share one list, which starts with its sample.
        self._groups = {track: [track] for track in tracks}
        self._degrees: Counter[str] = Counter()  # likely links that each track has been found by
        self._links: dict[str, dict[str, float]] = defaultdict(dict)

    def leaders(self, tracks: Sequence[str]) -> list[str]:
        """The first track of each of their groups."""
        return list(dict.fromkeys(self._groups[track][0] for track in tracks))

    def link(
        self, asking: Sequence[str], among: Sequence[str], progress: Callable[[int, int], object]
    ) -> list[str]:
        """Join groups along the likely links of `asking`, and return those that have many."""
        likely: list[tuple[str, str]] = []
        crowded = []
        found_by_each = (comparison.neighbours(asking, among) for comparison in self._comparisons)
        for done, found in enumerate(zip(*found_by_each, strict=True), 1):
            for track, neighbours in found:
                versions = [other for other, p in neighbours.items() if p > SAME_WORK_PROBABILITY]
                likely += [(track, other) for other in versions]
                if len(versions) >= CROWDED_LINKS:
                    crowded.append(track)
            progress(done, len(asking))
        self._degrees.update(other for _, other in likely)
        likely.sort(key=lambda pair: -self._probability(*pair))
        for track, other in (
            likely + likely
        ):  # a link that fails may hold once its groups have grown
            self._join(self._groups[track], self._groups[other])
        return crowded

    def centralities(self, member: str) -> dict[str, float]:
        group, centrality = self._groups[member], {}
        for track in group:
            inside = [p for other, p in self._links[track].items() if self._groups[other] is group]
            centrality[track] = fmean(inside or [0])
        return {t: centrality[t] for t in sorted(group, key=lambda t: (-centrality[t], t))}

    def _join(self, ours: list[str], theirs: list[str]) -> None:
        if ours is theirs:
            return
        sample = product(ours[:SAMPLED_TRACKS], theirs[:SAMPLED_TRACKS])
        links = [self._probability(*pair) for pair in sample]
        if fmean(links) > SAME_WORK_PROBABILITY and median_low(links) > UNRELATED_PROBABILITY:
            smaller, larger = sorted((theirs, ours), key=len)
            mixed = sorted(larger[:SAMPLED_TRACKS] + smaller, key=lambda t: -self._degrees[t])
            larger[:SAMPLED_TRACKS] = mixed
            self._groups.update(dict.fromkeys(smaller, larger))

    def _probability(self, track: str, other: str) -> float:
        """The comparisons read the same notes, so the best one counts."""
        if other not in self._links[track]:
            best = max(comparison.probability(track, other) for comparison in self._comparisons)
            self._links[track][other] = self._links[other][track] = best
        return self._links[track][other]
