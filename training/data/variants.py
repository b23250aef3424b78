"""Synthetic settings of a tune."""

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.notes import Notes, make_notes

KINDS_OF_CHANGE = 3
MAX_SEMITONES = 6
SPEEDS = (0.5, 1, 2)


def variant(notes: Notes, changed_share: float, rng: Generator) -> Notes:
    """A line in another key and note length, with a share of its notes changed, split or left out.

    Half of the time its halves change places, and half of the time it is played twice.
    """
    lengths = np.diff(notes["onset"], append=notes["offset"][-1]).tolist()
    scale = np.unique(notes["pitch"])
    played: list[tuple[float, float]] = []
    for pitch, length in zip(notes["pitch"].tolist(), lengths, strict=True):
        near = scale[
            np.clip(np.searchsorted(scale, pitch) + rng.choice([-1, 1]), 0, len(scale) - 1)
        ]
        change = rng.random() // (changed_share / KINDS_OF_CHANGE)
        if change == 0:
            played.append((near, length))
        elif change == 1:
            played += [(pitch, length / 2), (near, length / 2)]
        elif change == 2 and played:
            held_pitch, held_length = played.pop()
            played.append((held_pitch, held_length + length))
        else:
            played.append((pitch, length))
    if rng.random() < 0.5:
        played = played[len(played) // 2 :] + played[: len(played) // 2]
    pitches, durations = np.array(played * rng.integers(1, 3)).T
    edges = np.cumsum([0, *durations]) / rng.choice(SPEEDS)
    return make_notes(edges[:-1], edges[1:], pitches + rng.integers(-MAX_SEMITONES, MAX_SEMITONES))
