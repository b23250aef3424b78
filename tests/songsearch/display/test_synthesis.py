import numpy as np
import pytest

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import make_notes
from songsearch.display.synthesis import played_with_drums

HIGHEST_PITCH = 119  # below the Nyquist frequency
HALF_SECOND = SAMPLE_RATE // 2


@pytest.mark.parametrize(("is_drum", "highest"), [(False, HIGHEST_PITCH), (True, 127)])
def test_every_pitch_and_drum_key_sounds_from_its_onset(is_drum, highest):
    for key in range(highest + 1):
        sound = played_with_drums(make_notes([10.5], 10.7, key, is_drum=is_drum), 10, 11)
        assert len(sound) == SAMPLE_RATE
        assert not sound[:HALF_SECOND].any()
        assert 0.2 < np.abs(sound).max() <= 1


def test_an_excerpt_after_the_end_is_empty():
    assert len(played_with_drums(make_notes([0], 9, 60), 8, 3)) == 0
