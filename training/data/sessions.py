"""Notes for a folk session: a dance tune, each player's version of it, and strummed chords."""

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.notes import Notes, join_notes, make_notes
from training.data import compose

VARIANT_CHANCE = 0.03  # of a note
CUT_SECONDS = 0.05  # a grace note; the sampler plays none shorter
MIN_ROLL_SECONDS = 0.28
GUITAR_LOW_PITCH = 40
GUITAR_HIGH_PITCH = 68


def dance_tune(seconds: float, rng: Generator) -> Notes:
    """Running quavers with leaps through chords, perhaps lilted."""
    scale = compose.in_random_key(compose.MAJOR, rng)
    quaver = rng.uniform(0.11, 0.26)
    lengths = rng.choice((1, 2, 3), int(seconds / quaver) + 1, p=(0.85, 0.1, 0.05))
    places = np.cumsum([0, *lengths])
    times = (places + rng.uniform(0, 0.25) * (places % 2)) * quaver
    home = degree = int(np.searchsorted(scale, rng.integers(66, 76)))
    degrees = []
    for step in rng.choice((-5, -3, -2, -2, -1, -1, -1, 0, 1, 1, 1, 2, 2, 3, 4), len(lengths)):
        degree += step if abs(degree + step - home) < 7 else -step
        degrees.append(degree)
    notes = make_notes(times[:-1], times[1:], scale[degrees])
    return notes[notes["onset"] < seconds]


def players_version(tune: Notes, looseness: float, rng: Generator) -> Notes:
    """With cuts, rolls, breaths and other notes here and there; `looseness` is in seconds."""
    notes = tune[rng.random(len(tune)) > rng.uniform(0, 0.1)]
    varied = rng.random(len(notes)) < VARIANT_CHANCE
    notes["pitch"][varied] += rng.choice((-2, 2, 3), varied.sum())
    ornamented = rng.random(len(notes)) < rng.uniform(0, 0.3)
    rolled = notes["offset"] - notes["onset"] > MIN_ROLL_SECONDS
    pieces = [notes[~ornamented]]
    for note, is_roll in zip(notes[ornamented], rolled[ornamented], strict=True):
        graces = np.array([0, rng.choice((2, 3, 5)), -2] if is_roll else [rng.choice((2, 3, 5))])
        edges = np.linspace(note["onset"], note["offset"], len(graces) + 1)
        starts = edges[:-1]
        pieces.append(make_notes(starts, starts + CUT_SECONDS, note["pitch"] + graces))
        pieces.append(make_notes(starts + CUT_SECONDS, edges[1:], note["pitch"]))
    notes = join_notes(pieces)
    drift = rng.normal(0, looseness, 12)
    for edge in ("onset", "offset"):
        notes[edge] += np.interp(notes[edge], np.linspace(0, tune["offset"][-1], 12), drift)
    return compose.humanise(notes, looseness / 3, rng)


def strummed_chords(tune: Notes, seconds: float, rng: Generator) -> Notes:
    """On a guitar: for each bar, the triad that holds most of the tune."""
    stroke_seconds = rng.uniform(0.13, 0.4)
    strokes = int(rng.choice((4, 6, 8, 8)))
    struck = np.append(True, rng.random(strokes - 1) < rng.uniform(0.3, 1.2))
    triads = [(root + np.array([0, third, 7])) % 12 for root in range(12) for third in (3, 4)]
    bars = []
    for bar in np.arange(-rng.uniform(0, 1), seconds, strokes * stroke_seconds):
        end = bar + strokes * stroke_seconds
        heard = np.minimum(tune["offset"], end) - np.maximum(tune["onset"], bar)
        held = np.bincount(tune["pitch"].round().astype(int) % 12, heard.clip(0), 12)
        weights = held + rng.uniform(0, 0.1, 12)
        triad = max(triads, key=lambda classes: weights[classes].sum())
        strings = np.arange(GUITAR_LOW_PITCH, GUITAR_HIGH_PITCH)
        strings = strings[np.isin(strings % 12, triad)]
        for stroke in np.flatnonzero(struck):
            delays = np.arange(len(strings))[:: -1 if stroke % 2 else 1] * rng.uniform(0.002, 0.01)
            bars.append(make_notes(bar + stroke * stroke_seconds + delays, end, strings))
    notes = join_notes(bars)
    return compose.humanise(notes[notes["onset"] > 0], 0.002, rng)
