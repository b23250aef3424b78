from songsearch._transcribe.core.beats import counted_beats


def test_a_sequencers_bars_of_one_beat_count_as_four():
    assert counted_beats({0: (1, 4)}, 6)[1].tolist() == [1, 2, 3, 4, 1, 2]
    assert counted_beats({0: (1, 4), 1: (3, 4)}, 5)[1].tolist() == [1, 1, 2, 3, 1]
