"""Each network still gives the output that was stored. networks.py says how to store it anew."""

import numpy as np
import pytest

from tests.gate.networks import GOLDEN, NETWORKS, network_output, sampled

# Room for another processor's rounding. Logits span about 30; the embeddings have length 1.
TOLERANCES = {"pitched": 0.01, "lead": 0.01, "rhythm": 0.01, "segmenter": 0.01, "embedding": 1e-4}


@pytest.mark.parametrize("name", NETWORKS)
def test_output_is_as_stored(name):
    stored = np.load(GOLDEN / f"{name}.npy")
    np.testing.assert_allclose(sampled(network_output(name)), stored, atol=TOLERANCES[name])
