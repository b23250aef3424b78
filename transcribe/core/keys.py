"""The key of some notes, and how to spell a pitch in it."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Notes

# Krumhansl and Kessler's ratings of how well each degree fits a key.
MAJOR_PROFILE = np.array([6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88])
MINOR_PROFILE = np.array([6.33, 2.68, 3.52, 5.38, 2.60, 3.53, 2.54, 4.75, 3.98, 2.69, 3.34, 3.17])
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
OUT_OF_SIGNATURE = 1.5  # off the correlation, for the share of the notes that need an accidental
FIFTHS = "FCGDAEB"


class Key(NamedTuple):
    tonic: int  # semitones above C
    is_minor: bool

    @property
    def sharps(self) -> int:
        """In the signature; flats are negative."""
        return (7 * (self.tonic + 3 * self.is_minor) + 6) % 12 - 6

    def spell(self, pitch: int) -> tuple[str, int, int]:
        """Letter, sharps and octave: the spelling nearest to the key on the line of fifths."""
        flattest = self.sharps - 2 + self.is_minor  # Eb in C major, Bb in A minor; F is 0
        sharps, letter = divmod(flattest + (7 * pitch + 1 - flattest) % 12, 7)
        if abs(sharps) > 1:
            sharps, letter = divmod(7 * sharps + letter - 6 * sharps, 7)
        return FIFTHS[letter], sharps, (pitch - sharps) // 12 - 1


def note_name(pitch: float) -> str:
    letter, sharps, octave = Key(0, False).spell(round(pitch))
    return f"{letter}{'#' * sharps}{'b' * -sharps}{octave}"


def find_key(notes: Notes) -> Key:
    pitched = notes[~notes["is_drum"]]
    lengths = np.minimum(pitched["offset"] - pitched["onset"], 1)
    heard = np.bincount(pitched["pitch"].round().astype(int) % 12, lengths, 12)
    if not np.ptp(heard):
        return Key(0, False)

    def fit(key: Key) -> float:
        profile = np.roll(MINOR_PROFILE if key.is_minor else MAJOR_PROFILE, key.tonic)
        inside = heard[(7 * key.sharps + np.array(MAJOR_SCALE)) % 12].sum() / heard.sum()
        return float(np.corrcoef(heard, profile)[0, 1] + OUT_OF_SIGNATURE * inside)

    return max((Key(tonic, is_minor) for is_minor in (False, True) for tonic in range(12)), key=fit)
