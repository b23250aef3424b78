"""Single-song autoencoders: each is trained on one piece, and gives each bar a code."""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.structure.tucker import Tucker, rank_for, tucker

TRAINING_STEPS = 400
BATCH_BARS = 16
LEARNING_RATE = 3e-3
LOG_FLOOR = 1e-3  # of a factor's mean, which is added before its logarithm is taken


def autoencoded(tensor: Floats, *, through_tucker: bool) -> Floats:
    """Shape (bars, rank), from (bars, steps, frequencies). The decoder may be an NTD."""
    keras.utils.set_random_seed(0)
    bars = (tensor / (tensor.std() + 1e-6)).astype(np.float32)
    rank = rank_for(tensor)
    _, steps, frequencies = tensor.shape
    encoder = keras.Sequential(
        [
            keras.Input((steps, frequencies)),
            layers.Rescaling(1, -bars.mean(axis=0)),
            layers.Reshape((steps, frequencies, 1)),
            layers.Conv2D(8, 3, 2, "same", activation="leaky_relu"),
            layers.Conv2D(16, 3, 2, "same", activation="leaky_relu"),
            layers.Flatten(),
            layers.Dense(rank),
            layers.BatchNormalization(center=False, scale=False),
        ]
    )
    if through_tucker:
        decoder = TuckerDecoder(tucker(bars))
    else:
        decoder = keras.Sequential(
            [
                keras.Input((rank,)),
                layers.Dense(steps * frequencies, activation="leaky_relu"),
                layers.Reshape((steps // 4, frequencies // 4, 16)),
                layers.Conv2DTranspose(8, 3, 2, "same", activation="leaky_relu"),
                layers.Conv2DTranspose(1, 3, 2, "same"),
                layers.Reshape((steps, frequencies)),
            ]
        )
    weights = encoder.trainable_weights + decoder.trainable_weights
    optimizer, rng = keras.optimizers.Adam(LEARNING_RATE), np.random.default_rng(0)

    @tf.function
    def learn(batch: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            error = tf.reduce_mean((decoder(encoder(batch, training=True)) - batch) ** 2)
        optimizer.apply(tape.gradient(error, weights), weights)

    for _ in range(TRAINING_STEPS):
        learn(bars[rng.choice(len(bars), min(BATCH_BARS, len(bars)), replace=False)])
    codes = encoder(bars, training=True)
    return np.asarray(decoder.mixes(codes) if through_tucker else codes)


class TuckerDecoder(layers.Layer):
    """A nonnegative Tucker decomposition as layers, which start from one that was fitted."""

    def __init__(self, start: Tucker) -> None:
        super().__init__()
        self.scale = np.linalg.norm(start.patterns, axis=(1, 2)) + 1e-6
        self.usual = np.float32(start.codes.mean())
        factors = start.core / self.scale[:, None, None], start.rhythms, start.sounds
        # As logarithms, they stay positive and all learn at one pace.
        self.logs = [
            self.add_weight(
                f.shape, keras.initializers.Constant(np.log(f + LOG_FLOOR * f.mean() + 1e-12))
            )
            for f in factors
        ]
        self.built = True

    def mixes(self, codes: tf.Tensor) -> tf.Tensor:
        return self.usual * tf.nn.softplus(2 * codes)

    def call(self, codes: tf.Tensor) -> tf.Tensor:
        core, rhythms, sounds = (tf.exp(logs) for logs in self.logs)
        return rhythms @ tf.tensordot(self.mixes(codes), core, 1) @ tf.transpose(sounds)
