import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from songsearch._symbolic_search.melody.baseline import subsequence_distances

SYMBOLS = st.lists(st.integers(-2, 2), min_size=1, max_size=8)


@given(SYMBOLS, SYMBOLS)
def test_the_distance_is_the_least_over_all_stretches(pattern, window):
    stretches = [window[i:j] for j in range(len(window) + 1) for i in range(j + 1)]
    [distance] = subsequence_distances(np.array(pattern), np.array([window]))
    assert distance == min(Levenshtein.distance(pattern, stretch) for stretch in stretches)
