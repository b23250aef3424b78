"""Train the pruning network on made covers.

`python -m training.networks.embedding WORK --minutes 25`.

Two arrangements of one passage must lie closer than any other passage of the batch. It reads the
arrangements that training.data.prepare left in WORK, and rewrites the shipped weights every minute.
"""

import argparse
import pickle
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d

from songsearch._symbolic_search.cover import embedding
from songsearch._symbolic_search.cover.embedding import (
    DILATION,
    DIMENSIONS,
    KERNEL,
    SHINGLE,
    in_every_key,
)
from songsearch._symbolic_search.cover.qmax import contrasts
from songsearch._symbolic_search.melody.lines import describe, top_line, tunefulness
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.chroma import (
    ATTACKS,
    BASS,
    CHROMA_RATE,
    LEAD,
    SOUNDING,
    VIEWS,
    chroma_from_notes,
)
from songsearch._transcribe.core.notes import Floats
from training.data.compose import parts

PAIRS = 128  # in a batch
MOTIFS = 192
TEMPERATURE = 0.08
PEAK_RATE = 4e-3
WEIGHT_DECAY = 0.03
FINER = 3  # the parts' frames to one of the chroma
CONTEXT_FRAMES = 8  # on each side of a shingle
MAX_PIECE_SECONDS = 200
MIN_PART_NOTES = 8
LEAD_HEARD_CHANCE = 0.92


class Piece(NamedTuple):
    parts: Floats  # (frames, parts, VIEWS, 12)
    tunefulness: Floats  # of each part


def _piece(music: Music) -> Piece:
    notes = music.notes[~music.notes["is_drum"] & (music.notes["onset"] < MAX_PIECE_SECONDS)]
    played = [part for part in parts(notes) if len(part) > MIN_PART_NOTES]
    lines = [top_line(part) for part in played]
    rolls = [
        chroma_from_notes(part, line, FINER * CHROMA_RATE)
        for part, line in zip(played, lines, strict=True)
    ]
    stacked = np.zeros((max(map(len, rolls), default=0), len(rolls), VIEWS, 12), np.float16)
    for i, roll in enumerate(rolls):
        stacked[: len(roll), i] = np.minimum(roll, 1.5)
    tunes = [
        tunefulness(describe(line)) * len(line) / len(part)
        for part, line in zip(played, lines, strict=True)
    ]
    return Piece(stacked, np.array(tunes) + 0.02)


