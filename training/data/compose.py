"""Notes to render: excerpts of arrangements, and random piano parts, chorales and tunes."""

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Floats, Ints, Notes, in_order, join_notes, make_notes

SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 11), tuple(range(12)), (0, 2, 4, 7, 9))


def excerpt(pieces: list[Music], seconds: float, rng: Generator) -> Notes:
    """A random stretch of a random piece, in another key and tempo."""
    while True:
        piece = pieces[rng.integers(len(pieces))].notes
        start, speed = rng.choice(piece["onset"]) - rng.uniform(0, 1), rng.uniform(0.8, 1.2)
        notes = piece[(piece["onset"] >= start) & (piece["onset"] < start + seconds * speed)]
        for edge in ("onset", "offset"):
            notes[edge] = (notes[edge] - start) / speed
        notes["pitch"] += rng.integers(-4, 5) * ~notes["is_drum"]
        if (~notes["is_drum"]).sum() >= 8:
            return notes


def parts(notes: Notes) -> list[Notes]:
    return [notes[notes["instrument"] == i] for i in np.unique(notes["instrument"])]


def one_at_a_time(notes: Notes) -> Notes:
    """The top note of each chord, cut off by the next."""
    line = notes[np.diff(notes["onset"], append=np.inf) > 0.06]
    line["offset"][:-1] = np.minimum(line["offset"][:-1], line["onset"][1:])
    return line


def tunefulness(part: Notes) -> float:
    """How much a part looks like a melody: over 0 if it could be one."""
    line = one_at_a_time(part)
    if part["is_drum"].any() or len(line) < max(5, 0.8 * len(part)) or len(line) > 36:
        return 0
    steps = np.abs(np.diff(line["pitch"]))
    singable = 55 <= np.median(line["pitch"]) <= 86 and len(set(line["pitch"])) > 2
    return float(singable * ((steps <= 4).mean() - 0.5))


def _scale(rng: Generator) -> Ints:
    steps = SCALES[rng.choice(4, p=(0.55, 0.2, 0.15, 0.1))]
    return np.flatnonzero(np.isin((np.arange(128) - rng.integers(12)) % 12, steps))


def _rhythm(seconds: float, unit: float, lengths: tuple[int, ...], rng: Generator) -> Floats:
    times = np.cumsum([0, *rng.choice(lengths, int(seconds / unit) + 2)]) * unit
    return times[: np.searchsorted(times, seconds) + 1]


def tune(
    seconds: float, centre: int, unit: float, rng: Generator, scale: Ints | None = None
) -> Notes:
    scale = _scale(rng) if scale is None else scale
    running = rng.random() < 0.25
    times = _rhythm(seconds, unit, (1, 1, 1, 1, 1, 2) if running else (1, 1, 2, 2, 2, 3, 4, 6), rng)
    home = degree = int(np.searchsorted(scale, centre))
    degrees, step = [], 1
    for _ in times[1:]:
        if not running or rng.random() < 0.3:
            step = rng.choice((-4, -3, -2, -1, -1, -1, 0, 0, 1, 1, 1, 2, 3, 4))
        degree += step if abs(degree + step - home) < 7 else -step
        degrees.append(min(degree, len(scale) - 1))
    held = np.where(rng.random(len(degrees)) < rng.uniform(0, 0.6), rng.uniform(0.5, 0.9), 1)
    notes = make_notes(times[:-1], times[:-1] + np.diff(times) * held, scale[degrees])
    return notes[(rng.random(len(notes)) > 0.06) | (notes["onset"] == 0)]


