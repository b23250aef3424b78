"""Fit hands, spelling and note lengths: `python -m training.fitting.notation DATA WORK`."""

from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
from music21 import corpus

from songsearch._transcribe.analysis import transcribe_audio
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Bools, Floats, Notes
from songsearch._transcribe.engraving.context import log_odds
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.hands import hand_features, in_right_hand
from songsearch._transcribe.engraving.lengths import candidate_ends
from songsearch._transcribe.engraving.quantising import Starts, quantise_onsets, written_ends
from songsearch._transcribe.engraving.sheet import TICKS
from songsearch._transcribe.engraving.spelling import flatter_names, sharps_of, spelling_features
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch._transcribe.models.perceptron import save_perceptron
from training.data.note_scores import matched_notes
from training.data.piano_scores import Played, kern_pianos, loosely_played, read_score
from training.data.workspace import UNSEEN_SOUNDFONT, Workspace, rendered, run_parts
from training.fitting.perceptrons import Examples, Settings, fit_perceptron, joined

PLAYED_BEATS = 320  # of each piece
BY_CONTEXT = Settings(hidden=64, steps=6000, batch=256, noise=0.05, decay=0.05)
BY_CANDIDATE = Settings(hidden=48, steps=3000, batch=128, noise=0.05, decay=0.05)
RENDERED_BEATS = 48
RENDERED_EVERY = 2  # of the kern pieces
CHORALES = slice(5, 340, 10)  # of music21's; the benchmark has the multiples of 20
SOUNDFONTS = ("FluidR3_GM", "TimGM6mb")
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
    is_right = np.concatenate(truth)[:, None, None] == [False, True]
    examples = Examples(np.concatenate(features)[:, None], is_right, np.ones(len(is_right)))
    save_perceptron(name, fit_perceptron(examples, BY_CONTEXT))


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


def _transcribed(workspace: Workspace) -> Iterator[tuple[Played, Notes]]:
    """Through soundfonts other than the benchmark's. The notes are kept in WORK."""
    scores = [score for _, score in kern_pianos(workspace, held_out=False)][::RENDERED_EVERY]
    chorales = [path for path in corpus.getComposer("bach") if path.suffix == ".mxl"][CHORALES]
    rng, folder = np.random.default_rng(0), workspace.folder("heard-pianos")
    pieces = zip([*scores, *map(read_score, chorales)], cycle(SOUNDFONTS))
    for number, (score, name) in enumerate(pieces):
        played = loosely_played(score, rng, RENDERED_BEATS)
        if not (kept := folder / f"{number}.npy").exists():
            save_midi(Music(played.music.notes), midi := folder / "piece.mid")
            sound = rendered(midi, soundfont=str(Path(UNSEEN_SOUNDFONT).with_stem(name)))
            np.save(kept, transcribe_audio(sound, "poly").music.notes)
        yield played, np.load(kept)


def _length_examples(played: Played, heard: Notes) -> Iterator[Examples]:
    grid = Grid.of(Music(heard, played.music.beats))
    starts, is_right = quantise_onsets(heard["onset"], grid), in_right_hand(heard)
    true_ticks = np.zeros(len(heard))
    for true, found in matched_notes(played.music.notes, heard):
        true_ticks[found] = round(TICKS * played.quarters[true])
    for hand in filter(np.any, (is_right, ~is_right)):
        own = Starts(starts.ticks[hand], starts.step[hand])
        by_rule = written_ends(heard[hand], own, grid, np.ones(hand.sum(), bool))
        ends = candidate_ends(heard[hand], own, by_rule, grid)
        is_true = ends.is_possible & (ends.ticks == (own.ticks + true_ticks[hand])[:, None])
        rows = is_true.any(axis=1)
        yield Examples(ends.features[rows], is_true[rows, :, None], np.ones(rows.sum()))


def lengths(workspace: Workspace) -> None:
    parts = [part for piece in _transcribed(workspace) for part in _length_examples(*piece)]
    save_perceptron("lengths", fit_perceptron(joined(parts), BY_CANDIDATE))


if __name__ == "__main__":
    run_parts(Workspace, hands, spelling, lengths)
