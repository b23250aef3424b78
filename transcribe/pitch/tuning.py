"""Resolve sung pitches to the notes that were meant.

A singer's reference drifts, so rounding each note alone turns a flat third into a minor one.
Dynamic programming finds the smooth drift, and the scale, under which the notes fit best.
"""

import numpy as np

from songsearch._transcribe.core.keys import MAJOR_SCALE, KeySignature
from songsearch._transcribe.core.notes import Notes
from songsearch._transcribe.core.viterbi import cheapest_path

DRIFTS = np.arange(-1.5, 1.51, 0.1)  # semitones that the reference may be off
NOTE_ERROR_SEMITONES = 0.22  # a standard deviation
DRIFT_STEP_SEMITONES = 0.09  # a standard deviation, from one note to the next
MAX_DRIFT_STEP_NATS = 8
ACCIDENTAL_COST = 2.5  # nats for a note outside the scale
DRIFT_COST = 0.1  # nats a note for a reference a semitone off, so that 440 Hz wins a tie
MOVES = np.minimum(
    0.5 * ((DRIFTS[:, None] - DRIFTS) / DRIFT_STEP_SEMITONES) ** 2, MAX_DRIFT_STEP_NATS
)


def resolve_tuning(notes: Notes, key: KeySignature | None = None) -> Notes:
    """The same notes with whole MIDI pitches, in the scale of `key` if that is known."""
    if not len(notes):
        return notes
    meant = notes["pitch"][:, None] - DRIFTS
    options = np.stack([np.floor(meant), np.floor(meant) + 1])
    misfit = 0.5 * ((options - meant) / NOTE_ERROR_SEMITONES) ** 2 + DRIFT_COST * DRIFTS**2
    best, resolved = np.inf, notes.copy()
    for tonic in [7 * key.sharps % 12] if key else range(12):
        in_scale = np.isin((options - tonic) % 12, MAJOR_SCALE)
        costs = np.where(in_scale, misfit, misfit + ACCIDENTAL_COST)
        total, path = cheapest_path(costs.min(axis=0), MOVES)
        if total < best:
            chosen = np.take_along_axis(options, costs.argmin(axis=0)[None], 0)[0]
            best, resolved["pitch"] = total, chosen[np.arange(len(notes)), path]
    return resolved
