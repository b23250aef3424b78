"""The shipped networks on synthetic input, each through its own front end.

After retraining a network, store its new output: `python -m tests.gate.networks NAME`.
"""

import argparse
from pathlib import Path

import numpy as np

from songsearch._symbolic_search.cover.embedding import shingle_vectors
from songsearch._symbolic_search.cover.qmax import contrasts
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chroma import chroma_from_notes
from songsearch._transcribe.features.spectrogram import spectrogram
from songsearch._transcribe.models.runtime import run_network
from songsearch._transcribe.pitch.monophonic import segmenter_features
from songsearch._transcribe.rhythm.drums_and_beats import reduced, rhythm_features
from tests.music import drum_loop, melody, song_form

GOLDEN = Path(__file__).with_name("golden")
NETWORKS = ("pitched", "lead", "rhythm", "segmenter", "embedding")
MAX_STORED_VALUES = 5000


def chords_and_drums():
    """Four seconds, made without the product's synthesisers so that those are free to change."""
    audio = drum_loop(bars=2)[0][: 4 * SAMPLE_RATE]
    t = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    for second, chord in enumerate([(131, 330, 392), (175, 349, 440), (98, 294, 494), (131, 523)]):
        for hz in chord:
            tone = sum(np.sin(2 * np.pi * hz * k * t) / k for k in range(1, 6))
            audio[second * SAMPLE_RATE :][:SAMPLE_RATE] += 0.1 * tone * np.exp(-3 * t)
    return audio + np.random.default_rng(0).normal(0, 0.002, len(audio))


def pitch_track():
    """As `track_pitch` gives one: eight notes with vibrato, with a breath after every other."""
    rng, frames = np.random.default_rng(0), np.arange(8 * 30)
    pitch = np.repeat([60, 62, 64, 64, 67, 65, 62, 60], 30) + 0.2 * np.sin(frames / 2)
    sounds = frames % 60 < 52
    confidence = np.where(sounds, 0.95, 0.05)
    band_db = np.where(sounds, -20, -70)[:, None] - 6 * np.arange(5)
    band_db = band_db + rng.normal(0, 1, band_db.shape)
    return np.column_stack([pitch, confidence, band_db]).astype(np.float32)


def network_input(name):
    """Shape (frames, pitches, channels); for the embedding, (frames, views, 12)."""
    if name in ("pitched", "lead"):
        return spectrogram(chords_and_drums())
    if name == "rhythm":
        return rhythm_features(reduced(spectrogram(chords_and_drums())))
    if name == "segmenter":
        return segmenter_features(pitch_track())[:, None]
    lead = melody(np.random.default_rng(0).integers(60, 80, 96))
    return contrasts(chroma_from_notes(song_form("ABC"), lead))


def network_output(name):
    """Logits (heads, frames, pitches); for the embedding, (shingles, dimensions)."""
    features = network_input(name)
    if name == "embedding":
        return shingle_vectors(features)
    return run_network(name, features, len(features))


def sampled(output):
    """A seeded choice of its values, small enough to keep in the repository."""
    order = np.random.default_rng(0).permutation(output.size)
    return output.ravel()[order[:MAX_STORED_VALUES]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=NETWORKS)
    for name in parser.parse_args().names:
        np.save(GOLDEN / f"{name}.npy", sampled(network_output(name)))
