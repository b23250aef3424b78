from songsearch._symbolic_search import matchers
from songsearch.search import modes


def test_the_help_names_the_modes_and_matchers_that_exist():
    assert set(modes.MODES) == set(matchers.MODES)
    assert set(modes.MATCHER_NAMES) == set(matchers.MATCHERS)
