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
from training.data.rhythm_scenes import RhythmStudio, rhythm_labels
from training.data.scenes import Studio

Example = tuple[Floats, Floats]
Losses = dict[str, tf.Tensor]


class Task(NamedTuple):
    examples: Callable[[Path, Generator], Iterator[Example]]
    losses: Callable[[list[tf.Tensor], tf.Tensor], Losses]  # each is summed over a batch
    loss_weights: dict[str, float]
    batch: int
    crop_frames: int
    batches_per_example: int  # rendering each example for one look only would slow training


def _cross_entropy(target: tf.Tensor, logit: tf.Tensor) -> tf.Tensor:
    return tf.where(target >= 0, tf.nn.sigmoid_cross_entropy_with_logits(target, logit), 0)


def _pitched_examples(work: Path, rng: Generator) -> Iterator[Example]:
    studio = Studio(work, rng)
    while True:
        picture = spectrogram((scene := studio.scene()).audio)
        yield picture, labels(scene, len(picture))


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


def _rhythm_examples(work: Path, rng: Generator) -> Iterator[Example]:
    studio = RhythmStudio(work, rng)
    while True:
        picture = rhythm_features(reduced(spectrogram((scene := studio.rhythm_scene()).audio)))
        yield picture, rhythm_labels(scene, len(picture))


def _rhythm_losses(outputs: list[tf.Tensor], truth: tf.Tensor) -> Losses:
    hits, forces, beats = (output[:, :, 0] for output in outputs)
    return {
        "hits": _cross_entropy(truth[..., heads.HITS], hits),
        "forces": truth[..., heads.HITS] * (tf.sigmoid(forces) - truth[..., heads.FORCES]) ** 2,
        "beat": _cross_entropy(truth[..., heads.BEAT], beats[..., 0]),
        "downbeat": _cross_entropy(truth[..., heads.DOWNBEAT], beats[..., 1]),
    }


PITCHED_WEIGHTS = {
    "onset": 4,
    "frame": 0.7,
    "offset": 0.5,
    "velocity": 4,
    "lead": 1.5,
    "family": 0.12,
}
RHYTHM_WEIGHTS = {"hits": 2.5, "forces": 2, "beat": 1, "downbeat": 1.5}
TASKS = {
    "pitched": Task(_pitched_examples, _pitched_losses, PITCHED_WEIGHTS, 6, 108, 2),
    "rhythm": Task(_rhythm_examples, _rhythm_losses, RHYTHM_WEIGHTS, 4, 700, 2),
}


def batches(task: Task, work: Path, rng: Generator, pool_size: int = 600) -> Iterator[Example]:
    """Random crops from the latest examples."""
    pool: list[Example] = []
    for example in task.examples(work, rng):
        pool = [*pool[-pool_size:], example]
        for _ in range(task.batches_per_example * (len(pool) > 10 * task.batch)):
            chosen = rng.integers(len(pool), size=task.batch)
            starts = rng.integers(len(example[0]) - task.crop_frames + 1, size=task.batch)
            x, y = (
                np.stack(
                    [
                        pool[i][side][at:][: task.crop_frames]
                        for i, at in zip(chosen, starts, strict=True)
                    ],
                    dtype="f",
                )
                for side in range(2)
            )
            yield x, y
