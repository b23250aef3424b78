"""Train the pitched network: `python -m training.train WORK --minutes 60 [--resume WEIGHTS]`.

WORK/weights.npz is rewritten every two minutes, so a run may be stopped at any time.
"""

import argparse
import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from training.labels import labels
from training.network import load_network
from training.optimizer import Trainer
from training.scenes import Studio
from transcribe.heads import FIRST_FAMILY, FRAME, LEAD, OFFSET, ONSET, VELOCITY
from transcribe.notes import Floats
from transcribe.spectrum import spectrogram

BATCH, CROP_FRAMES = 6, 108
POOL_SCENES, BATCHES_PER_SCENE = 600, 2
CHECKPOINT_SECONDS = 120
LOSS_WEIGHTS = {"onset": 4, "frame": 0.7, "offset": 0.5, "velocity": 1, "lead": 1, "family": 0.05}


def batches(studio: Studio) -> Iterator[tuple[Floats, Floats]]:
    """Random crops from the latest scenes; rendering each once only would slow training."""
    pool: deque[tuple[Floats, Floats]] = deque(maxlen=POOL_SCENES)
    while True:
        scene = studio.scene()
        picture = spectrogram(scene.audio)
        pool.append((picture, labels(scene, len(picture))))
        for _ in range(BATCHES_PER_SCENE * (len(pool) > 10 * BATCH)):
            chosen = studio.rng.integers(len(pool), size=BATCH)
            starts = studio.rng.integers(len(picture) - CROP_FRAMES + 1, size=BATCH)
            crops = [
                (pool[i][0][at : at + CROP_FRAMES], pool[i][1][at : at + CROP_FRAMES])
                for i, at in zip(chosen, starts, strict=True)
            ]
            yield np.stack([x for x, _ in crops]), np.stack([y for _, y in crops], dtype="f")


def losses(outputs: list[tf.Tensor], truth: tf.Tensor) -> dict[str, tf.Tensor]:
    """Each head's loss per frame."""
    onset, sustained, family = outputs
    logit, target = [onset[..., 0], *tf.unstack(sustained, axis=-1)], tf.unstack(truth, axis=-1)

    def cross_entropy(head: int) -> tf.Tensor:
        loss = tf.nn.sigmoid_cross_entropy_with_logits(target[head], logit[head])
        return tf.where(target[head] >= 0, loss, 0)

    sounding = tf.where(target[FIRST_FAMILY] >= 0)
    terms = {
        "onset": cross_entropy(ONSET),
        "frame": cross_entropy(FRAME),
        "offset": cross_entropy(OFFSET),
        "velocity": target[ONSET] * (tf.sigmoid(logit[VELOCITY]) - target[VELOCITY]) ** 2 * 4,
        "lead": cross_entropy(LEAD),
        "family": tf.nn.sparse_softmax_cross_entropy_with_logits(
            tf.cast(tf.gather_nd(target[FIRST_FAMILY], sounding), tf.int32),
            tf.gather_nd(family, sounding),
        ),
    }
    return {name: tf.reduce_sum(term) / (BATCH * CROP_FRAMES) for name, term in terms.items()}


def train(work: Path, minutes: float, peak_rate: float, seed: int, resume: Path | None) -> None:
    keras.utils.set_random_seed(seed)
    network = load_network(resume)
    trainer = Trainer(network, lambda x, truth: losses(network(x), truth), LOSS_WEIGHTS)
    started = saved = time.monotonic()
    history = []
    for step, batch in enumerate(batches(Studio(work, np.random.default_rng(seed))), 1):
        left = 1 - (time.monotonic() - started) / 60 / minutes
        terms = trainer.step(*batch, peak_rate=peak_rate, left=left)
        history.append([terms[name] for name in LOSS_WEIGHTS])
        if left <= 0 or time.monotonic() - saved > CHECKPOINT_SECONDS:
            np.savez(work / "partial.npz", *network.get_weights())
            (work / "partial.npz").replace(work / "weights.npz")
            means = zip(LOSS_WEIGHTS, np.mean(history, axis=0), strict=True)
            print(f"step {step}", *(f"{name} {mean:.3f}" for name, mean in means), flush=True)
            saved, history = time.monotonic(), []
        if left <= 0:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that training.prepare filled")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--resume", type=Path, help="weights to start from")
    args = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(args.threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    train(args.work, args.minutes, args.rate, args.seed, args.resume)


if __name__ == "__main__":
    main()
