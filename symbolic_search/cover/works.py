"""Group versions into works, from a network in which each track knows its nearest neighbours."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from songsearch._transcribe.core.clustering import average_linkage

SAME_WORK_PROBABILITY = 0.5  # the mean link between two groups at which they become one

# For each track, the probability that each of its neighbours is a version of it.
Network = Mapping[str, Mapping[str, float]]


def group_works(neighbours: Network) -> list[dict[str, float]]:
    """Groups of two or more, the largest first.

    Each maps its tracks to their centrality, the highest first: the mean probability that the
    others give them.
    """
    groups = _clusters(_fused(_symmetric(neighbours)))
    works = [_centralities(group, neighbours) for group in groups if len(group) > 1]
    return sorted(works, key=lambda work: (-len(work), min(work)))


def _symmetric(neighbours: Network) -> Network:
    """A link that both ends know gets the mean of their probabilities."""
    links: dict[str, dict[str, float]] = defaultdict(dict)
    for a, probabilities in neighbours.items():
        for b, forwards in probabilities.items():
            backwards = neighbours.get(b, {}).get(a, forwards)
            links[a][b] = links[b][a] = (forwards + backwards) / 2
    return links


def _fused(links: Network) -> Network:
    """One step of similarity network fusion: the mean link between two tracks' neighbourhoods.

    Two versions that share their neighbours come together, and a lone link between two groups
    is outvoted.
    """
    neighbourhoods = {
        a: {b: p for b, p in own.items() if p >= SAME_WORK_PROBABILITY} | {a: 1.0}
        for a, own in links.items()
    }
    fused: dict[str, dict[str, float]] = defaultdict(dict)
    for a, ours in neighbourhoods.items():
        within_two_steps = {b for near in ours for b in neighbourhoods[near]} - {a}
        for b in within_two_steps:
            theirs = neighbourhoods[b]
            total = sum(
                p * q * (1.0 if c == d else links[c].get(d, 0.0))
                for c, p in ours.items()
                for d, q in theirs.items()
            )
            fused[a][b] = total / sum(ours.values()) / sum(theirs.values())
    return fused


def _clusters(links: Network) -> Iterator[list[str]]:
    """Average linkage within each connected component, so that no matrix holds all pairs."""
    for tracks in _components(links):
        similarity = np.array([[links[a].get(b, 0.0) for b in tracks] for a in tracks])
        clusters = average_linkage(similarity, SAME_WORK_PROBABILITY)
        for cluster in np.unique(clusters):
            yield [tracks[i] for i in np.flatnonzero(clusters == cluster)]


def _components(links: Network) -> Iterator[list[str]]:
    seen: set[str] = set()
    for first in links:
        if first not in seen:
            component = [first]
            seen.add(first)
            for track in component:  # which grows meanwhile
                new = links[track].keys() - seen
                component += sorted(new)
                seen |= new
            yield component


def _centralities(group: list[str], neighbours: Network) -> dict[str, float]:
    centrality = {
        a: sum(neighbours.get(b, {}).get(a, 0.0) for b in group) / (len(group) - 1) for a in group
    }
    return {a: centrality[a] for a in sorted(group, key=lambda a: (-centrality[a], a))}
