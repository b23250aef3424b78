import numpy as np

from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.pitch.tuning import resolve_tuning
from tests.music import TUNES, melody

ODE = TUNES["Ode to Joy"].notes


def test_a_drifting_singer_gets_the_scale_that_was_meant():
    meant = ODE[:30]["pitch"]
    sung = melody(meant - np.linspace(0, 1.1, 30) + np.random.default_rng(0).normal(0, 0.12, 30))
    assert list(np.diff(resolve_tuning(sung)["pitch"])) == list(np.diff(meant))


def test_a_given_key_settles_a_singer_who_is_between_two():
    scale = np.array([60, 62, 64, 65, 67, 69, 71, 72])
    sung = melody(scale + 0.5)
    assert list(resolve_tuning(sung, KeySignature(0))["pitch"]) == list(scale)
    assert list(resolve_tuning(sung, KeySignature(-5))["pitch"]) == list(scale + 1)
