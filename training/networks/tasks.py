"""What each network learns from, and how its mistakes are priced."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.random import Generator

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.spectrogram import spectrogram
from songsearch._transcribe.models import heads
from songsearch._transcribe.rhythm.drums_and_beats import reduced, rhythm_features
from training.data.labels import labels
from training.data.lead_pool import Pool
from training.data.rhythm_scenes import RhythmStudio, rhythm_labels
from training.data.scenes import Studio
from training.networks.lead import lead_losses

Losses = dict[str, tf.Tensor]

POOL_SIZE = 600  # the latest examples, from which batches are cut
MIN_POOL_BATCHES = 10
BATCHES_PER_EXAMPLE = 2  # rendering each example for one look only would slow training


class Example(NamedTuple):
    """One, or a batch of them."""

    features: Floats
    labels: Floats


class BatchShape(NamedTuple):
    examples: int
    frames: int


class Task(NamedTuple):
    batches: Callable[[Path, BatchShape, Generator], Iterator[Example]]
    losses: Callable[[list[tf.Tensor], tf.Tensor], Losses]  # each is summed over a batch
    loss_weights: dict[str, float]
    shape: BatchShape


def _stacked(examples: list[Example]) -> Example:
    return Example(
        np.stack([example.features for example in examples], dtype=np.float32),
        np.stack([example.labels for example in examples], dtype=np.float32),
    )


def _batches(examples: Iterator[Example], shape: BatchShape, rng: Generator) -> Iterator[Example]:
    """Random crops from the latest examples."""
    pool: list[Example] = []
    for example in examples:
        pool = [*pool[-POOL_SIZE:], example]
        if len(pool) <= MIN_POOL_BATCHES * shape.examples:
            continue
        for _ in range(BATCHES_PER_EXAMPLE):
            chosen = rng.integers(len(pool), size=shape.examples)
            starts = rng.integers(len(example.features) - shape.frames + 1, size=shape.examples)
            crops = []
            for i, start in zip(chosen, starts, strict=True):
                span = slice(start, start + shape.frames)
                crops.append(Example(pool[i].features[span], pool[i].labels[span]))
            yield _stacked(crops)


def _cross_entropy(target: tf.Tensor, logit: tf.Tensor) -> tf.Tensor:
    return tf.where(target >= 0, tf.nn.sigmoid_cross_entropy_with_logits(target, logit), 0)


def _pitched_batches(work: Path, shape: BatchShape, rng: Generator) -> Iterator[Example]:
    def examples(studio: Studio) -> Iterator[Example]:
        while True:
            scene = studio.scene()
            features = spectrogram(scene.audio)
            yield Example(features, labels(scene, len(features)))

    return _batches(examples(Studio(work, rng)), shape, rng)


def _pitched_losses(outputs: list[tf.Tensor], truth: tf.Tensor) -> Losses:
    onset, sustained, family = outputs
    logit, target = [onset[..., 0], *tf.unstack(sustained, axis=-1)], tf.unstack(truth, axis=-1)
    binary = {
        "onset": heads.ONSET,
        "frame": heads.FRAME,
        "offset": heads.OFFSET,
        "lead": heads.LEAD,
    }
    sounding = tf.where(target[heads.FIRST_FAMILY] >= 0)
    touch = tf.sigmoid(logit[heads.VELOCITY]) - target[heads.VELOCITY]
    return {name: _cross_entropy(target[head], logit[head]) for name, head in binary.items()} | {
        "velocity": target[heads.ONSET] * touch**2,
        "family": tf.nn.sparse_softmax_cross_entropy_with_logits(
            tf.cast(tf.gather_nd(target[heads.FIRST_FAMILY], sounding), tf.int32),
            tf.gather_nd(family, sounding),
        ),
    }


def _rhythm_batches(work: Path, shape: BatchShape, rng: Generator) -> Iterator[Example]:
    def examples(studio: RhythmStudio) -> Iterator[Example]:
        while True:
            scene = studio.rhythm_scene()
            features = rhythm_features(reduced(spectrogram(scene.audio)))
            yield Example(features, rhythm_labels(scene, len(features)))

    return _batches(examples(RhythmStudio(work, rng)), shape, rng)


def _rhythm_losses(outputs: list[tf.Tensor], truth: tf.Tensor) -> Losses:
    hits, forces, beats = (tf.cast(output[:, :, 0], tf.float32) for output in outputs)
    struck = tf.maximum(truth[..., heads.HITS], 0)
    return {
        "hits": _cross_entropy(truth[..., heads.HITS], hits),
        "forces": struck * (tf.sigmoid(forces) - truth[..., heads.FORCES]) ** 2,
        "beat": _cross_entropy(truth[..., heads.BEAT], beats[..., 0]),
        "downbeat": _cross_entropy(truth[..., heads.DOWNBEAT], beats[..., 1]),
    }


def _lead_batches(work: Path, shape: BatchShape, rng: Generator) -> Iterator[Example]:
    pool = Pool(work)
    while True:
        yield _stacked([Example(*pool.crop(shape.frames, rng)) for _ in range(shape.examples)])


PITCHED_WEIGHTS = {
    "onset": 4,
    "frame": 0.7,
    "offset": 0.5,
    "velocity": 4,
    "lead": 1.5,
    "family": 0.12,
}
RHYTHM_WEIGHTS = {"hits": 2.5, "forces": 2, "beat": 1, "downbeat": 1.5}
LEAD_WEIGHTS = {"kind": 1.5, "sung": 1, "played": 0.6}
TASKS = {
    "pitched": Task(_pitched_batches, _pitched_losses, PITCHED_WEIGHTS, BatchShape(6, 108)),
    "rhythm": Task(_rhythm_batches, _rhythm_losses, RHYTHM_WEIGHTS, BatchShape(6, 700)),
    "lead": Task(_lead_batches, lead_losses, LEAD_WEIGHTS, BatchShape(8, 160)),
}
