import numpy as np
import pytest

from songsearch._transcribe.core.beats import (
    Music,
    beat_unit,
    counted_beats,
    main_metre,
    make_beats,
)
from songsearch._transcribe.core.notes import make_notes


def test_a_sequencers_bars_of_one_beat_count_as_four():
    assert counted_beats({0: (1, 4)}, 6)[1].tolist() == [1, 2, 3, 4, 1, 2]
    assert counted_beats({0: (1, 4), 1: (3, 4)}, 5)[1].tolist() == [1, 1, 2, 3, 1]


@pytest.mark.parametrize("metre", [(2, 2), (2, 4), (3, 4), (4, 4), (6, 8), (9, 8), (12, 8)])
def test_beats_carry_their_metre_despite_an_upbeat(metre):
    quarters, count = beat_unit(*metre)
    steps = np.arange(-1, 4 * count)
    beats = make_beats(steps + 1, steps % count + 1, quarters=quarters)
    assert main_metre(Music(make_notes(), beats)) == metre
