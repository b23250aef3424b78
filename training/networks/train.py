"""Train a network.

`python -m training.networks.train WORK pitched|rhythm|lead --minutes 60 [--resume WEIGHTS]`.

Minutes are of CPU time, so a busy machine does not shorten the run. WORK/NAME-weights.npz is
rewritten every two of them, so a run may be stopped at any time.
"""

import argparse
import time
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from training.networks.architectures import load_network
from training.networks.optimizer import Trainer
from training.networks.tasks import TASKS, Losses

CHECKPOINT_SECONDS = 120


def train(
    work: Path, name: str, minutes: float, rate: float, seed: int, resume: Path | None
) -> None:
    keras.utils.set_random_seed(seed)
    task, network = TASKS[name], load_network(name, resume)

    def losses(x: tf.Tensor, truth: tf.Tensor) -> Losses:
        terms = task.losses(network(x), truth)
        frames = task.shape.examples * task.shape.frames
        return {head: tf.reduce_sum(term) / frames for head, term in terms.items()}

    trainer = Trainer(network, losses, task.loss_weights)
    started = saved = time.process_time()
    history = []
    batches = task.batches(work, task.shape, np.random.default_rng(seed))
    for step, batch in enumerate(batches, 1):
        left = 1 - (time.process_time() - started) / 60 / minutes
        terms = trainer.step(batch.features, batch.labels, peak_rate=rate, left=left)
        history.append([terms[head] for head in task.loss_weights])
        if left <= 0 or time.process_time() - saved > CHECKPOINT_SECONDS:
            np.savez(work / f"{name}-partial.npz", *network.get_weights())
            (work / f"{name}-partial.npz").replace(work / f"{name}-weights.npz")
            means = zip(task.loss_weights, np.mean(history, axis=0), strict=True)
            progress = f"minute {(1 - left) * minutes:.0f}, step {step}:"
            print(progress, *(f"{head} {mean:.3f}" for head, mean in means), flush=True)
            saved, history = time.process_time(), []
        if left <= 0:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder that training.data.prepare filled")
    parser.add_argument("name", choices=TASKS)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--resume", type=Path, help="weights to start from")
    parser.add_argument(
        "--bfloat16", action="store_true", help="for lead and rhythm, on a processor that has it"
    )
    args = parser.parse_args()
    if args.bfloat16:
        keras.config.set_dtype_policy("mixed_bfloat16")
    tf.config.threading.set_intra_op_parallelism_threads(args.threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    train(args.work, args.name, args.minutes, args.rate, args.seed, args.resume)


if __name__ == "__main__":
    main()
