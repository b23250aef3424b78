from songsearch._symbolic_search.cover.works import group_works


def test_the_network_outvotes_a_lone_link_and_joins_a_chain():
    network = {a: {b: 0.95 for b in group if b != a} for group in ("abc", "xyz") for a in group}
    network["a"]["x"] = network["x"]["a"] = 0.8
    network["c"]["d"], network["b"]["d"], network["d"] = 0.9, 0.9, {"c": 0.9, "b": 0.9, "a": 0.2}
    network["q"] = {"a": 0.1}
    works = group_works(network)
    assert [sorted(work) for work in works] == [list("abcd"), list("xyz")]
    assert next(iter(works[0])) in "bc"
