import numpy as np
import pytest

from songsearch._transcribe.structure.tucker import tucker, tucker_kl


@pytest.mark.parametrize("fit", [tucker, tucker_kl])
def test_tucker_recovers_a_few_patterns(fit):
    rng = np.random.default_rng(0)
    patterns = (rng.random((3, 16, 4)) ** 4 @ rng.random((4, 60)) ** 4).astype(np.float32)
    found = fit(tensor := patterns[rng.integers(3, size=30)])
    assert np.abs(np.tensordot(found.bars, found.patterns, 1) - tensor).mean() < 0.3 * tensor.mean()
    assert min(factor.min() for factor in vars(found).values()) >= 0
