"""Notes to render: excerpts of arrangements, and random piano parts, chorales and tunes."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Floats, Ints, Notes, in_order, join_notes, make_notes

MAJOR = (0, 2, 4, 5, 7, 9, 11)
HARMONIC_MINOR = (0, 2, 3, 5, 7, 8, 11)
CHROMATIC = tuple(range(12))
PENTATONIC = (0, 2, 4, 7, 9)
SCALE_SHARES = {MAJOR: 0.55, HARMONIC_MINOR: 0.2, CHROMATIC: 0.15, PENTATONIC: 0.1}
MIN_EXCERPT_NOTES = 8
CHORD_SECONDS = 0.06  # notes that start within this of each other are one chord
MIN_MELODY_NOTES = 5  # in a scene
MAX_MELODY_NOTES = 36
MIN_MELODY_SHARE = 0.8  # of a part's notes
LOWEST_MELODY_PITCH = 55  # its median
HIGHEST_MELODY_PITCH = 86
MAX_STEP_SEMITONES = 4
RUNNING_CHANCE = 0.25  # of a tune in even notes that go up and down the scale
REST_CHANCE = 0.06
TUNE_STEPS = (-4, -3, -2, -1, -1, -1, 0, 0, 1, 1, 1, 2, 3, 4)  # degrees of the scale
TUNE_REACH_DEGREES = 7
# How many pulses lie between a piano's block chords; 0 for a broken chord.
PULSES_PER_CHORD = {"arpeggio": 0, "figure": 0, "every pulse": 1, "every other pulse": 2}
CHORALE_CENTRES = (71, 65, 58, 50)  # MIDI
PASSING_NOTE_CHANCE = 0.25
MIN_NOTE_SECONDS = 0.05

Option = TypeVar("Option")


def excerpt(pieces: list[Music], seconds: float, rng: Generator) -> Notes:
    """A random stretch of a random piece, in another key and tempo."""
    while True:
        piece = pieces[rng.integers(len(pieces))].notes
        start, speed = rng.choice(piece["onset"]) - rng.uniform(0, 1), rng.uniform(0.8, 1.2)
        notes = piece[(piece["onset"] >= start) & (piece["onset"] < start + seconds * speed)]
        for edge in ("onset", "offset"):
            notes[edge] = (notes[edge] - start) / speed
        pitched = ~notes["is_drum"]
        notes["pitch"][pitched] += rng.integers(-4, 5)
        if pitched.sum() >= MIN_EXCERPT_NOTES:
            return notes


def parts(notes: Notes) -> list[Notes]:
    """Each instrument's notes."""
    return [notes[notes["instrument"] == i] for i in np.unique(notes["instrument"])]


def one_at_a_time(notes: Notes) -> Notes:
    """The top note of each chord, cut off by the next."""
    line = notes[np.diff(notes["onset"], append=np.inf) > CHORD_SECONDS]
    line["offset"][:-1] = np.minimum(line["offset"][:-1], line["onset"][1:])
    return line


def tunefulness(part: Notes) -> float:
    """How much a part looks like a melody: over 0 if it could be one."""
    line = one_at_a_time(part)
    fewest = max(MIN_MELODY_NOTES, MIN_MELODY_SHARE * len(part))
    if part["is_drum"].any() or not fewest <= len(line) <= MAX_MELODY_NOTES:
        return 0
    singable = LOWEST_MELODY_PITCH <= np.median(line["pitch"]) <= HIGHEST_MELODY_PITCH
    if not singable or len(set(line["pitch"])) <= 2:
        return 0
    stepwise = np.abs(np.diff(line["pitch"])) <= MAX_STEP_SEMITONES
    return float(stepwise.mean() - 0.5)


def in_random_key(steps: tuple[int, ...], rng: Generator) -> Ints:
    """Every MIDI pitch of a scale, rising."""
    return np.flatnonzero(np.isin((np.arange(128) - rng.integers(12)) % 12, steps))


def choose(shares: dict[Option, float], rng: Generator) -> Option:
    """One of the keys. The shares sum to 1."""
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]


def _scale(rng: Generator) -> Ints:
    return in_random_key(choose(SCALE_SHARES, rng), rng)


def _rhythm(seconds: float, unit: float, lengths: tuple[int, ...], rng: Generator) -> Floats:
    times = np.cumsum([0, *rng.choice(lengths, int(seconds / unit) + 2)]) * unit
    return times[: np.searchsorted(times, seconds) + 1]


