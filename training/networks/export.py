"""Ship trained weights: `python -m training.networks.export pitched|rhythm|lead WEIGHTS`.

The ONNX graph is written layer by layer, channels first. A general converter keeps the transposes
and reshapes that suit training, and its model runs at a third of the speed.
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
from onnx import helper, numpy_helper

from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.features.spectrogram import FRONT_END
from songsearch._transcribe.models.manifests import save_network
from training.networks.architectures import NETWORKS, load_network
from training.networks.layers import Intervals, KeyBias

PLAIN_OPERATIONS = {"Relu": "Relu", "Add": "Add", "Sigmoid": "Sigmoid", "StopGradient": "Identity"}
PITCH_AXIS = 3


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, kind: str, *inputs: str | Floats | Ints, **attributes: Any) -> str:
        names = []
        for value in inputs:
            if not isinstance(value, str):
                dtype = np.int64 if kind == "Slice" else np.float32
                array = np.ascontiguousarray(value, dtype)
                self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
            names.append(value if isinstance(value, str) else self.constants[-1].name)
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def convolve(self, x: str, kernel: Floats, *bias: Floats, **attributes: Any) -> str:
        return self.add("Conv", x, kernel.transpose(3, 2, 0, 1), *bias, **attributes)

    def layer(self, layer: keras.Operation, x: str, *others: str) -> str:
        kind = type(layer).__name__
        if kind == "Add" and len({x.shape[1:] for x in layer.input}) > 1:
            # Broadcasting drops ONNX Runtime out of its fast layout; a convolution re-enters it.
            identity = np.ones((1, 1, 1, layer.output.shape[-1]))
            return self.convolve(self.add("Add", x, *others), identity, group=identity.size)
        if kind in PLAIN_OPERATIONS:
            return self.add(PLAIN_OPERATIONS[kind], x, *others)
        if kind == "Max":
            return self.add("MaxPool", x, kernel_shape=(1, layer.input.shape[2]))
        if kind == "Rescaling":
            return self.add(
                "Add", self.add("Mul", x, np.array(layer.scale)), np.array(layer.offset)
            )
        if kind == "UpSampling2D":
            repeating = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
            return self.add("Resize", x, "", np.array([1, 1, *layer.size]), **repeating)
        weights = layer.get_weights()
        if isinstance(layer, KeyBias):
            return self.add("Identity", weights[0].transpose(0, 3, 1, 2))
        if isinstance(layer, Intervals):
            return self._intervals(layer, x, *weights)
        reach = (np.array(layer.kernel_size) // 2 * layer.dilation_rate).tolist()
        reach = [
            cells if layer.padding == "same" and stride == 1 else 0
            for cells, stride in zip(reach, layer.strides, strict=True)
        ]
        x = self.convolve(
            x, *weights, dilations=layer.dilation_rate, pads=reach * 2, strides=layer.strides
        )
        return self.add("Relu", x) if layer.activation is keras.activations.relu else x

    def _intervals(self, layer: Intervals, x: str, kernel: Floats, bias: Floats) -> str:
        """One convolution for each shift, dilated by an octave along pitch."""
        total = ""
        kernels = np.split(kernel.transpose(1, 0, 2, 3), len(layer.shifts), axis=2)
        for shift, part in zip(layer.shifts, kernels, strict=True):
            start = layer.keys.start + shift - 12 * layer.below
            end = start + layer.span
            keys = layer.input.shape[2]
            read = x
            if start > 0 or end < keys:
                read = self.add("Slice", x, *np.array([[max(start, 0)], [end], [PITCH_AXIS]]))
            pads = (0, max(-start, 0), 0, max(end - keys, 0))
            y = self.convolve(read, part, bias / len(kernels), dilations=(1, 12), pads=pads)
            total = self.add("Add", total, y) if total else y
        return total


def to_onnx(network: keras.Model) -> bytes:
    """Input and output have the shape (1, channels, frames, pitches)."""
    graph, names = Graph(), {id(network.input): "input"}
    for layer in network.operations[1:]:
        inputs = keras.tree.flatten(layer.input)
        names[id(layer.output)] = graph.layer(layer, *(names[id(x)] for x in inputs))
    output = graph.add("Concat", *(names[id(x)] for x in network.outputs), axis=1)
    _, _, pitches, channels = network.input.shape
    body = helper.make_graph(
        graph.nodes,
        "songsearch",
        [
            helper.make_tensor_value_info(
                "input", onnx.TensorProto.FLOAT, (1, channels, "t", pitches)
            )
        ],
        [helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, None)],
        graph.constants,
    )
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return bytes(model.SerializeToString())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=NETWORKS)
    parser.add_argument("weights", type=Path)
    args = parser.parse_args()
    save_network(args.name, to_onnx(load_network(args.name, args.weights)), FRONT_END)
    # The next run resumes from these.
    shutil.copy(args.weights, Path(__file__).with_name(f"{args.name}-weights.npz"))


if __name__ == "__main__":
    main()
