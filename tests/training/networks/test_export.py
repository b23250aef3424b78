import numpy as np
import onnxruntime
import pytest

pytest.importorskip("tensorflow")
pytest.importorskip("onnx")
from training.networks.architectures import NETWORKS
from training.networks.export import to_onnx


@pytest.mark.parametrize("name", NETWORKS)
def test_onnx_computes_what_keras_does(name):
    rng = np.random.default_rng(0)
    network = NETWORKS[name]()
    network.set_weights([rng.normal(0, 0.05, weight.shape) for weight in network.weights])
    features = rng.random((1, 40, *network.input.shape[2:]), np.float32)
    expected = np.concatenate(network(features), axis=-1)
    session = onnxruntime.InferenceSession(to_onnx(network))
    (logits,) = session.run(None, {"input": features.transpose(0, 3, 1, 2)})
    np.testing.assert_allclose(logits.transpose(0, 2, 3, 1), expected, atol=1e-4, rtol=1e-3)
