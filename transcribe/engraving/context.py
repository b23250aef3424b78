"""What surrounds each note, and the small perceptrons that judge a note by that."""

from collections.abc import Callable

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints, Notes
from songsearch._transcribe.models.perceptron import perceptron

NEIGHBOURS = 32  # notes each way, in order of onset
CHORD_SECONDS = 0.045  # onsets this close sound together
HELD_SECONDS = 0.08  # by which a note must outlast another's onset to be held under it
ALIKE_LENGTH_RATIO = 1.35
MAX_ROLL_SECONDS = 0.15  # of a chord; close onsets that go on for longer are a run
RUN_CHORD_SECONDS = 0.015  # within which onsets sound together in such a run
HORIZONS = (1, 4, 16)  # in typical gaps between onsets, over which a neighbour's weight decays
BLOCK_NOTES = 4096  # that are judged at once
_SHIFTS = np.delete(np.arange(-NEIGHBOURS, NEIGHBOURS + 1), NEIGHBOURS)


class Context:
    """The neighbours of notes that are in order. Its arrays have shape (notes, neighbours)."""

    def __init__(self, notes: Notes) -> None:
        rows = np.arange(len(notes))[:, None] + _SHIFTS
        self.rows = rows.clip(0, len(notes) - 1)
        exists = rows == self.rows
        pitch = notes["pitch"].round().astype(int)
        self.intervals = pitch[self.rows] - pitch[:, None]
        delay = notes["onset"][self.rows] - notes["onset"][:, None]
        length = np.maximum(notes["offset"] - notes["onset"], CHORD_SECONDS)
        together = exists & (np.abs(delay) <= CHORD_SECONDS)
        before, after = exists & (delay < -CHORD_SECONDS), exists & (delay > CHORD_SECONDS)
        gaps = np.abs(np.diff(delay, axis=1))
        is_gap = gaps > CHORD_SECONDS
        mean_log_gap = np.log(np.where(is_gap, gaps, 1)).sum(axis=1) / is_gap.sum(axis=1).clip(1)
        self.gap_seconds = np.exp(mean_log_gap)  # shape (notes,)
        self.log_length = np.log(length) - mean_log_gap  # shape (notes,)
        ratio = np.abs(np.log(length[self.rows] / length[:, None]))
        self.weights = [
            together,
            together & (ratio < np.log(ALIKE_LENGTH_RATIO)),
            before & (delay + length[self.rows] > HELD_SECONDS),
            after & (delay < length[:, None] - HELD_SECONDS),
        ]
        for horizon in HORIZONS:
            nearness = np.exp(-np.abs(delay) / (horizon * self.gap_seconds[:, None]))
            self.weights += [before * nearness, after * nearness]

    def histograms(self, bins: Ints, count: int, values: Floats | float = 1) -> Floats:
        """Shape (notes, count × weights): the neighbours' values, summed by bin and compressed."""
        cells = (np.arange(len(bins))[:, None] * count + bins).ravel()
        sums = np.hstack(
            [
                np.bincount(cells, (weight * values).ravel(), len(bins) * count).reshape(-1, count)
                for weight in self.weights
            ]
        )
        return np.asarray(np.arcsinh(2 * sums), np.float32)


def chord_numbers(onset: Floats) -> Ints:
    """For rising onsets, the chord that each is in, from 0."""
    gaps = np.diff(onset, prepend=-np.inf)
    is_first = gaps > CHORD_SECONDS
    chain = is_first.cumsum() - 1
    is_run = np.bincount(chain, np.where(is_first, 0, gaps)) > MAX_ROLL_SECONDS
    return np.cumsum(is_first | (is_run[chain] & (gaps > RUN_CHORD_SECONDS))) - 1


def in_blocks(count: int, judge: Callable[[slice], Floats]) -> Floats:
    """A value for each of `count` notes, in bounded memory. `judge` sees them with neighbours."""
    found: list[Floats] = [np.zeros(0)]
    for start in range(0, count, BLOCK_NOTES):
        first = max(start - NEIGHBOURS, 0)
        values = judge(slice(first, start + BLOCK_NOTES + NEIGHBOURS))
        found.append(values[start - first :][:BLOCK_NOTES])
    return np.concatenate(found)


def log_odds(name: str, features: Floats) -> Floats:
    """For each row, by a perceptron of two classes that `training.fitting.notation` fits."""
    logits = perceptron(name).logits(features)
    return logits[:, 1] - logits[:, 0]
