import numpy as np

from songsearch._transcribe.pitch.tuning import resolve_tuning
from tests.music import TUNES, melody

ODE = TUNES["Ode to Joy"].notes


def test_a_drifting_singer_gets_the_scale_that_was_meant():
    meant = ODE[:30]["pitch"]
    sung = melody(meant - np.linspace(0, 1.1, 30) + np.random.default_rng(0).normal(0, 0.12, 30))
    assert list(np.diff(resolve_tuning(sung)["pitch"])) == list(np.diff(meant))
