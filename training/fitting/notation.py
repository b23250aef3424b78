"""Fit the perceptrons for hands and spelling: `python -m training.fitting.notation DATA WORK`."""

import warnings
from collections.abc import Iterator
from functools import cache

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from songsearch._transcribe.core.notes import Bools, Floats
from songsearch._transcribe.engraving.context import log_odds, weights_file
from songsearch._transcribe.engraving.hands import hand_features
from songsearch._transcribe.engraving.spelling import flatter_names, sharps_of, spelling_features
from training.data.piano_scores import Played, kern_pianos, loosely_played
from training.data.workspace import Workspace, run_parts

PLAYED_BEATS = 320  # of each piece
HIDDEN_UNITS = (64, 16)
EPOCHS = 6
BATCH_NOTES = 512
WEIGHT_DECAY = 0.01
# How a transcription differs from what was played.
MAX_MISSED_SHARE = 0.2
LENGTH_DEVIATION = 0.35  # of its logarithm
PEDALLED_SHARE = 0.4  # of the pieces
MAX_PEDALLED_SECONDS = 1.5
MAX_SHIFT_SEMITONES = 5


def as_heard(played: Played, rng: np.random.Generator) -> Played:
    """With notes missed, lengths misjudged, and sometimes the pedal held through each bar."""
    heard = played.only(rng.random(len(played.beats)) > rng.uniform(0, MAX_MISSED_SHARE))
    notes, beats = heard.music.notes, heard.music.beats
    length = notes["offset"] - notes["onset"]
    if rng.random() < PEDALLED_SHARE:
        lifts = np.append(beats["time"][beats["position"] == 1], np.inf)
        ringing = lifts[np.searchsorted(lifts, notes["offset"])] - notes["onset"]
        length = np.maximum(length, np.minimum(ringing, MAX_PEDALLED_SECONDS))
    notes["offset"] = notes["onset"] + length * rng.lognormal(0, LENGTH_DEVIATION, len(notes))
    return heard


@cache
def _performances(workspace: Workspace) -> list[Played]:
    rng = np.random.default_rng(0)

    def twice() -> Iterator[Played]:
        for _, score in kern_pianos(workspace, held_out=False):
            yield as_heard(loosely_played(score, rng, PLAYED_BEATS), rng)
            yield loosely_played(score, rng, PLAYED_BEATS)

    return list(twice())


def _fit(name: str, features: list[Floats], truth: list[Bools]) -> None:
    network = MLPClassifier(
        HIDDEN_UNITS, alpha=WEIGHT_DECAY, batch_size=BATCH_NOTES, max_iter=EPOCHS, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(np.concatenate(features), np.concatenate(truth))
    layers = map(np.vstack, zip(network.coefs_, network.intercepts_, strict=True))
    np.savez_compressed(weights_file(name), *(layer.astype(np.float16) for layer in layers))
    print(f"{name}: {sum(map(len, truth)):,} notes, loss {network.loss_:.4f}", flush=True)


def hands(workspace: Workspace) -> None:
    rng = np.random.default_rng(0)
    pieces = [played.music.notes.copy() for played in _performances(workspace)]
    for notes in pieces[::2]:
        notes["pitch"] += rng.integers(-MAX_SHIFT_SEMITONES, MAX_SHIFT_SEMITONES + 1)
    truth = [played.is_upper for played in _performances(workspace)]
    _fit("hands", [hand_features(notes) for notes in pieces], truth)
    again = [hand_features(notes, log_odds("hands", hand_features(notes))) for notes in pieces]
    _fit("hands_again", again, truth)


def spelling(workspace: Workspace) -> None:
    features, truth = [], []
    for played in _performances(workspace):
        notes = played.music.notes
        features.append(spelling_features(notes, played.signature))
        truth.append(played.sharps > sharps_of(flatter_names(notes, played.signature)))
    _fit("spelling", features, truth)


if __name__ == "__main__":
    run_parts(Workspace, hands, spelling)
