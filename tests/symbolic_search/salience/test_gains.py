import numpy as np
import pytest

from songsearch._symbolic_search.salience.gains import UNHEARD_WEIGHT, GainModel, gains_of

MODEL = GainModel(blur=0.4, floor=0.1, silence=0.6, background_weight=0.5, frame_penalty=0.2)


@pytest.mark.parametrize(("step", "classes"), [(1, 12), (2, 48), (5, 12)])
def test_the_kernel_agrees_with_plain_numpy(step, classes):
    rng = np.random.default_rng(step)
    pitches, weights = rng.integers(150, 380, (40, 3)) / 4, rng.random((40, 3)) / 3

    def blur(semitones):
        return np.exp(-0.5 * (((semitones + 6) % 12 - 6) / MODEL.blur) ** 2)

    near = blur(pitches[..., None] - np.arange(classes) * 12 / classes)
    ratios = (weights[..., None] * near / blur(np.arange(48) / 4).mean()).sum(axis=1)
    ratios = ratios.reshape(-1, step, classes).mean(axis=1)
    heard = weights.sum(axis=1).reshape(-1, step).mean(axis=1, keepdims=True)
    usual = (ratios.mean(axis=0) + UNHEARD_WEIGHT) / (heard.mean() + UNHEARD_WEIGHT)
    usual = MODEL.background_weight * usual + 1 - MODEL.background_weight
    expected = np.log(MODEL.floor + ratios / usual + MODEL.silence * (1 - heard))
    gains = gains_of(pitches, weights, step, classes, MODEL)
    np.testing.assert_allclose(gains.by_frame.T, expected - MODEL.frame_penalty, atol=1e-3)