def tune(
    seconds: float, centre: int, unit: float, rng: Generator, scale: Ints | None = None
) -> Notes:
    """A random melody around the MIDI pitch `centre`, whose shortest notes last `unit` seconds."""
    scale = _scale(rng) if scale is None else scale
    running = rng.random() < RUNNING_CHANCE
    times = _rhythm(seconds, unit, (1, 1, 1, 1, 1, 2) if running else (1, 1, 2, 2, 2, 3, 4, 6), rng)
    home = degree = int(np.searchsorted(scale, centre))
    degrees, step = [], 1
    for _ in times[1:]:
        if not running or rng.random() < 0.3:
            step = rng.choice(TUNE_STEPS)
        degree += step if abs(degree + step - home) < TUNE_REACH_DEGREES else -step
        degrees.append(min(degree, len(scale) - 1))
    held = np.where(rng.random(len(degrees)) < rng.uniform(0, 0.6), rng.uniform(0.5, 0.9), 1)
    notes = make_notes(times[:-1], times[:-1] + np.diff(times) * held, scale[degrees])
    return notes[(rng.random(len(notes)) > REST_CHANCE) | (notes["onset"] == 0)]


class PianoPiece(NamedTuple):
    melody: Notes
    accompaniment: Notes


def piano_piece(seconds: float, rng: Generator) -> PianoPiece:
    """A melody and what goes with it: broken or block chords, octaves, thirds."""
    scale, unit = _scale(rng), float(np.exp(rng.uniform(np.log(0.09), np.log(0.36))))
    melody = tune(seconds, int(rng.integers(62, 90)), unit, rng, scale)
    others = []
    for below in rng.choice((2, 3, 5, 7, 7), rng.choice(4, p=(0.4, 0.35, 0.15, 0.1))):
        doubling = melody[rng.random(len(melody)) < rng.uniform(0.3, 1.3)]
        doubling["pitch"] = scale[np.searchsorted(scale, doubling["pitch"]) - below]
        others.append(doubling)
    style = list(PULSES_PER_CHORD)[rng.integers(len(PULSES_PER_CHORD))]
    pulse = unit * rng.choice((1, 2, 2))
    bass = rng.integers(26, 54)
    figure = np.array((0, 4, 7, 9, 11, 14, 11, 9))  # degrees above the root
    if style != "arpeggio":
        figure = rng.choice((2, 4, 4, 7, 7, 9, 11, 14), len(figure))
    for start in np.arange(0, seconds, len(figure) * pulse):
        root = np.searchsorted(scale, bass + rng.integers(0, 8))
        for i in range(len(figure)):
            if i == 0:
                chord = [0, 7][: rng.integers(1, 3)]
            elif PULSES_PER_CHORD[style] == 0:
                chord = [figure[i]]
            elif i % PULSES_PER_CHORD[style] or rng.random() < 0.2:
                chord = []
            else:
                chord = [7, 9, 11, figure[0]]
            onsets = np.full(len(chord), start + i * pulse)
            length = pulse * rng.choice((0.5, 1, 1, 1.2, 2, 4))
            others.append(make_notes(onsets, onsets + length, scale[root + np.array(chord, int)]))
    return PianoPiece(melody, join_notes(others))


def chorale(seconds: float, rng: Generator) -> list[Notes]:
    """Two to four voices, top first, that move together through triads, with passing notes."""
    scale, beat = _scale(rng), rng.uniform(0.35, 1.0)
    times = _rhythm(seconds, beat, (1, 1, 1, 1, 1, 2), rng)
    roots, voices = rng.integers(7, size=len(times) - 1), []
    for centre in np.array(CHORALE_CENTRES) + rng.integers(-4, 7):
        rows, degree = [], int(np.searchsorted(scale, centre))
        for start, end, root in zip(times, times[1:], roots, strict=False):
            near = degree + np.arange(-4, 5)
            near = near[np.isin((near - root) % 7, (0, 2, 4))]
            cost = np.abs(near - degree) + 0.15 * np.abs(scale[near] - centre)
            degree = near[np.argmin(cost + rng.uniform(0, 2.5, len(near)))]
            middle = (start + end) / 2 if rng.random() < PASSING_NOTE_CHANCE else end
            detached = rng.random() < 0.2
            gap = rng.uniform(0, 0.12)
            rows.append((start, middle - gap if detached else middle, scale[degree]))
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
    """A copy with uneven timing and touch. `looseness` is a standard deviation in seconds."""
    notes = notes.copy()
    shift = rng.normal(0, looseness, len(notes))
    notes["onset"] = np.maximum(notes["onset"] + shift, 0)
    notes["offset"] = np.maximum(notes["offset"] + shift, notes["onset"] + MIN_NOTE_SECONDS)
    touch = rng.normal(rng.uniform(-15, 10), rng.uniform(3, 13), len(notes))
    notes["velocity"] = np.clip(0.6 * notes["velocity"] + 28 + touch, 25, 127)
    return in_order(notes)


def pedal(notes: Notes, rng: Generator) -> Notes:
    """A copy in which each note rings until the sustaining pedal next lifts."""
    notes = notes.copy()
    lifts = np.cumsum(rng.uniform(0.5, 2.5, 60))
    notes["offset"] = lifts[np.searchsorted(lifts, np.minimum(notes["offset"], lifts[-1]))]
    return notes
