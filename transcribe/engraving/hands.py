"""Which hand plays each note of a keyboard part.

A perceptron judges each note by the intervals to its neighbours, and a second one also by what
the first made of them. Each chord is then parted where both hands can reach their notes.
"""

import numpy as np

from songsearch._transcribe.core.notes import Bools, Floats, Notes
from songsearch._transcribe.engraving.context import Context, chord_numbers, in_blocks, log_odds

INTERVAL_EDGES = np.array([-23, -16, -12, -11, -7, -4, -2, 0, 1, 3, 5, 8, 12, 13, 17, 24])
MIDDLE_C = 60
REACH_SEMITONES = 14  # a ninth
OVERREACH_NATS = 1.5  # for each semitone beyond that


def hand_features(notes: Notes, first_opinion: Floats | None = None) -> Floats:
    """Shape (notes, features). `first_opinion` has the first perceptron's log odds."""
    context = Context(notes)
    bins, count = np.digitize(context.intervals, INTERVAL_EDGES), len(INTERVAL_EDGES) + 1
    octaves = (notes["pitch"] - MIDDLE_C) / 12
    columns = [octaves, context.log_length, context.histograms(bins, count)]
    if first_opinion is not None:
        side = np.tanh(first_opinion / 2)
        columns += [side, context.histograms(bins, count, side[context.rows])]
    return np.column_stack(columns).astype(np.float32)


def in_right_hand(notes: Notes) -> Bools:
    """For notes in order of onset."""
    first = in_blocks(len(notes), lambda rows: log_odds("hands", hand_features(notes[rows])))
    odds = in_blocks(
        len(notes), lambda rows: log_odds("hands_again", hand_features(notes[rows], first[rows]))
    )
    is_right = odds > 0
    chord_starts = np.flatnonzero(np.diff(chord_numbers(notes["onset"]))) + 1
    for chord in np.split(np.arange(len(notes)), chord_starts):
        if len(chord) > 1:
            chord = chord[np.argsort(notes["pitch"][chord])]
            in_left = _left_hand_count(notes["pitch"][chord], odds[chord])
            is_right[chord] = np.arange(len(chord)) >= in_left
    return is_right


def _left_hand_count(pitch: Floats, odds: Floats) -> int:
    """How many of a chord's rising pitches the left hand takes."""
    spans = np.array([np.append(0, pitch - pitch[0]), np.append(pitch[-1] - pitch, 0)])
    overreach = np.maximum(spans - REACH_SEMITONES, 0).sum(axis=0)
    return int(np.argmin(np.append(0, odds.cumsum()) + OVERREACH_NATS * overreach))
