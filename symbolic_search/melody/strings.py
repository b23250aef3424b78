"""Key- and tempo-free strings: the steps in pitch and in length from each note to the next."""

from typing import TypeVar

import numpy as np

from songsearch._symbolic_search.melody.lines import (
    IOI,
    PITCH,
)
from songsearch._transcribe.core.notes import Floats, Ints

FINENESS = 8  # steps a semitone, and a doubling of length, in the fine strings
SAME_PITCH_SEMITONES = 0.6  # notes closer than this repeat one pitch
RATIO_NAMES = ("1/4", "1/3", "1/2", "2/3", "1", "3/2", "2", "3", "4")
RATIO_LOGS = np.log2([1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2, 3, 4])


def intervals(line: Floats) -> Ints:
    """Shape (notes - 1,): whole semitones from each note to the next."""
    return np.round(np.diff(line[:, PITCH])).astype(np.int8)


def duration_ratios(line: Floats) -> Ints:
    """Shape (notes - 1,): each IOI over the one before, as the index of the nearest ratio."""
    log_ratios = np.diff(np.log2(line[:, IOI]))
    return np.abs(log_ratios[:, None] - RATIO_LOGS).argmin(axis=1)


def readable_strings(line: Floats) -> dict[str, str]:
    """Its "intervals" like `+2 0 -1` in semitones, and "durations" like `1 1/2 2` as IOI ratios."""
    return {
        "intervals": " ".join(f"{step:+d}" if step else "0" for step in intervals(line).tolist()),
        "durations": " ".join(RATIO_NAMES[i] for i in duration_ratios(line).tolist()),
    }


def fine_steps(line: Floats) -> Ints:
    """Shape (2, notes): the interval and the log2 IOI ratio that lead into each note.

    They are in steps of 1 / FINENESS semitones and doublings, and 0 for the first note.
    """
    values = np.array([line[:, PITCH], np.log2(line[:, IOI])])
    return np.round(FINENESS * np.diff(values, prepend=values[:, :1])).astype(np.int16)


def merge_repeats(line: Floats) -> tuple[Floats, Ints]:
    """The line with each run of one pitch as one note, and where each run starts.

    People hum repeated notes as one, and transcription splits a held note in two.
    """
    starts = np.flatnonzero(np.abs(np.diff(line[:, PITCH], prepend=-np.inf)) > SAME_PITCH_SEMITONES)
    merged = line[starts]
    merged[:, IOI] = np.add.reduceat(line[:, IOI], starts)
    merged[:, PITCH] = np.add.reduceat(line[:, PITCH] * line[:, IOI], starts) / merged[:, IOI]
    return merged, starts


Semitones = TypeVar("Semitones", float, Floats, Ints)


def within_tritone(interval: Semitones, steps_per_semitone: int = 1) -> Semitones:
    """The same interval, less whole octaves: from -6 to under 6 semitones."""
    tritone = 6 * steps_per_semitone
    return (interval + tritone) % (2 * tritone) - tritone
