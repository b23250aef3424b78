"""Layers that the networks share. Each is a convolution, arranged to train quickly on a CPU.

Tensors have the shape (batch, frames, keys, channels).
"""

from typing import TypeAlias

import keras
import tensorflow as tf
from keras import layers, ops

Tensor: TypeAlias = keras.KerasTensor


def damped() -> keras.Initializer:
    """Small, so that a deep stack starts near the identity."""
    return keras.initializers.VarianceScaling(0.1)


def head_options(bias: float) -> dict[str, object]:
    """For an output layer that starts by saying the logit `bias` everywhere."""
    return {"kernel_initializer": "zeros", "bias_initializer": keras.initializers.Constant(bias)}


def residual_block(
    x: Tensor,
    kernel: tuple[int, int],
    dilation: int,
    initializer: object = "glorot_uniform",
    name: str | None = None,
) -> Tensor:
    """`kernel` is in frames and keys; `dilation` is in frames."""
    convolution = DilatedConv(
        x.shape[-1],
        kernel,
        padding="same",
        dilation_rate=(dilation, 1),
        kernel_initializer=initializer,
        name=name,
    )
    return ops.relu(x + convolution(x))


class DilatedConv(layers.Conv2D):
    """Dilated in time, as a plain convolution of frames laid side by side.

    TensorFlow's own dilation trains two to sixty times slower, depending on the processor.
    """

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        step, side = self.dilation_rate[0], self.kernel_size[1] // 2
        batch, frames, keys, channels = ops.shape(inputs)
        x = tf.pad(inputs, ((0, 0), (0, -frames % step), (side, side), (0, 0)))
        x = tf.reshape(x, (batch, -1, step * (keys + 2 * side), channels))
        x = tf.reshape(
            tf.nn.conv2d(x, kernel, 1, "SAME"), (batch, -1, keys + 2 * side, self.filters)
        )
        return tf.slice(x, (0, 0, side, 0), (batch, frames, keys, self.filters))


class KeyGroups(layers.Conv2D):
    """Its stride along pitch is its width, so each group of keys can be read as channels."""

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        batch, _, keys, channels = ops.shape(inputs)
        frames, width = self.kernel_size
        x = tf.reshape(inputs, (batch, -1, keys // width, width * channels))
        return tf.nn.conv2d(x, tf.reshape(kernel, (frames, 1, -1, self.filters)), 1, "SAME")


class Patches(layers.Conv2D):
    """Its strides are its size, so each patch of frames and keys can be read as channels."""

    def convolution_op(self, inputs: Tensor, kernel: Tensor) -> Tensor:
        batch, _, keys, channels = ops.shape(inputs)
        frames, width = self.kernel_size
        x = tf.reshape(inputs, (-1, frames, keys // width, width * channels))
        x = tf.nn.conv2d(x, tf.reshape(kernel, (frames, 1, -1, self.filters)), 1, "VALID")
        return tf.reshape(x, (batch, -1, keys // width, self.filters))


class Intervals(layers.Layer):
    """For each of `keys`, mix the keys at `shifts` semitones from each of five octaves.

    Folding pitch into (octave, semitone) makes that one plain convolution, which trains several
    times faster on a CPU than stacking a copy for each harmonic. `keys` spans whole octaves.
    """

    OCTAVES = 5

    def __init__(
        self, filters: int, shifts: tuple[int, ...], octaves_below: int, keys: range
    ) -> None:
        super().__init__()
        self.shifts, self.below, self.keys = shifts, octaves_below, keys
        self.span = len(keys) + 12 * (self.OCTAVES - 1)  # the keys that each shift reads
        self.convolution = layers.Conv2D(filters, (self.OCTAVES, 1))

    def build(self, shape: tuple[int, ...]) -> None:
        self.convolution.build((None, self.span // 12, 12, shape[-1] * len(self.shifts)))

    def call(self, x: Tensor) -> Tensor:
        batch, channels = ops.shape(x)[0], x.shape[-1] * len(self.shifts)
        starts = [self.keys.start + shift - 12 * self.below for shift in self.shifts]
        under = max(-min(starts), 0)
        over = max(max(starts) + self.span - x.shape[2], 0)
        x = ops.pad(x, ((0, 0), (0, 0), (under, over), (0, 0)))
        # The gradient of tf.slice is much cheaper than that of indexing.
        shifted = [tf.slice(x, (0, 0, under + at, 0), (-1, -1, self.span, -1)) for at in starts]
        x = ops.concatenate(shifted, axis=-1)
        x = self.convolution(ops.reshape(x, (-1, self.span // 12, 12, channels)))
        return ops.reshape(x, (batch, -1, len(self.keys), self.convolution.filters))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:2], len(self.keys), self.convolution.filters)


class KeyBias(layers.Layer):
    """Tells the shared weights which register they are in."""

    def __init__(self, filters: int) -> None:
        super().__init__()
        self.filters = filters

    def build(self, shape: tuple[int, ...]) -> None:
        self.bias = self.add_weight(
            shape=self.compute_output_shape(shape), initializer="zeros", name="bias"
        )

    def call(self, x: Tensor) -> Tensor:
        return self.bias * 1

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (1, 1, shape[2], self.filters)
