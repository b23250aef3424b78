"""Pitch spelling: how many sharps or flats each note is written with.

Within twelve fifths either side of the key signature, a pitch has two names. A perceptron
chooses between them by the harmony around the note, and by the steps that lead to and from it.
"""

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints, Notes
from songsearch._transcribe.core.written import Respelling
from songsearch._transcribe.engraving.context import Context, in_blocks, log_odds

FLATTEST_FIFTHS = -9  # from the major tonic: B double flat in C major
MAX_STEP_SEMITONES = 2
MAX_ACCIDENTALS = 2
DOUBLE_ACCIDENTAL_NATS = 2.0  # a stray note in a transcription should not get one
DOUBLING_SECONDS = 0.08  # octaves that are struck this close together are spelled alike
UNSPELLED = 99


def flatter_names(notes: Notes, signature: Ints) -> Ints:
    """The flatter name of each pitch, in fifths above C. `signature` has each note's sharps."""
    flattest = signature + FLATTEST_FIFTHS
    return flattest + (7 * notes["pitch"].round().astype(int) - flattest) % 12


def sharps_of(fifths: Ints) -> Ints:
    """In the name that lies so many fifths above C."""
    return (fifths + 1) // 7


def spelling_features(notes: Notes, signature: Ints) -> Floats:
    """Shape (notes, features)."""
    context = Context(notes)
    degree = flatter_names(notes, signature) - signature - FLATTEST_FIFTHS
    reach = MAX_STEP_SEMITONES + 1
    columns = [
        np.eye(12)[degree],
        signature / 3,
        context.histograms(context.intervals % 12, 12),
        context.histograms(context.intervals.clip(-reach, reach) + reach, 2 * reach + 1),
    ]
    return np.column_stack(columns).astype(np.float32)


def spell(notes: Notes, signature: Ints) -> Ints:
    """Each note's sharps, with flats negative. The notes are pitched, and in order of onset."""
    odds = in_blocks(
        len(notes),
        lambda rows: log_odds("spelling", spelling_features(notes[rows], signature[rows])),
    )
    fifths = flatter_names(notes, signature)
    chord = np.cumsum(np.diff(notes["onset"], prepend=-np.inf) > DOUBLING_SECONDS)
    _, doubling = np.unique(np.column_stack([chord, fifths]), axis=0, return_inverse=True)
    odds = (np.bincount(doubling, odds) / np.bincount(doubling))[doubling]
    flatter, sharper = sharps_of(fifths), sharps_of(fifths + 12)
    odds[flatter == -MAX_ACCIDENTALS] += DOUBLE_ACCIDENTAL_NATS
    odds[sharper == MAX_ACCIDENTALS] -= DOUBLE_ACCIDENTAL_NATS
    is_sharper = ((odds > 0) & (sharper <= MAX_ACCIDENTALS)) | (flatter < -MAX_ACCIDENTALS)
    return np.where(is_sharper, sharper, flatter)


def as_written(notes: Notes, spellings: list[Respelling]) -> Ints:
    """Each note's sharps in the score that it was read from, or UNSPELLED. Notes are in order."""
    waiting = sorted(spellings, reverse=True)
    held: dict[tuple[int, int], int] = {}
    found = []
    for onset, instrument, pitch in notes[["onset", "instrument", "pitch"]].tolist():
        while waiting and waiting[-1].time <= onset + 1e-6:
            change = waiting.pop()
            held[change.instrument, change.pitch] = change.sharps
        found.append(held.get((instrument, round(pitch)), UNSPELLED))
    return np.array(found, int)
