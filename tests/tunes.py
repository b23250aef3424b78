"""Dance tunes of one style, and settings of them."""

import numpy as np

from tests.music import melody

SCALE = 62 + np.array([0, 2, 4, 5, 7, 9, 11, 12, 14, 16, 17, 19])
PART_NOTES = 48
NOTE_SECONDS = 0.25


def part(letter, seed=0):
    """The pitches of a random walk on the scale, which turns back at its ends."""
    rng, top = np.random.default_rng([seed, ord(letter)]), len(SCALE) - 1
    walk = np.cumsum(rng.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3], PART_NOTES))
    return SCALE[np.abs(walk % (2 * top) - top)]


def tune(form, seed=0):
    """The same letter is the same part."""
    return melody(np.concatenate([part(letter, seed) for letter in form]), NOTE_SECONDS)


def ornamented(notes, seed=0):
    """One note in ten is split by its upper neighbour, and one in twenty is another."""
    rng, played = np.random.default_rng(seed), []
    for pitch, luck in zip(notes["pitch"], rng.random(len(notes)), strict=True):
        if luck < 0.1:
            played += [(pitch, NOTE_SECONDS / 2), (pitch + 2, NOTE_SECONDS / 2)]
        else:
            played.append((pitch + 2 if luck > 0.95 else pitch, NOTE_SECONDS))
    return melody(*np.array(played).T)
