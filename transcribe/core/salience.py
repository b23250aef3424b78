"""The lead salience: for each frame, the few pitches that may carry the melody, and how likely.

A salience has shape (frames, CANDIDATES, 3), the likeliest candidate first. What its probabilities
leave of 1 is the probability that the frame has no melody.
"""

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.notes import Floats, Notes

CANDIDATES = 3
PITCH = 0  # MIDI, fractional
SUNG = 1  # the probability that a voice has the melody at that pitch
PLAYED = 2  # and that an instrument has
FIELDS = 3
LOWEST_LEAD_PITCH = 36
LEAD_KEYS = 60
SEARCH_STEP = 2  # of the network's frames to each one that is stored and searched
SALIENCE_RATE = FRAME_RATE / SEARCH_STEP  # of those, a second


def no_salience() -> Floats:
    """A salience of no frames."""
    return np.zeros((0, CANDIDATES, FIELDS), np.float32)


def salience_of_notes(notes: Notes) -> Floats:
    """At SALIENCE_RATE: what a perfect listener would hear of a line of notes that is sung."""
    seconds = np.arange(0.5, notes["offset"][-1] * SALIENCE_RATE) / SALIENCE_RATE
    latest = notes[np.maximum(np.searchsorted(notes["onset"], seconds) - 1, 0)]
    salience = np.zeros((len(seconds), CANDIDATES, FIELDS), np.float32)
    salience[..., PITCH] = latest["pitch"][:, None]
    salience[:, 0, SUNG] = (latest["onset"] <= seconds) & (seconds < latest["offset"])
    return salience


def lead_weights(salience: Floats) -> Floats:
    """Shape (frames, CANDIDATES): the probability of each candidate, sung or played."""
    return salience[..., SUNG] + salience[..., PLAYED]
