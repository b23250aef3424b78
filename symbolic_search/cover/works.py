"""Group versions into works, from a network in which each track knows its nearest neighbours."""

from collections import defaultdict
from collections.abc import Mapping

SAME_WORK_PROBABILITY = 0.5  # the mean link between two groups at which they become one

# For each track, the probability that each of its neighbours is a version of it.
Network = Mapping[str, Mapping[str, float]]


def group_works(neighbours: Network) -> list[dict[str, float]]:
    """Groups of two or more, the largest first.

    Each maps its tracks to their centrality, the highest first: the mean probability that the
    others give them.
    """
    groups = _average_linkage(_fused(_symmetric(neighbours)))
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


def _average_linkage(links: Network) -> list[list[str]]:
    """Greedy, from the strongest link down, so that no dense matrix of all pairs is needed."""
    group_of = {a: [a] for a in links}
    strongest_first = sorted((-p, a, b) for a in links for b, p in links[a].items() if a < b)
    for _, a, b in strongest_first:
        ours, theirs = group_of[a], group_of[b]
        if ours is theirs:
            continue
        total = sum(links[c].get(d, 0.0) for c in ours for d in theirs)
        if total >= SAME_WORK_PROBABILITY * len(ours) * len(theirs):
            ours += theirs
            group_of.update(dict.fromkeys(theirs, ours))
    return [group for track, group in group_of.items() if track == group[0]]


def _centralities(group: list[str], neighbours: Network) -> dict[str, float]:
    centrality = {
        a: sum(neighbours.get(b, {}).get(a, 0.0) for b in group) / (len(group) - 1) for a in group
    }
    return {a: centrality[a] for a in sorted(group, key=lambda a: (-centrality[a], a))}
