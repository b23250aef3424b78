"""The lead network and its losses. transcribe/pitch/lead.py says what its logits mean."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops

from songsearch._transcribe.core.axes import LOWEST_PITCH
from songsearch._transcribe.core.salience import LEAD_KEYS, LOWEST_LEAD_PITCH
from songsearch._transcribe.features.spectrogram import BINS_PER_SEMITONE, CHANNELS, SEMITONES
from songsearch._transcribe.pitch.lead import BIN_PITCHES, LEAD_BINS
from training.data import lead_labels
from training.networks.layers import (
    Intervals,
    KeyBias,
    Patches,
    Tensor,
    damped,
    head_options,
    residual_block,
)

STEM_WIDTH = 16
WIDTH = 32
COARSE_WIDTH = 64
PATCH_FRAMES = 4  # the input's length must be a multiple of this
PATCH_KEYS = 3
TARGET_SPREAD_SEMITONES = 0.2


def lead_network() -> keras.Model:
    """(batch, frames, SEMITONES, CHANNELS) to sung and played logits, each with 3 bins a key.

    A U-Net of two levels on a harmonic stack. The fine level finds pitches. The coarse level,
    which is wider and hears further, says which of them leads and what makes it.
    """
    spectrogram = keras.Input((None, SEMITONES, CHANNELS), name="spectrogram")
    x = layers.Rescaling(4, -2)(spectrogram)
    x = layers.Conv2D(STEM_WIDTH, 3, padding="same", activation="relu")(x)
    first_key = LOWEST_LEAD_PITCH - LOWEST_PITCH
    keys = range(first_key, first_key + LEAD_KEYS)
    x = Intervals(WIDTH, shifts=(0, 7, 4), octaves_below=1, keys=keys)(x)
    x = ops.relu(x + KeyBias(WIDTH)(x))
    x = residual_block(x, (3, 3), 1, damped())
    x = ops.relu(x + _coarse_level(x))
    x = residual_block(x, (3, 3), 2, damped())
    x = residual_block(x, (3, 1), 1, damped())
    sung = layers.Conv2D(BINS_PER_SEMITONE, 1, name="sung", **head_options(-5))(x)
    played = layers.Conv2D(BINS_PER_SEMITONE, 1, name="played", **head_options(-6))(x)
    return keras.Model(spectrogram, [sung, played])


def _coarse_level(fine: Tensor) -> Tensor:
    patch = (PATCH_FRAMES, PATCH_KEYS)
    x = Patches(COARSE_WIDTH, patch, patch, activation="relu")(fine)
    x = residual_block(x, (3, 3), 1, damped())
    x = residual_block(x, (3, 3), 2, damped())
    x = ops.relu(x + _all_keys(x))
    x = residual_block(x, (3, 3), 4, damped())
    return layers.UpSampling2D(patch)(layers.Conv2D(WIDTH, 1, kernel_initializer=damped())(x))


def _all_keys(x: Tensor) -> Tensor:
    """The strongest evidence at any pitch, over a second each way."""
    summary = layers.Conv2D(COARSE_WIDTH, 1, activation="relu")(ops.max(x, axis=2, keepdims=True))
    for dilation in (1, 3, 8):
        summary = residual_block(summary, (3, 1), dilation, damped())
    return layers.Conv2D(COARSE_WIDTH, 1, kernel_initializer=damped())(summary)


def lead_losses(outputs: list[tf.Tensor], labels: tf.Tensor) -> dict[str, tf.Tensor]:
    """Cross-entropies for each frame: of what the lead may be, and of its pitch given that."""
    sung, played = (tf.reshape(tf.cast(logits, tf.float32), (-1, LEAD_BINS)) for logits in outputs)
    labels = tf.reshape(labels, (-1, lead_labels.COLUMNS))
    pitch = labels[:, lead_labels.PITCH]
    allowed = labels[:, lead_labels.SUNG :]
    totals = [tf.reduce_logsumexp(sung, 1), tf.reduce_logsumexp(played, 1), tf.zeros_like(pitch)]
    kinds = tf.nn.log_softmax(tf.stack(totals, axis=1))
    distances = (pitch[:, None] - BIN_PITCHES.astype(np.float32)) / TARGET_SPREAD_SEMITONES
    target = tf.nn.softmax(-0.5 * distances**2)
    in_range = tf.cast((pitch >= BIN_PITCHES[0]) & (pitch <= BIN_PITCHES[-1]), tf.float32)
    entropy = tf.nn.softmax_cross_entropy_with_logits
    return {
        "kind": -tf.reduce_logsumexp(tf.where(allowed > 0, kinds, -1e4), axis=1),
        "sung": in_range * labels[:, lead_labels.SUNG] * entropy(target, sung),
        "played": in_range * labels[:, lead_labels.PLAYED] * entropy(target, played),
    }
