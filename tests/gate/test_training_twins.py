"""What ships computes the same as what is trained: ONNX as Keras, and NumPy as TensorFlow."""

from importlib.resources import files

import numpy as np
import onnxruntime
import pytest

from songsearch._symbolic_search.cover import embedding
from tests.gate.networks import network_input, network_output

pytestmark = pytest.mark.xdist_group("tensorflow")  # one worker loads it

LOGIT_TOLERANCE = 2e-3


@pytest.fixture(scope="module", params=["pitched", "lead", "rhythm", "segmenter"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def keras_network(name):
    pytest.importorskip("tensorflow")
    from training.networks.architectures import load_network

    if name == "segmenter":
        return keras_segmenter()
    return load_network(name, files("training.networks") / f"{name}-weights.npz")


def keras_segmenter():
    """Only ONNX keeps its weights: each convolution's kernel and bias, in the layers' order."""
    onnx = pytest.importorskip("onnx")
    segmenter = pytest.importorskip("training.networks.segmenter")  # it needs the `train` extra
    model = onnx.load(files("songsearch._transcribe.models") / "segmenter.onnx")
    weights = map(onnx.numpy_helper.to_array, model.graph.initializer)
    network = segmenter.build_segmenter()
    network.set_weights([w.transpose(2, 3, 1, 0) if w.ndim == 4 else w for w in weights])
    return network


@pytest.fixture(scope="module")
def keras_logits(name, keras_network):
    """Shape (heads, frames, pitches)."""
    import keras

    heads = keras.tree.flatten(keras_network(network_input(name)[None]))
    return np.concatenate(heads, axis=-1)[0].transpose(2, 0, 1)


def test_the_shipped_onnx_agrees_with_keras(name, keras_logits):
    np.testing.assert_allclose(network_output(name), keras_logits, atol=LOGIT_TOLERANCE)


def test_a_fresh_export_agrees_with_keras(name, keras_network, keras_logits):
    pytest.importorskip("onnx")
    from training.networks.export import to_onnx

    session = onnxruntime.InferenceSession(to_onnx(keras_network))
    [logits] = session.run(None, {"input": network_input(name).transpose(2, 0, 1)[None]})
    np.testing.assert_allclose(logits[0], keras_logits, atol=LOGIT_TOLERANCE)


def test_the_embedding_agrees_with_tensorflow():
    pytest.importorskip("tensorflow")
    from training.networks.embedding import embed

    contrasts = network_input("embedding")
    starts = range(0, len(contrasts) - embedding.SHINGLE + 1, embedding.HOP)
    shingles = np.array([contrasts[start : start + embedding.SHINGLE] for start in starts])
    trained = embed(embedding.in_every_key(shingles), embedding.shipped_weights())
    assert len(shingles) > 1
    np.testing.assert_allclose(network_output("embedding")[: len(shingles)], trained, atol=1e-4)