def _arranged(piece: Piece, centre: float, lead: Floats, rng: Generator) -> Floats:
    """A passage with other parts to the fore, at another tempo, and as a network mishears it."""
    frames = SHINGLE + 2 * CONTEXT_FRAMES
    pace = np.exp(rng.normal(0, 0.14) + rng.normal(0, 0.02) * rng.normal(size=frames).cumsum())
    times = np.cumsum(np.repeat(pace, FINER))
    times += centre + FINER * rng.uniform(-4, 4) - times[len(times) // 2]
    played = piece.parts[times.astype(int).clip(0, len(piece.parts) - 1)].astype(np.float32)
    count = len(lead)
    levels = rng.lognormal(0, 0.7, (count, VIEWS))
    left_out = rng.random(count) >= rng.uniform(0.4, 1)
    levels[left_out] = 0
    levels += lead[:, None] * rng.uniform(0, 1.5)
    heard_lead = lead if rng.random() < LEAD_HEARD_CHANCE else 0
    levels[:, LEAD] = heard_lead + 0.15 * levels[:, LEAD] * rng.random()
    levels[:, BASS] *= rng.choice((1, 1, 1, 0.1))
    heard = np.einsum("tpvc,pv->tvc", played, levels.astype(np.float32))
    # A singer is early or late, and an arranger holds or breaks the chords.
    sway = gaussian_filter1d(rng.normal(0, rng.uniform(0, 5), len(heard)), 4)
    heard[:, LEAD] = heard[(np.arange(len(heard)) + sway).round().astype(int) % len(heard), LEAD]
    heard[:, SOUNDING] = gaussian_filter1d(heard[:, SOUNDING], rng.uniform(0.2, 2), axis=0)
    heard = heard.reshape(frames, FINER, VIEWS, 12).mean(axis=1) ** rng.uniform(0.6, 1)
    heard /= heard.mean(axis=(0, 2), keepdims=True) + 0.01
    heard[:, ATTACKS] += rng.random() * heard[:, SOUNDING]
    heard[:, LEAD] += rng.uniform(0, 0.6) * heard[:, SOUNDING]
    heard[:, LEAD] += rng.uniform(0, 0.2) * sum(np.roll(heard[:, LEAD], k, 1) for k in (-1, 1))
    heard += rng.uniform(0, 0.2) * np.roll(heard, 7, axis=2)
    heard *= rng.lognormal(0, rng.uniform(0.1, 0.6), heard.shape)
    # Added notes are mostly in the key.
    in_key = 0.2 + np.sqrt(heard[:, SOUNDING].mean(axis=0))
    heard += rng.uniform(0, 0.5, (VIEWS, 1)) * in_key * rng.exponential(size=heard.shape) ** 1.7
    return contrasts(heard)[CONTEXT_FRAMES:-CONTEXT_FRAMES]


def _batch(pieces: list[Piece], rng: Generator) -> Floats:
    pairs = []
    for piece in (pieces[i] for i in rng.choice(len(pieces), PAIRS, replace=False)):
        centre = rng.uniform(FINER * SHINGLE / 2, len(piece.parts) - FINER * SHINGLE / 2)
        near = piece.parts[max(int(centre) - 50, 0) : int(centre) + 50, :, LEAD]
        merit = piece.tunefulness * np.sqrt(near.sum(axis=(0, 2), dtype=np.float32))
        lead = np.eye(len(merit))[np.argmax(merit * rng.lognormal(0, 0.3, len(merit)))]
        pairs.append([_arranged(piece, centre, lead, rng) for _ in range(2)])
    return np.ascontiguousarray(in_every_key(np.concatenate(np.swapaxes(pairs, 0, 1))))


def embed(inputs: tf.Tensor, weights: list[tf.Variable]) -> tf.Tensor:
    motifs, bias, dilated, dilated_bias, attention, output = weights
    found = tf.nn.relu(tf.reduce_max(tf.tensordot(inputs, motifs, 1), axis=2) + bias)
    taps = [found[:, : -2 * DILATION], found[:, DILATION:-DILATION], found[:, 2 * DILATION :]]
    hidden = taps[1] + tf.nn.relu(tf.tensordot(tf.concat(taps, 2), dilated, 1) + dilated_bias)
    shares = tf.nn.softmax(tf.tensordot(hidden, attention, 1), axis=1)
    return tf.math.l2_normalize(tf.reduce_sum(hidden * shares, axis=1) @ output, axis=1)


def train(work: Path, minutes: float, out: Path) -> None:
    import keras

    rng = np.random.default_rng(0)
    pieces = [_piece(music) for music in pickle.loads((work / "arrangements.pickle").read_bytes())]
    pieces = [piece for piece in pieces if len(piece.parts) > 3 * FINER * SHINGLE]
    shapes = [(KERNEL * VIEWS * 12, MOTIFS), (MOTIFS,), (3 * MOTIFS, MOTIFS), (MOTIFS,)]
    shapes += [(MOTIFS, MOTIFS), (MOTIFS, DIMENSIONS)]
    weights = [
        keras.Variable(rng.normal(0, 1 / np.sqrt(s[0]) if len(s) > 1 else 0, s), dtype="float32")
        for s in shapes
    ]
    optimizer = keras.optimizers.AdamW(weight_decay=WEIGHT_DECAY)

    @tf.function
    def step(inputs: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            vectors = embed(inputs, weights)
            logits = vectors @ tf.transpose(vectors) / TEMPERATURE - 1e3 * tf.eye(2 * PAIRS)
            partners = (tf.range(2 * PAIRS) + PAIRS) % (2 * PAIRS)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(partners, logits))
        optimizer.apply(tape.gradient(loss, weights), weights)
        return loss

    started, saved, losses = time.monotonic(), 0, list[float]()
    while (spent := (time.monotonic() - started) / 60) < minutes or losses:
        optimizer.learning_rate = PEAK_RATE * max(min(4 * spent, 1, 1.5 * (1 - spent / minutes)), 0)
        losses.append(float(step(_batch(pieces, rng))))
        if spent >= min(saved + 1, minutes):
            np.savez_compressed(out, *(weight.numpy().astype(np.float16) for weight in weights))
            print(
                f"minute {spent:.0f}: {len(losses)} steps, loss {np.mean(losses):.3f}", flush=True
            )
            saved, losses = int(spent), []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, default=25)
    parser.add_argument("--out", type=Path, default=embedding.FILE)
    args = parser.parse_args()
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    train(args.work, args.minutes, args.out)


if __name__ == "__main__":
    main()
