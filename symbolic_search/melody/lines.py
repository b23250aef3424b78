"""Melodic lines: one note at a time, each with the descriptions that the matchers compare.

A line is a float32 array with a row a note and the columns named below.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from songsearch._transcribe.core.beats import Beats
from songsearch._transcribe.core.chroma import chroma_from_notes
from songsearch._transcribe.core.keys import scale_degrees
from songsearch._transcribe.core.notes import Floats, Notes, make_notes

ONSET = 0  # seconds
PITCH = 1  # MIDI, fractional when sung
IOI = 2  # the inter-onset interval: seconds to the next note
DURATION = 3  # seconds
ACCENT = 4  # metrical weight from 0 to 1, or UNKNOWN
DEGREE = 5  # semitones above the tonic, from 0 to 12
SALIENCE = 6  # from 0 to 1: long notes and turning points stand out
OPENING = 7  # from 0 to 1: how likely a phrase is to start here
CERTAINTY = 8  # the probability that the note starts anew
COLUMNS = 9
UNKNOWN = -1.0  # the accent of a note whose beat is not known

FEWEST_NOTES = 3
SOUND_EFFECTS = 120  # General MIDI programs from here on have no tune
POLYPHONIC_NOTE_RATIO = 1.2  # of all notes to those of the longest line
CHORD_SECONDS = 0.04  # onsets closer than this are one chord
# A note is masked by one that is this much higher, and is held over this share of its length.
MASKING_SEMITONES = 5
MASKING_SHARE = 0.6
MIN_NOTE_SECONDS = 0.01
MAX_IOI_RATIO = 5.0  # to the line's median: nobody hums a long rest in full
MAX_PAUSE_SECONDS = 600

MIN_MOVE_SEMITONES = 0.5  # a smaller interval is a repeated note
USUAL_SALIENCE = 0.5
SALIENCE_PER_DOUBLING = 0.25  # of a note's length
TURN_SALIENCE = 0.15
OPENING_PER_DOUBLING = 0.35  # of the time before a note
MAX_INNER_OPENING = 0.7  # only a line's first note has more

DOWNBEAT_ACCENT = 1
BEAT_ACCENT = 2 / 3
OFFBEAT_ACCENT = 1 / 3
ON_BEAT_BEATS = 0.12  # a note nearer to a beat is on it
OFFBEAT_BEATS = 0.4  # a note further from any beat is halfway between two

MAX_STEP_SEMITONES = 4.5  # a larger interval is a leap
TUNEFUL_STEP_SHARE = 0.45  # of its intervals: a line with so many steps is fully tuneful
BASS_PITCH = 45  # a line with this median is not tuneful, and one an octave higher fully
LENGTH_EXPONENT = 0.3  # how much its number of notes counts for the main line


def melodic_lines(notes: Notes) -> list[Notes]:
    """The top of each part, and of all parts together, for a melody that moves between them."""
    pitched = notes[~notes["is_drum"]]
    if (musical := pitched["program"] < SOUND_EFFECTS).any():  # a lone part may have any program
        pitched = pitched[musical]
    parts = [pitched[pitched["instrument"] == i] for i in np.unique(pitched["instrument"])]
    if len(parts) > 1:
        parts.append(pitched)
    lines = {}
    for line in map(top_line, parts):
        if len(line) >= FEWEST_NOTES:
            lines[np.diff(line["pitch"]).tobytes()] = line  # a doubled part is one line
    return list(lines.values())


def is_polyphonic(notes: Notes, lines: list[Floats]) -> bool:
    """Whether even the longest line leaves out many notes, and not just a stray double stop."""
    return len(notes) > POLYPHONIC_NOTE_RATIO * max(map(len, lines), default=0)


def described_lines(notes: Notes, lines: list[Notes], beats: Beats) -> list[Floats]:
    """`describe` for each of `lines`, which come from `notes`.

    A line is the less certain, the more of its instruments' notes it leaves out.
    """
    counts = Counter(notes["instrument"].tolist())
    played = (sum(counts[each] for each in set(line["instrument"].tolist())) for line in lines)
    return [
        describe(line, beats, len(line) / max(count, len(line)))
        for line, count in zip(lines, played, strict=True)
    ]


def top_line(notes: Notes) -> Notes:
    """The skyline: the highest note of each chord, unless a higher one is held well over it."""
    ends_chord = np.ones(len(notes), bool)
    ends_chord[:-1] = np.diff(notes["onset"]) > CHORD_SECONDS
    chord = ends_chord.cumsum() - ends_chord
    tops = notes[np.lexsort((notes["pitch"], chord))[ends_chord]]
    columns = (tops[name].tolist() for name in ("onset", "offset", "pitch"))
    kept = []
    held_pitch = held_until = 0.0
    for i, (onset, offset, pitch) in enumerate(zip(*columns, strict=True)):
        is_below = pitch <= held_pitch - MASKING_SEMITONES
        is_covered = held_until - onset >= MASKING_SHARE * (offset - onset)
        if not (is_below and is_covered):
            kept.append(i)
            held_pitch, held_until = pitch, offset
    line = tops[kept]
    line["offset"][:-1] = np.minimum(line["offset"][:-1], line["onset"][1:])
    return line


def _median(values: Floats) -> Any:
    """np.median, which takes ten times as long on the few values of a line."""
    ordered = np.sort(values)
    return (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


class _Timing(NamedTuple):
    """In seconds."""

    duration: Floats
    ioi: Floats
    usual_ioi: float


def _timing(notes: Notes) -> _Timing:
    duration = np.maximum(notes["offset"] - notes["onset"], MIN_NOTE_SECONDS)
    ioi = np.maximum(np.append(np.diff(notes["onset"]), duration[-1]), MIN_NOTE_SECONDS)
    return _Timing(duration, ioi, float(_median(ioi)))


def plain_line(notes: Notes) -> Floats:
    """What `describe` gives, at a third of the cost, with the columns ACCENT to OPENING UNKNOWN."""
    return _plain_line(notes, _timing(notes))


def _plain_line(notes: Notes, timing: _Timing) -> Floats:
    line = np.full((len(notes), COLUMNS), UNKNOWN, np.float32)
    line[:, ONSET] = notes["onset"]
    line[:, PITCH] = notes["pitch"]
    line[:, IOI] = np.minimum(timing.ioi, MAX_IOI_RATIO * timing.usual_ioi)
    line[:, DURATION] = timing.duration
    line[:, CERTAINTY] = 1
    return line


def describe(notes: Notes, beats: Beats | None = None, certainty: Floats | float = 1) -> Floats:
    """A line of shape (notes, COLUMNS), from notes that sound one at a time.

    `certainty` is the probability that each note starts anew, and is no part of the last.
    """
    onset, pitch = notes["onset"], notes["pitch"]
    duration, ioi, usual_ioi = timing = _timing(notes)
    line = _plain_line(notes, timing)
    line[:, ACCENT] = UNKNOWN if beats is None or len(beats) < 2 else _accents(onset, beats)
    line[:, DEGREE] = scale_degrees(pitch, line[:, IOI])
    line[:, SALIENCE] = _saliences(pitch, duration / usual_ioi)
    line[:, OPENING] = _openings(ioi, duration, usual_ioi)
    line[:, CERTAINTY] = certainty
    return line


def _saliences(pitch: Floats, relative_duration: Floats) -> Floats:
    steps = np.zeros(len(pitch) + 1, pitch.dtype)
    steps[1:-1] = np.diff(pitch)
    before, after = steps[:-1], steps[1:]
    turns = (before * after < 0) & (np.abs(before) > MIN_MOVE_SEMITONES)
    salience = USUAL_SALIENCE + SALIENCE_PER_DOUBLING * np.log2(relative_duration)
    return np.clip(salience + np.where(turns, TURN_SALIENCE, 0), 0, 1)


def _openings(ioi: Floats, duration: Floats, usual_ioi: float) -> Floats:
    """A phrase opens after a long note or a rest, and a rest counts twice."""
    wait = (2 * ioi - np.minimum(duration, ioi))[:-1] / usual_ioi
    return np.append(1, np.clip(OPENING_PER_DOUBLING * np.log2(wait), 0, MAX_INNER_OPENING))


def _accents(onset: Floats, beats: Beats) -> Floats:
    place = np.interp(onset, beats["time"], np.arange(len(beats)))
    nearest = np.round(place).astype(int)
    distance = np.abs(place - nearest)
    on_beat = np.where(beats["position"][nearest] == 1, DOWNBEAT_ACCENT, BEAT_ACCENT)
    between = np.where(distance > OFFBEAT_BEATS, OFFBEAT_ACCENT, 0)
    return np.where(distance < ON_BEAT_BEATS, on_beat, between)


def main_line(lines: list[Floats]) -> Notes:
    """The notes of the line that is most like a whole melody."""
    if not lines:
        return make_notes()
    line = lines[0]
    if len(lines) > 1:
        line = max(lines, key=lambda line: tunefulness(line) * len(line) ** LENGTH_EXPONENT)
    return make_notes(line[:, ONSET], line[:, ONSET] + line[:, DURATION], line[:, PITCH])


def chroma_of_score(notes: Notes, lines: list[Floats]) -> Floats:
    """Chroma of shape (frames, VIEWS, 12) at CHROMA_RATE, with the main line as its lead.

    Damage can put a stray note hours after the rest, so a very long pause ends the piece.
    """
    pause = np.flatnonzero(np.diff(notes["onset"], prepend=0) > MAX_PAUSE_SECONDS)
    end = notes["onset"][pause[0]] if len(pause) else np.inf
    lead = main_line(lines)
    return chroma_from_notes(notes[notes["onset"] < end], lead[lead["onset"] < end])


def tunefulness(line: Floats) -> float:
    """From 0 to 1: how much a line is like something that a person would hum."""
    steps = np.abs(np.diff(line[:, PITCH]))
    step_share = np.mean((steps > MIN_MOVE_SEMITONES) & (steps < MAX_STEP_SEMITONES))
    stepwise = min(step_share / TUNEFUL_STEP_SHARE, 1)
    high_enough = min(max((_median(line[:, PITCH]) - BASS_PITCH) / 12, 0), 1)
    return float(stepwise * high_enough * np.sqrt(line[:, CERTAINTY].mean()))