def piano_piece(seconds: float, rng: Generator) -> tuple[Notes, Notes]:
    """A melody and what goes with it: broken or block chords, octaves, thirds."""
    scale, unit = _scale(rng), float(np.exp(rng.uniform(np.log(0.09), np.log(0.36))))
    melody = tune(seconds, int(rng.integers(62, 90)), unit, rng, scale)
    others = []
    for below in rng.choice((2, 3, 5, 7, 7), rng.choice(4, p=(0.4, 0.35, 0.15, 0.1))):
        doubling = melody[rng.random(len(melody)) < rng.uniform(0.3, 1.3)]
        doubling["pitch"] = scale[np.searchsorted(scale, doubling["pitch"]) - below]
        others.append(doubling)
    style, pulse, bass = rng.integers(4), unit * rng.choice((1, 2, 2)), rng.integers(26, 54)
    figure = rng.choice((2, 4, 4, 7, 7, 9, 11, 14), 8) if style else (0, 4, 7, 9, 11, 14, 11, 9)
    for start in np.arange(0, seconds, 8 * pulse):
        root = np.searchsorted(scale, bass + rng.integers(0, 8))
        for i in range(8):
            chord = [figure[i]] if i else [0, 7][: rng.integers(1, 3)]
            if style >= 2 and i:
                chord = [] if i % (style - 1) or rng.random() < 0.2 else [7, 9, 11, figure[0]]
            onsets = np.full(len(chord), start + i * pulse)
            length = pulse * rng.choice((0.5, 1, 1, 1.2, 2, 4))
            others.append(make_notes(onsets, onsets + length, scale[root + np.array(chord, int)]))
    return melody, join_notes(others)


def chorale(seconds: float, rng: Generator) -> list[Notes]:
    """Two to four voices, top first, that move together through triads, with passing notes."""
    scale, beat = _scale(rng), rng.uniform(0.35, 1.0)
    times = _rhythm(seconds, beat, (1, 1, 1, 1, 1, 2), rng)
    roots, voices = rng.integers(7, size=len(times) - 1), []
    for centre in np.array([71, 65, 58, 50]) + rng.integers(-4, 7):
        rows, degree = [], int(np.searchsorted(scale, centre))
        for start, end, root in zip(times, times[1:], roots, strict=False):
            near = degree + np.arange(-4, 5)
            near = near[np.isin((near - root) % 7, (0, 2, 4))]
            cost = np.abs(near - degree) + 0.15 * np.abs(scale[near] - centre)
            degree = near[np.argmin(cost + rng.uniform(0, 2.5, len(near)))]
            middle = (start + end) / 2 if rng.random() < 0.25 else end
            rows.append(
                (start, middle - (rng.random() < 0.2) * rng.uniform(0, 0.12), scale[degree])
            )
            if middle < end:
                rows.append((middle, end, scale[degree + rng.choice((-1, 1))]))
        voices.append(make_notes(*np.array(rows).T))
    return voices if rng.random() < 0.7 else [voices[0], *voices[rng.integers(2, 4) :]]


def random_chords(seconds: float, rng: Generator) -> Notes:
    """Music with no habits to learn, over the whole keyboard."""
    times = _rhythm(seconds, rng.uniform(0.08, 0.3), (1, 2, 3, 5), rng)
    onsets = np.repeat(times, rng.integers(1, rng.integers(2, 7), len(times)))
    pitches = rng.normal(rng.uniform(45, 85), rng.uniform(6, 20), len(onsets)).round()
    return make_notes(onsets, onsets + rng.uniform(0.05, 1.2, len(onsets)), pitches)


def humanise(notes: Notes, looseness: float, rng: Generator) -> Notes:
    """Uneven timing (`looseness` seconds) and touch."""
    notes = notes.copy()
    shift = rng.normal(0, looseness, len(notes))
    notes["onset"] = np.maximum(notes["onset"] + shift, 0)
    notes["offset"] = np.maximum(notes["offset"] + shift, notes["onset"] + 0.05)
    touch = rng.normal(rng.uniform(-15, 10), rng.uniform(3, 13), len(notes))
    notes["velocity"] = np.clip(0.6 * notes["velocity"] + 28 + touch, 25, 127)
    return in_order(notes)


def pedal(notes: Notes, rng: Generator) -> Notes:
    notes = notes.copy()
    lifts = np.cumsum(rng.uniform(0.5, 2.5, 60))
    notes["offset"] = lifts[np.searchsorted(lifts, np.minimum(notes["offset"], lifts[-1]))]
    return notes
