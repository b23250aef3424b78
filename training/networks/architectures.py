"""The pitched onsets-and-frames network, and the rhythm network for drums and beats."""

from pathlib import Path

import keras
import numpy as np
from keras import layers, ops

from songsearch._transcribe.core.instruments import DRUMS
from songsearch._transcribe.features.spectrogram import CHANNELS, SEMITONES
from songsearch._transcribe.models.heads import FIRST_FAMILY, HEADS
from songsearch._transcribe.rhythm import drums_and_beats
from training.networks.layers import (
    DilatedConv,
    Intervals,
    KeyBias,
    KeyGroups,
    Tensor,
    damped,
    head_options,
    residual_block,
)
from training.networks.lead import lead_network

WIDTH = 32
RHYTHM_WIDTH = 64


def pitched_network() -> keras.Model:
    """(batch, frames, SEMITONES, CHANNELS) to logits (batch, frames, SEMITONES, HEADS).

    Every weight is shared across pitch.
    """
    spectrogram = keras.Input((None, SEMITONES, CHANNELS), name="spectrogram")
    x = layers.Conv2D(16, 3, padding="same", activation="relu")(
        layers.Rescaling(4, -1)(spectrogram)
    )
    # Harmonics 1 to 6, 8, 10 and 12 all lie whole octaves from the root, fifth or third.
    harmonics = Intervals(WIDTH, shifts=(0, 7, 4), octaves_below=1, keys=range(SEMITONES))
    x = ops.relu(harmonics(x) + KeyBias(WIDTH)(x))
    x = residual_block(x, (3, 1), 1)
    x = residual_block(x, (3, 3), 2)
    # A second look across pitch, down as well as up, tells a note from another's overtone.
    relatives = Intervals(WIDTH, shifts=(0, 5, 7, 8), octaves_below=3, keys=range(SEMITONES))
    x = ops.relu(x + relatives(layers.Conv2D(8, 1)(x)))
    x = ops.relu(x + _context(x))
    x = residual_block(x, (3, 1), 4)
    x = residual_block(x, (3, 1), 1)
    onset = layers.Conv2D(1, (3, 1), padding="same", name="onset", **head_options(-4))(x)
    # The onset head feeds the others, which may not bend it to their needs.
    x = x + layers.Conv2D(WIDTH, 1, use_bias=False)(ops.sigmoid(ops.stop_gradient(onset)))
    x = residual_block(x, (3, 1), 9)
    sustained = layers.Conv2D(FIRST_FAMILY - 1, 1, name="sustained", **head_options(-3))(x)
    family = layers.Conv2D(HEADS - FIRST_FAMILY, 1, name="family", **head_options(0))(x)
    return keras.Model(spectrogram, [onset, sustained, family])


def rhythm_network() -> keras.Model:
    """(batch, frames, SEMITONES, channels) to logits (batch, frames, 1, DOWNBEAT + 1)."""
    features = keras.Input((None, SEMITONES, drums_and_beats.CHANNELS))
    x = KeyGroups(24, 3, strides=(1, 3), padding="same", activation="relu")(features)
    x = bands = residual_block(x, (3, 3), 1)
    # Drums are told apart by where they lie; a new harmony is one wherever it lies.
    anywhere = layers.Conv2D(RHYTHM_WIDTH, 1)(ops.max(x, axis=2, keepdims=True))
    x = ops.relu(KeyGroups(RHYTHM_WIDTH, (1, SEMITONES // 3), (1, SEMITONES // 3))(x) + anywhere)
    for dilation in (1, 2, 4, 1, 8):
        x = residual_block(x, (3, 1), dilation, damped())
    # How long each band rings tells a ride from a hi-hat, and is of no use to the beats.
    bands = residual_block(bands, (3, 1), 5, damped(), "ring")
    kit = KeyGroups(
        RHYTHM_WIDTH,
        (1, SEMITONES // 3),
        (1, SEMITONES // 3),
        kernel_initializer="zeros",
        name="kit",
    )
    drums = ops.relu(x + kit(bands))
    for dilation in (1, 4, 14):
        drums = residual_block(drums, (3, 1), dilation, damped(), f"kit_{dilation}")
    hits = layers.Conv2D(len(DRUMS), (3, 1), padding="same", name="hits", **head_options(-3))(drums)
    forces = layers.Conv2D(len(DRUMS), 1, name="forces", **head_options(0))(drums)
    for dilation in (14, 25, 50, 10, 35, 70, 5, 2):
        x = residual_block(x, (3, 1), dilation, damped())
    return keras.Model(features, [hits, forces, layers.Conv2D(2, 1, **head_options(-2))(x)])


NETWORKS = {"pitched": pitched_network, "rhythm": rhythm_network, "lead": lead_network}


def load_network(name: str, weights: Path | None) -> keras.Model:
    network = NETWORKS[name]()
    if weights:
        network.set_weights(list(np.load(weights).values()))
    return network


def _context(x: Tensor) -> Tensor:
    """What all keys are doing, over a second or so: cheap, being once a frame."""
    summary = layers.Conv2D(64, 1, activation="relu")(ops.max(x, axis=2, keepdims=True))
    for dilation in (1, 3, 9):
        summary += DilatedConv(
            64, (3, 1), padding="same", dilation_rate=(dilation, 1), activation="relu"
        )(summary)
    return layers.Conv2D(WIDTH, 1, kernel_initializer="zeros")(summary)
