from itertools import combinations

from songsearch._symbolic_search.cover.works import group_works


class Table:
    """A comparison whose probabilities are given, and which counts the pairs that it is asked."""

    def __init__(self, links, neighbours=4):
        self.links = {frozenset(pair): p for pair, p in links.items()}
        self.count = neighbours
        self.asked = set()

    def neighbours(self, asking, among):
        for track in asking:
            others = [other for other in among if other != track]
            others.sort(key=lambda other: -self.links.get(frozenset((track, other)), 0))
            yield track, {other: self.probability(track, other) for other in others[: self.count]}

    def probability(self, track, other):
        self.asked.add(frozenset((track, other)))
        return self.links.get(frozenset((track, other)), 0.01)


def clique(tracks, probability):
    return dict.fromkeys(combinations(tracks, 2), probability)


def grouped(tracks, *comparisons):
    return ["".join(sorted(work)) for work in group_works(list(tracks), comparisons)]


def test_a_lone_link_is_outvoted_and_a_weak_one_is_carried():
    links = clique("abc", 0.95) | clique("xyz", 0.95) | {"ax": 0.8, "cd": 0.9, "bd": 0.9, "ad": 0.2}
    assert grouped("abcdxyzq", Table(links)) == ["abcd", "xyz"]
    assert next(iter(group_works(list("abcd"), [Table(links)])[0])) in "bc"


def test_a_medley_does_not_join_its_tunes():
    assert grouped("abm", Table({"am": 1.0, "bm": 0.999})) == ["am"]


def test_either_comparison_may_link():
    assert grouped("abxy", Table({"ab": 0.9}), Table({"xy": 0.9})) == ["ab", "xy"]


def test_copies_that_find_only_each_other_are_one_work_after_few_comparisons():
    families = [[f"{letter}{i}" for i in range(50)] for letter in "abcd"]
    tracks = [track for family in families for track in family]
    links = clique(tracks, 0.9)
    for family in families:
        links |= clique(family, 1.0)
    table = Table(links)
    [work] = group_works(tracks, [table])
    assert work.keys() == set(tracks)
    assert min(work.values()) >= 0.9
    assert len(table.asked) < 10 * len(tracks)


def test_no_tracks_and_one_track_make_no_work():
    assert grouped("", Table({})) == []
    assert grouped("a", Table({})) == []
