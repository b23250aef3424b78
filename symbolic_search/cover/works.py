"""Group renditions into works, from a network in which each knows its nearest neighbours."""

from collections import defaultdict
from collections.abc import Mapping

SAME_WORK = 0.5  # the mean link between two groups at which they become one

Network = Mapping[str, Mapping[str, float]]  # for each track, its chance with each neighbour


def fused_network(neighbours: Network) -> dict[str, dict[str, float]]:
    """One step of similarity network fusion: a link is averaged with those between its ends' kin.

    Two renditions that share their neighbours come together, and a lone link between two groups
    is outvoted.
    """
    links: dict[str, dict[str, float]] = defaultdict(dict)
    for a, chances in neighbours.items():
        for b, chance in chances.items():
            links[a][b] = links[b][a] = (chance + neighbours.get(b, {}).get(a, chance)) / 2
    kin = {
        a: {b: p for b, p in own.items() if p >= SAME_WORK} | {a: 1.0} for a, own in links.items()
    }
    fused: dict[str, dict[str, float]] = defaultdict(dict)
    for a in links:
        for b in {b for near in kin[a] for b in kin[near]} - {a}:
            between = sum(
                p * q * (1.0 if c == d else links[c].get(d, 0.0))
                for c, p in kin[a].items()
                for d, q in kin[b].items()
            )
            fused[a][b] = between / sum(kin[a].values()) / sum(kin[b].values())
    return fused


def group_works(neighbours: Network) -> list[dict[str, float]]:
    """Groups of two or more, largest first; in each, its members by falling centrality."""
    links = fused_network(neighbours)
    groups = {a: [a] for a in links}
    strongest = sorted((-p, a, b) for a in links for b, p in links[a].items() if a < b)
    for _, a, b in strongest:
        ours, theirs = groups[a], groups[b]
        between = (
            sum(links[c].get(d, 0.0) for c in ours for d in theirs) if ours is not theirs else 0
        )
        if between >= SAME_WORK * len(ours) * len(theirs):
            ours += theirs
            groups.update(dict.fromkeys(theirs, ours))
    works = []
    for members in {id(group): group for group in groups.values() if len(group) > 1}.values():
        central = {
            a: sum(neighbours.get(b, {}).get(a, 0.0) for b in members) / (len(members) - 1)
            for a in members
        }
        works.append(dict(sorted(central.items(), key=lambda item: (-item[1], item[0]))))
    return sorted(works, key=lambda work: (-len(work), min(work)))
