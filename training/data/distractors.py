"""Any number of different tunes, to make a catalogue large."""

import pickle
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from songsearch._symbolic_search.melody.lines import describe, melodic_lines, tunefulness
from songsearch._transcribe.core.notes import Notes
from training.data.compose import tune

TUNE_NOTES = 52  # the mean of the Essen folk songs
MIN_TUNEFULNESS = 0.5
RANDOM_TUNE_PITCH = 67
RANDOM_UNIT_SECONDS = 0.22
RANDOM_TUNE_SECONDS = TUNE_NOTES / 2


def distinct_tunes(work: Path, number: int) -> list[Notes]:
    """Stretches of the training arrangements' tuneful lines; when those run out, random tunes."""
    rng = np.random.default_rng(0)
    synthetic = (
        tune(RANDOM_TUNE_SECONDS, RANDOM_TUNE_PITCH, RANDOM_UNIT_SECONDS, rng) for _ in count()
    )
    return list(islice(_distinct(chain(_stretches(work), synthetic)), number))


def _stretches(work: Path) -> Iterator[Notes]:
    for piece in pickle.loads((work / "arrangements.pickle").read_bytes()):
        for line in melodic_lines(piece.notes):
            if len(line) >= TUNE_NOTES and tunefulness(describe(line)) > MIN_TUNEFULNESS:
                yield from np.array_split(line, len(line) // TUNE_NOTES)


def _distinct(tunes: Iterator[Notes]) -> Iterator[Notes]:
    seen = set()
    for notes in tunes:
        if (steps := np.diff(notes["pitch"]).tobytes()) not in seen:
            seen.add(steps)
            yield notes
