import numpy as np
import pytest

from songsearch._transcribe.rhythm.beats_from_notes import count_beats
from tests.music import TUNES


@pytest.mark.parametrize("title", ["Ode to Joy", "Amazing Grace"])
def test_one_voice_is_counted_from_its_note_lengths(title):
    notes, truth = TUNES[title].notes.copy(), TUNES[title].beats
    notes["onset"] += np.random.default_rng(0).normal(0, 0.02, len(notes))
    beats = count_beats(notes)
    np.testing.assert_allclose(beats["time"][:24], truth["time"][:24], atol=0.08)
    assert beats["position"].max() == truth["position"].max()
