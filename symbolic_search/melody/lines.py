"""Melodic lines: one note at a time, each with the descriptions that the matchers compare.

A line is a float32 array with a row a note and the columns named below.
"""

import numpy as np

from songsearch._transcribe.core.beats import Beats
from songsearch._transcribe.core.chroma import chroma_from_notes
from songsearch._transcribe.core.keys import MAJOR_PROFILE
from songsearch._transcribe.core.notes import Floats, Notes, make_notes

ONSET, PITCH, IOI, DURATION, ACCENT, DEGREE, SALIENCE, OPENING, CERTAINTY = range(9)
COLUMNS = 9
UNKNOWN = -1.0  # the accent of a note whose beat is not known
CHORD_SECONDS = 0.04  # onsets closer than this are one chord
LONGEST_SPAN = 5.0  # in the line's usual notes: nobody hums a long rest in full
FEWEST_NOTES = 3
LONGEST_PAUSE = 600  # seconds
SOUND_EFFECTS = 120  # General MIDI programs from here on have no tune
# A minor key counts as its relative major.
KEY_PROFILES = np.array([np.roll(MAJOR_PROFILE, tonic) for tonic in range(12)])


def melodic_lines(notes: Notes) -> list[Notes]:
    """The top of each part, and of all parts together, for a melody that moves between them."""
    pitched = notes[~notes["is_drum"]]
    if (musical := pitched["program"] < SOUND_EFFECTS).any():  # a lone part may have any program
        pitched = pitched[musical]
    parts = [pitched[pitched["instrument"] == i] for i in np.unique(pitched["instrument"])]
    lines = {}
    for line in map(top_line, parts + [pitched] * (len(parts) > 1)):
        if len(line) >= FEWEST_NOTES:
            lines[np.diff(line["pitch"]).tobytes()] = line  # a doubled part is one line
    return list(lines.values())


def is_polyphonic(notes: Notes, lines: list[Floats]) -> bool:
    """A stray double stop does not make a tune polyphonic."""
    return len(notes) > 1.2 * max(map(len, lines), default=0)


def described_lines(notes: Notes, lines: list[Notes], beats: Beats) -> list[Floats]:
    """A line is the less certain, the more of its instruments' notes it leaves out."""
    played = (np.isin(notes["instrument"], np.unique(line["instrument"])).sum() for line in lines)
    return [
        describe(line, beats, len(line) / max(count, len(line)))
        for line, count in zip(lines, played, strict=True)
    ]


def top_line(notes: Notes) -> Notes:
    """The highest note of each chord, unless a higher one is still being held well over it."""
    chord = np.cumsum(np.diff(notes["onset"], prepend=-np.inf) > CHORD_SECONDS)
    order = np.lexsort((notes["pitch"], chord))
    tops = notes[order[np.diff(chord[order], append=np.inf) > 0]]
    kept, held_pitch, held_until = [], 0.0, 0.0
    for i, (onset, offset, pitch) in enumerate(tops[["onset", "offset", "pitch"]].tolist()):
        if pitch > held_pitch - 5 or held_until - onset < 0.6 * (offset - onset):
            kept.append(i)
            held_pitch, held_until = pitch, offset
    line = tops[kept]
    line["offset"][:-1] = np.minimum(line["offset"][:-1], line["onset"][1:])
    return line


def describe(notes: Notes, beats: Beats | None = None, certainty: Floats | float = 1) -> Floats:
    """`certainty` is the probability that each note starts anew, and is no part of the last."""
    onset, pitch = notes["onset"], notes["pitch"]
    length = np.maximum(notes["offset"] - onset, 0.01)
    span = np.maximum(np.append(np.diff(onset), length[-1]), 0.01)
    usual = np.median(span)
    line = np.empty((len(notes), COLUMNS), np.float32)
    line[:, ONSET], line[:, PITCH], line[:, DURATION] = onset, pitch, length
    line[:, IOI] = np.minimum(span, LONGEST_SPAN * usual)
    line[:, ACCENT] = UNKNOWN if beats is None or len(beats) < 2 else _accents(onset, beats)
    line[:, DEGREE], line[:, CERTAINTY] = _degrees(pitch, line[:, IOI]), certainty

    step = np.diff(pitch, prepend=pitch[0], append=pitch[-1])
    turns = (step[:-1] * step[1:] < 0) & (np.abs(step[:-1]) > 0.5)
    line[:, SALIENCE] = np.clip(0.5 + 0.25 * np.log2(length / usual) + 0.15 * turns, 0, 1)
    # A phrase opens after a long note or a rest.
    pause = (span + span - np.minimum(length, span))[:-1] / usual
    line[:, OPENING] = np.append(1, np.clip(0.35 * np.log2(pause), 0, 0.7))
    return line


def _accents(onset: Floats, beats: Beats) -> Floats:
    """1 on a downbeat, 2/3 on another beat, 1/3 halfway between beats, else 0."""
    place = np.interp(onset, beats["time"], np.arange(len(beats)))
    nearest = np.round(place).astype(int)
    distance = np.abs(place - nearest)
    on_beat = np.where(beats["position"][nearest] == 1, 1, 2 / 3)
    return np.where(distance < 0.12, on_beat, (distance > 0.4) / 3)


def _degrees(pitch: Floats, weight: Floats) -> Floats:
    """Semitones above the likeliest tonic, within an octave."""
    tuned = pitch - np.angle(np.sum(weight * np.exp(2j * np.pi * pitch))) / (2 * np.pi)
    heard = np.bincount(np.round(tuned).astype(int) % 12, weight, 12)
    return (tuned - np.argmax(KEY_PROFILES @ heard)) % 12


def main_line(lines: list[Floats]) -> Notes:
    """The notes of the line that is most like a whole melody."""
    if not lines:
        return make_notes()
    line = max(lines, key=lambda line: tunefulness(line) * len(line) ** 0.3)
    return make_notes(line[:, ONSET], line[:, ONSET] + line[:, DURATION], line[:, PITCH])


def chroma_of_score(notes: Notes, lines: list[Floats]) -> Floats:
    """Damage can put a stray note hours after the rest, so a very long pause ends the piece."""
    pause = np.flatnonzero(np.diff(notes["onset"], prepend=0) > LONGEST_PAUSE)
    end = notes["onset"][pause[0]] if len(pause) else np.inf
    lead = main_line(lines)
    return chroma_from_notes(notes[notes["onset"] < end], lead[lead["onset"] < end])


def tunefulness(line: Floats) -> float:
    """From 0 to 1: how much a line is like something that a person would hum."""
    steps = np.abs(np.diff(line[:, PITCH]))
    stepwise = np.mean((steps > 0.5) & (steps < 4.5))
    high_enough = np.clip((np.median(line[:, PITCH]) - 45) / 12, 0, 1)
    return float(min(stepwise / 0.45, 1) * high_enough * np.sqrt(line[:, CERTAINTY].mean()))
