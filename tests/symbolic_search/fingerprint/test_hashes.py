import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.fingerprint import hashes
from songsearch._transcribe.features import landmarks

seeds = st.integers(0, 10_000)


@given(seeds)
def test_a_tracks_own_pairs_vote_for_their_place(seed):
    rng = np.random.default_rng(seed)
    tracks = [landmarks.strongest_peaks(rng.random((n, 512), np.float32), 40) for n in (90, 700)]
    arrays, first = hashes.index_landmarks(tracks), int(rng.integers(500))
    some = tracks[1][(tracks[1]["frame"] >= first) & (tracks[1]["frame"] < first + 200)]
    query = hashes.pairs(some[some["rank"] < hashes.HASHED_RANKS], hashes.FAN_OUT)
    query["frame"] -= first
    votes = hashes.vote(query, 100, arrays, np.ones(1), 0.0)
    best = votes[votes["count"].argmax()]
    assert best["count"] >= 0.8 * len(query)
    origin = 2.5 * hashes.STRETCH_FRAMES  # the first track takes two stretches
    assert best["place"] == pytest.approx(origin + first + 100, abs=3)
