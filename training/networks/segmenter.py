"""Fit the one-voice note segmenter: `python -m training.networks.segmenter WORK DATA/notes-voice`.

It reads pitch tracks, not audio. It prints onset F1 cross-validated over the recordings, then
ships a fit to all of them.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from keras import layers, ops
from scipy.signal import resample_poly

from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.features.f0 import FRONT_END, TRACK_RATE, track_pitch
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.models.manifests import save_network
from songsearch._transcribe.models.runtime import sigmoid
from songsearch._transcribe.pitch.monophonic import FEATURES, Voice, segmenter_features
from training.data.degrade import degrade
from training.data.labels import edge
from training.data.note_scores import note_f1, read_truth
from training.data.scenes import Studio
from training.networks.export import to_onnx
from training.networks.layers import DilatedConv
from training.networks.optimizer import Trainer

STEPS = 900
BATCH = 24
CROP_FRAMES = 160
WIDTH = 32
PEAK_RATE = 4e-3
DROPOUT = 0.1
LOSS_WEIGHTS = {"onset": 3.0, "sounding": 1.0}
FOLDS = 3
VARIANTS = 4  # altered copies of each recording
SYNTHETIC_SCENES = 300
ONSET_THRESHOLDS = (0.25, 0.35, 0.45)  # to report on
SYNTHETIC = -1  # in the place of a recording's number


class Example(NamedTuple):
    recording: int
    track: Floats
    notes: Notes


def build_segmenter() -> keras.Model:
    features = keras.Input((None, 1, FEATURES))
    x = layers.Conv2D(WIDTH, (3, 1), padding="same", activation="relu")(features)
    for dilation in (1, 2, 4, 8, 3, 1):
        x = ops.relu(x + DilatedConv(WIDTH, (3, 1), padding="same", dilation_rate=(dilation, 1))(x))
    return keras.Model(features, layers.Conv2D(2, 1, kernel_initializer="zeros")(x))


def gather(studio: Studio, recordings: list[Path]) -> list[Example]:
    """The recordings as they are come first; then altered copies, and synthetic solos."""
    originals = [(np.concatenate(list(read_audio(p))), read_truth(p)) for p in recordings]
    examples = [
        Example(i, track_pitch([audio]), notes) for i, (audio, notes) in enumerate(originals)
    ]
    for i, (audio, notes) in list(enumerate(originals)) * VARIANTS:
        stretch, notes = int(studio.rng.integers(15, 25)), notes.copy()
        notes["onset"] *= stretch / 20
        notes["offset"] *= stretch / 20
        altered = degrade(resample_poly(audio, stretch, 20), studio.speech, studio.rng)
        examples.append(Example(i, track_pitch([altered]), notes))
    for _ in range(SYNTHETIC_SCENES):
        scene = studio.scene(studio.solo)
        examples.append(Example(SYNTHETIC, track_pitch([scene.audio]), scene.notes))
    return examples


def targets(example: Example) -> Floats:
    out = np.zeros((len(example.track), 2), np.float32)
    for note in example.notes:
        edge(out[:, 0], note["onset"] * TRACK_RATE, width=3)
        out[round(note["onset"] * TRACK_RATE) : round(note["offset"] * TRACK_RATE), 1] = 1
    return out


def fit(examples: list[Example], rng: np.random.Generator) -> keras.Model:
    x = np.concatenate([segmenter_features(example.track) for example in examples])[:, None]
    y = np.concatenate([targets(example) for example in examples])[:, None]
    network = build_segmenter()

    def losses(features: tf.Tensor, truth: tf.Tensor) -> dict[str, tf.Tensor]:
        logits = network(tf.nn.dropout(features, DROPOUT))
        loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(truth, logits), (0, 1, 2))
        return {"onset": loss[0], "sounding": loss[1]}

    trainer = Trainer(network, losses, LOSS_WEIGHTS)
    for step in range(STEPS):
        crops = rng.integers(len(x) - CROP_FRAMES, size=(BATCH, 1)) + np.arange(CROP_FRAMES)
        trainer.step(x[crops], y[crops], peak_rate=PEAK_RATE, left=1 - step / STEPS)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("recordings", type=Path, help="audio, each beside a CSV of its notes")
    parser.add_argument("--report-only", action="store_true", help="ship nothing")
    args = parser.parse_args()
    keras.utils.set_random_seed(0)
    rng, recordings = np.random.default_rng(0), sorted(args.recordings.glob("*.opus"))
    examples = gather(Studio(args.work, rng), recordings)
    heard = []
    for fold in range(FOLDS):
        held_out = range(fold, len(recordings), FOLDS)
        network = fit([e for e in examples if e.recording not in held_out], rng)
        for example in (examples[i] for i in held_out):
            logits = network(segmenter_features(example.track)[None, :, None]).numpy()[0, :, 0]
            heard.append((example.notes, Voice(example.track, *sigmoid(logits.T))))
    for threshold in ONSET_THRESHOLDS:
        for offsets in (False, True):
            scores = [note_f1(truth, voice.notes(threshold), offsets) for truth, voice in heard]
            print(f"threshold {threshold}, offsets {offsets}: F1 {np.mean(scores):.3f}", flush=True)
    if not args.report_only:
        save_network("segmenter", to_onnx(fit(examples, rng)), FRONT_END)


if __name__ == "__main__":
    main()
