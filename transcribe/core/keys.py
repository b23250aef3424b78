"""Key finding by template matching (Krumhansl-Schmuckler), and pitch spelling in a key."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Floats, Notes

# Krumhansl and Kessler's ratings of how well each degree fits a key.
MAJOR_PROFILE = np.array([6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88])
MINOR_PROFILE = np.array([6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17])
MAJOR_TEMPLATES = np.array([np.roll(MAJOR_PROFILE, tonic) for tonic in range(12)])
MINOR_TEMPLATES = np.array([np.roll(MINOR_PROFILE, tonic) for tonic in range(12)])
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
IN_SIGNATURE_WEIGHT = 1.5  # of the share of notes that need no accidental, beside the correlation
MAX_NOTE_WEIGHT_SECONDS = 1
FIFTHS = "FCGDAEB"


class Spelling(NamedTuple):
    letter: str
    sharps: int  # flats are negative
    octave: int  # middle C starts the fourth

    @property
    def name(self) -> str:
        """Like "F#" or "Bb"."""
        return self.letter + "#" * self.sharps + "b" * -self.sharps


class Key(NamedTuple):
    tonic: int  # semitones above C
    is_minor: bool

    @property
    def sharps(self) -> int:
        """In the signature; flats are negative."""
        relative_major = self.tonic + 3 if self.is_minor else self.tonic
        return (7 * relative_major + 6) % 12 - 6

    @property
    def name(self) -> str:
        """Like "Eb" or "F#m"."""
        return self.spell(self.tonic).name + ("m" if self.is_minor else "")

    def signature_sharps(self, letter: str) -> int:
        """1 if the signature sharpens a letter, -1 if it flattens it, and else 0."""
        return (self.sharps - FIFTHS.index(letter) + 6) // 7

    def spell(self, pitch: int) -> Spelling:
        """A MIDI pitch's spelling that is nearest to the key on the line of fifths."""
        # On the line of fifths F is 0. The flattest spelling is Eb in C major, and Bb in A minor.
        flattest = self.sharps - (1 if self.is_minor else 2)
        sharps, letter = divmod(flattest + (7 * pitch + 1 - flattest) % 12, 7)
        if abs(sharps) > 1:  # a double accidental: take the enharmonic letter
            sharps, letter = divmod(7 * sharps + letter - 6 * sharps, 7)
        return Spelling(FIFTHS[letter], sharps, (pitch - sharps) // 12 - 1)


C_MAJOR = Key(0, is_minor=False)


def note_name(pitch: float) -> str:
    """The nearest semitone to a MIDI pitch, like "F#4"."""
    spelling = C_MAJOR.spell(round(pitch))
    return f"{spelling.name}{spelling.octave}"


def pitch_class_histogram(pitch: Floats, weight: Floats) -> Floats:
    """Shape (12,), from C: the summed weights of MIDI pitches, each at its nearest semitone."""
    return np.asarray(np.bincount(np.round(pitch).astype(int) % 12, weight, 12), float)


def scale_degrees(pitch: Floats, weight: Floats) -> Floats:
    """Each MIDI pitch in semitones, 0 to 12, above the tonic of the best-fitting major key.

    The pitches may be sung: their tuning offset, a weighted circular mean, is removed first.
    """
    tuned = pitch - np.angle(np.sum(weight * np.exp(2j * np.pi * pitch))) / (2 * np.pi)
    tonic = np.argmax(MAJOR_TEMPLATES @ pitch_class_histogram(tuned, weight))
    return (tuned - tonic) % 12


def find_key(notes: Notes) -> Key:
    """The major or minor key to write some notes in. It is C major if none is pitched."""
    pitched = notes[~notes["is_drum"]]
    weight = np.minimum(pitched["offset"] - pitched["onset"], MAX_NOTE_WEIGHT_SECONDS)
    histogram = pitch_class_histogram(pitched["pitch"], weight)
    if not np.ptp(histogram):
        return C_MAJOR

    def fit(key: Key) -> float:
        template = (MINOR_TEMPLATES if key.is_minor else MAJOR_TEMPLATES)[key.tonic]
        scale = (7 * key.sharps + np.array(MAJOR_SCALE)) % 12
        in_signature = histogram[scale].sum() / histogram.sum()
        return float(np.corrcoef(histogram, template)[0, 1] + IN_SIGNATURE_WEIGHT * in_signature)

    return max((Key(tonic, is_minor) for is_minor in (False, True) for tonic in range(12)), key=fit)
