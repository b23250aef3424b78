"""The pitched onsets-and-frames network, and the rhythm network for drums and beats."""

from pathlib import Path
from typing import TypeAlias

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from songsearch._transcribe.core.instruments import DRUMS
from songsearch._transcribe.features.spectrogram import CHANNELS, SEMITONES
from songsearch._transcribe.models.heads import FIRST_FAMILY, HEADS
from songsearch._transcribe.rhythm import drums_and_beats

WIDTH, RHYTHM_WIDTH = 32, 64
OCTAVES = SEMITONES // 12

Tensor: TypeAlias = keras.KerasTensor


def pitched_network() -> keras.Model:
    """(batch, frames, SEMITONES, CHANNELS) to logits (batch, frames, SEMITONES, HEADS).

    Every weight is shared across pitch.
    """
    spectrogram = keras.Input((None, SEMITONES, CHANNELS), name="spectrogram")
    x = layers.Conv2D(16, 3, padding="same", activation="relu")(
        layers.Rescaling(4, -1)(spectrogram)
    )
    # Harmonics 1 to 6, 8, 10 and 12 all lie whole octaves from the root, fifth or third.
    x = ops.relu(Intervals(shifts=(0, 7, 4), octaves_below=1)(x) + KeyBias()(x))
    x = _block(x, (3, 1), 1)
    x = _block(x, (3, 3), 2)
    # A second look across pitch, down as well as up, tells a note from another's overtone.
    x = ops.relu(x + Intervals(shifts=(0, 5, 7, 8), octaves_below=3)(layers.Conv2D(8, 1)(x)))
    x = ops.relu(x + _context(x))
    x = _block(x, (3, 1), 4)
    x = _block(x, (3, 1), 1)
    onset = layers.Conv2D(1, (3, 1), padding="same", name="onset", **_head(-4))(x)
    # The onset head feeds the others, which may not bend it to their needs.
    x = x + layers.Conv2D(WIDTH, 1, use_bias=False)(ops.sigmoid(ops.stop_gradient(onset)))
    x = _block(x, (3, 1), 9)
    sustained = layers.Conv2D(FIRST_FAMILY - 1, 1, name="sustained", **_head(-3))(x)
    family = layers.Conv2D(HEADS - FIRST_FAMILY, 1, name="family", **_head(0))(x)
    return keras.Model(spectrogram, [onset, sustained, family])


def rhythm_network() -> keras.Model:
    """(batch, frames, SEMITONES, channels) to logits (batch, frames, 1, DOWNBEAT + 1)."""
    features = keras.Input((None, SEMITONES, drums_and_beats.CHANNELS))
    x = KeyGroups(24, 3, strides=(1, 3), padding="same", activation="relu")(features)
    x = bands = _block(x, (3, 3), 1)
    # Drums are told apart by where they lie; a new harmony is one wherever it lies.
    anywhere = layers.Conv2D(RHYTHM_WIDTH, 1)(ops.max(x, axis=2, keepdims=True))
    x = ops.relu(KeyGroups(RHYTHM_WIDTH, (1, SEMITONES // 3), (1, SEMITONES // 3))(x) + anywhere)
    for dilation in (1, 2, 4, 1, 8):
        x = _block(x, (3, 1), dilation, _damped())
    # How long each band rings tells a ride from a hi-hat, and is of no use to the beats.
    bands = _block(bands, (3, 1), 5, _damped(), "ring")
    kit = KeyGroups(
        RHYTHM_WIDTH,
        (1, SEMITONES // 3),
        (1, SEMITONES // 3),
        kernel_initializer="zeros",
        name="kit",
    )
    drums = ops.relu(x + kit(bands))
    for dilation in (1, 4, 14):
        drums = _block(drums, (3, 1), dilation, _damped(), f"kit_{dilation}")
    hits = layers.Conv2D(len(DRUMS), (3, 1), padding="same", name="hits", **_head(-3))(drums)
    forces = layers.Conv2D(len(DRUMS), 1, name="forces", **_head(0))(drums)
    for dilation in (14, 25, 50, 10, 35, 70, 5, 2):
        x = _block(x, (3, 1), dilation, _damped())
    return keras.Model(features, [hits, forces, layers.Conv2D(2, 1, **_head(-2))(x)])


NETWORKS = {"pitched": pitched_network, "rhythm": rhythm_network}


def load_network(name: str, weights: Path | None) -> keras.Model:
    network = NETWORKS[name]()
    if weights:
        network.set_weights(list(np.load(weights).values()))
    return network


def _damped() -> keras.Initializer:
    """Small, so that a deep stack starts near the identity."""
    return keras.initializers.VarianceScaling(0.1)


def _head(bias: float) -> dict[str, object]:
    return {"kernel_initializer": "zeros", "bias_initializer": keras.initializers.Constant(bias)}


def _block(
    x: Tensor,
    kernel: tuple[int, int],
    dilation: int,
    start: object = "glorot_uniform",
    name: str | None = None,
) -> Tensor:
    options = {"padding": "same", "dilation_rate": (dilation, 1), "kernel_initializer": start}
    return ops.relu(x + DilatedConv(x.shape[-1], kernel, name=name, **options)(x))


def _context(x: Tensor) -> Tensor:
    """What all keys are doing, over a second or so: cheap, being once a frame."""
    summary = layers.Conv2D(64, 1, activation="relu")(ops.max(x, axis=2, keepdims=True))
    for dilation in (1, 3, 9):
        summary += DilatedConv(
            64, (3, 1), padding="same", dilation_rate=(dilation, 1), activation="relu"
        )(summary)
    return layers.Conv2D(WIDTH, 1, kernel_initializer="zeros")(summary)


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


class Intervals(layers.Layer):
    """Mix in the keys at `shifts` semitones from each of five octaves.

    Folding pitch into (octave, semitone) makes that one plain convolution, which trains several
    times faster on a CPU than stacking a copy for each harmonic.
    """

    def __init__(self, shifts: tuple[int, ...], octaves_below: int) -> None:
        super().__init__()
        self.shifts, self.below = shifts, octaves_below
        self.convolution = layers.Conv2D(WIDTH, (5, 1))

    def build(self, shape: tuple[int, ...]) -> None:
        self.convolution.build((None, OCTAVES + 4, 12, shape[-1] * len(self.shifts)))

    def call(self, x: Tensor) -> Tensor:
        batch, channels = ops.shape(x)[0], x.shape[-1] * len(self.shifts)
        span = SEMITONES + 48
        x = ops.pad(x, ((0, 0), (0, 0), (12 * self.below, 60 - 12 * self.below), (0, 0)))
        # The gradient of tf.slice is much cheaper than that of indexing.
        shifted = [tf.slice(x, (0, 0, shift, 0), (-1, -1, span, -1)) for shift in self.shifts]
        x = ops.concatenate(shifted, axis=-1)
        x = self.convolution(ops.reshape(x, (-1, OCTAVES + 4, 12, channels)))
        return ops.reshape(x, (batch, -1, SEMITONES, WIDTH))

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (*shape[:-1], WIDTH)


class KeyBias(layers.Layer):
    """Tells the shared weights which register they are in."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.bias = self.add_weight(
            shape=(1, 1, SEMITONES, WIDTH), initializer="zeros", name="bias"
        )

    def call(self, x: Tensor) -> Tensor:
        return self.bias * 1

    def compute_output_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        return (1, 1, SEMITONES, WIDTH)
