"""Rolling hashes against a plain search."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.melody import rabin_karp


@given(st.lists(st.integers(-1, 1), max_size=80), st.integers(0, 70), st.integers(1, 9))
def test_occurrences_are_those_of_a_plain_search(text, start, size):
    pattern, symbols = text[start : start + size] or [0], np.array(text, np.int8)
    found = rabin_karp.occurrences(
        np.array(pattern, np.int8), symbols, rabin_karp.build_table(symbols)
    )
    assert sorted(found) == [i for i in range(len(text)) if text[i : i + len(pattern)] == pattern]


def test_a_hash_collision_is_no_match():
    symbols = np.random.default_rng(0).integers(-100, 100, 200_000).astype(np.int8)
    table = rabin_karp.build_table(symbols)
    pairs = (table[1, [i, i + 1]] for i in np.flatnonzero(np.diff(table[0]) == 0))
    a, _ = next((a, b) for a, b in pairs if (symbols[a : a + 5] != symbols[b : b + 5]).any())
    assert list(rabin_karp.shared_grams(symbols[a : a + 5], symbols, table, 99)[1]) == [a]
