"""Notes as a NumPy record array, one row a note, ordered by onset and then pitch."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
Notes = NDArray[np.void]

NOTE = np.dtype(
    [
        ("onset", "<f8"),  # seconds
        ("offset", "<f8"),
        ("pitch", "<f4"),  # fractional when one voice sang it
        ("velocity", "u1"),
        ("instrument", "<u2"),  # which part of the piece plays it
        ("program", "u1"),  # General MIDI, from 0
        ("is_drum", "?"),
    ]
)
DEFAULT_VELOCITY = 80


def make_notes(
    onset: ArrayLike = (),
    offset: ArrayLike = (),
    pitch: ArrayLike = (),
    *,
    velocity: ArrayLike = DEFAULT_VELOCITY,
    instrument: ArrayLike = 0,
    program: ArrayLike = 0,
    is_drum: ArrayLike = False,
) -> Notes:
    """Build notes from columns; a scalar stands for the whole column."""
    notes = np.zeros(np.size(onset), NOTE)
    columns = (onset, offset, pitch, velocity, instrument, program, is_drum)
    for name, column in zip(NOTE.names or (), columns, strict=True):
        notes[name] = column
    return in_order(notes)


def in_order(notes: Notes) -> Notes:
    """A copy, sorted by onset and then pitch."""
    return notes[np.lexsort((notes["pitch"], notes["onset"]))]


def join_notes(parts: list[Notes]) -> Notes:
    """The notes of any number of arrays, in order."""
    return in_order(np.concatenate([make_notes(), *parts]))


def to_seconds(positions: Floats, tempo_map: dict[float, float]) -> Floats:
    """Positions in any unit, such as ticks or quarter notes, as seconds.

    `tempo_map` gives, in order from position 0, the seconds a unit from each position on.
    """
    changes, unit = np.array(list(tempo_map.items())).T
    starts = np.concatenate([[0], np.cumsum(np.diff(changes) * unit[:-1])])
    i = np.searchsorted(changes, positions, side="right") - 1
    return starts[i] + (positions - changes[i]) * unit[i]


def hz_to_midi(hz: ArrayLike) -> Floats:
    """Fractional MIDI pitch, in which 69 is 440 Hz."""
    return 69 + 12 * np.log2(np.asarray(hz) / 440)


def midi_to_hz(pitch: ArrayLike) -> Floats:
    """The frequency of a MIDI pitch, in equal temperament at 440 Hz."""
    return 440 * 2 ** ((np.asarray(pitch) - 69) / 12)


def tuning_of(pitches: Floats, weights: Floats) -> float:
    """How far weighted pitches lie from equal temperament, from -0.5 to 0.5 semitones."""
    angles = 2 * np.pi * pitches
    mean_angle = np.arctan2(np.vdot(weights, np.sin(angles)), np.vdot(weights, np.cos(angles)))
    return float(mean_angle / (2 * np.pi))
