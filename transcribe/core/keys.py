"""Key signatures, key finding by pitch-class profiles, and pitch spelling in a key."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Floats, Notes, tuning_of
from songsearch._transcribe.core.viterbi import cheapest_path

FIFTHS = "FCGDAEB"
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
# How many fifths each mode's tonic lies above that of the major key with the same signature.
MODE_FIFTHS = {
    "lydian": -1,
    "major": 0,
    "mixolydian": 1,
    "dorian": 2,
    "minor": 3,
    "phrygian": 4,
    "locrian": 5,
}
# Krumhansl and Kessler's ratings of how well each degree fits a major key.
MAJOR_PROFILE = np.array([6.35, 2.23, 3.48, 2.33, 4.38, 4.09, 2.52, 5.19, 2.39, 3.66, 2.29, 2.88])
MAJOR_TEMPLATES = np.array([np.roll(MAJOR_PROFILE, tonic) for tonic in range(12)])
# Roughly how much of a piece is spent on each semitone above its tonic.
DEGREE_PERCENTAGES = {
    "major": (20, 1, 13, 1, 15, 9, 2, 20, 1.2, 10, 1, 8),
    "minor": (20, 1.2, 10, 14, 1.2, 10, 1.5, 20, 8, 1.8, 8, 4),
    "dorian": (22, 0.7, 13, 11, 1, 12, 0.7, 19, 0.8, 5, 14, 1),
    "mixolydian": (23, 0.7, 12, 1, 12, 11, 0.7, 19, 0.7, 8, 10, 2),
}
# These are added to the mean log likelihood of the notes.
CHURCH_MODE_NATS = 0.05  # and as much again for each sharp or flat past two, where modes are rare
TONIC_IN_BASS_NATS = 0.1  # times the tonic's share of the bass
FINAL_TONIC_NATS = 0.03
BASS_QUANTILE = 0.2
KEY_CHANGE_NATS = 6  # which the bars that follow must gain, each by its mean log likelihood
MAX_NOTE_WEIGHT_SECONDS = 1
EARLY_ONSET_SECONDS = 0.05  # by which a note may precede its beat


class Spelling(NamedTuple):
    letter: str
    sharps: int  # flats are negative
    octave: int  # middle C starts the fourth

    @classmethod
    def of_fifths(cls, fifths: int) -> "Spelling":
        """The name that lies so many fifths above C, in the fourth octave."""
        sharps, letter = divmod(fifths + 1, len(FIFTHS))
        return cls(FIFTHS[letter], sharps, octave=4)

    @property
    def name(self) -> str:
        """Like "F#" or "Bb"."""
        return self.letter + "#" * self.sharps + "b" * -self.sharps


def spelled(pitch: int, sharps: int) -> Spelling:
    """A MIDI pitch written with so many sharps, which must leave a white key."""
    octave, natural = divmod(pitch - sharps, 12)
    return Spelling(FIFTHS[(7 * natural + 1) % 12], sharps, octave - 1)


def fifths_of(pitch: int, flattest: int) -> int:
    """A pitch's place on the line of fifths, where C is 0, among the twelve from `flattest`."""
    return flattest + (7 * pitch - flattest) % 12


def simplest_signature(sharps: int) -> int:
    """The enharmonic one with at most six flats or five sharps."""
    return (sharps + 6) % 12 - 6


class KeySignature(NamedTuple):
    sharps: int  # flats are negative
    mode: str = ""  # one of MODE_FIFTHS, or empty if the score does not say

    @classmethod
    def of(cls, tonic: int, mode: str) -> "KeySignature":
        """The one with at most six flats or five sharps. `tonic` is in semitones above C."""
        return cls(simplest_signature(7 * tonic - MODE_FIFTHS[mode]), mode)

    @property
    def tonic(self) -> int:
        """In semitones above C. With no mode, it is the major key's."""
        return 7 * (self.sharps + MODE_FIFTHS.get(self.mode, 0)) % 12

    @property
    def is_minor(self) -> bool:
        """Whether its third is, as in dorian."""
        return MODE_FIFTHS.get(self.mode, 0) >= MODE_FIFTHS["dorian"]

    @property
    def name(self) -> str:
        """Like "Eb", "F#m" or "D dorian". With no mode, it is the major key's."""
        tonic = Spelling.of_fifths(self.sharps + MODE_FIFTHS.get(self.mode, 0)).name
        return tonic + {"": "", "major": "", "minor": "m"}.get(self.mode, f" {self.mode}")

    @property
    def practical(self) -> "KeySignature":
        """The enharmonic one, if this has double accidentals."""
        if abs(self.sharps) <= len(FIFTHS):
            return self
        return self._replace(sharps=simplest_signature(self.sharps))

    def transposed(self, semitones: int) -> "KeySignature":
        if semitones % 12 == 0:
            return self
        return self._replace(sharps=simplest_signature(self.sharps + 7 * semitones))

    def signature_sharps(self, letter: str) -> int:
        """1 if the signature sharpens a letter, -1 if it flattens it, and else 0."""
        return (self.sharps - FIFTHS.index(letter) + 6) // 7

    def spell(self, pitch: int) -> Spelling:
        """A MIDI pitch's spelling that is nearest to the key on the line of fifths."""
        # The flattest spelling is Eb in C major, and Bb in A minor.
        flattest = self.sharps - (2 if self.mode == "minor" else 3)
        sharps = Spelling.of_fifths(fifths := fifths_of(pitch, flattest)).sharps
        if abs(sharps) > 1:  # a double accidental: take the enharmonic letter
            sharps = Spelling.of_fifths(fifths - 6 * sharps).sharps
        return spelled(pitch, sharps)


C_MAJOR = KeySignature(0, "major")
KEYS = [KeySignature.of(tonic, mode) for mode in DEGREE_PERCENTAGES for tonic in range(12)]
_SHARES = np.array([np.roll(DEGREE_PERCENTAGES[key.mode], key.tonic) for key in KEYS])
_LOG_SHARES = np.log(_SHARES / _SHARES.sum(axis=1, keepdims=True))
_TONICS = np.array([key.tonic for key in KEYS])
_MODE_NATS = np.array(
    [
        CHURCH_MODE_NATS * max(abs(key.sharps) - 1, 1) if key.mode not in ("major", "minor") else 0
        for key in KEYS
    ]
)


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
    tuned = pitch - tuning_of(pitch, weight)
    tonic = np.argmax(MAJOR_TEMPLATES @ pitch_class_histogram(tuned, weight))
    return (tuned - tonic) % 12


def find_key(notes: Notes) -> KeySignature:
    """The key to write some notes in: major, minor, dorian or mixolydian. By default C major."""
    pitched = notes[~notes["is_drum"]]
    pitch, weight = pitched["pitch"], _weights(pitched)
    histogram = pitch_class_histogram(pitch, weight)
    if not np.ptp(histogram):
        return C_MAJOR
    is_bass = pitch <= np.quantile(pitch, BASS_QUANTILE)
    bass = pitch_class_histogram(pitch[is_bass], weight[is_bass])
    prior = TONIC_IN_BASS_NATS * bass[_TONICS] / (bass.sum() or 1) - _MODE_NATS
    is_last = pitched["offset"] >= pitched["onset"].max()
    prior[round(pitch[is_last].min()) % 12 == _TONICS] += FINAL_TONIC_NATS

    def fit(weights: Floats) -> Floats:
        return prior + _LOG_SHARES @ weights / weights.sum()

    # Which notes occur tells the signature, even over a drone. How long they last tells the tonic.
    sharps = KEYS[fit(np.sqrt(histogram)).argmax()].sharps
    has_signature = [key.sharps == sharps for key in KEYS]
    return KEYS[np.where(has_signature, fit(histogram), -np.inf).argmax()]


def find_keys(notes: Notes, bar_starts: Floats) -> dict[int, KeySignature]:
    """The key from each bar, counted from 0, at which the signature should change (Viterbi).

    `bar_starts` are in seconds. A passing modulation is left to accidentals.
    """
    pitched = notes[~notes["is_drum"]]
    bar = np.searchsorted(bar_starts[1:], pitched["onset"] + EARLY_ONSET_SECONDS)
    histograms = np.zeros((len(bar_starts), 12))
    np.add.at(histograms, (bar, pitched["pitch"].round().astype(int) % 12), _weights(pitched))
    histograms /= histograms.sum(axis=1, keepdims=True) + 1e-9
    costs = _MODE_NATS - histograms @ _LOG_SHARES.T
    _, path = cheapest_path(costs, KEY_CHANGE_NATS * (1 - np.eye(len(KEYS))))
    changes = np.flatnonzero(np.diff(path, prepend=-1)).tolist()
    keys: dict[int, KeySignature] = {}
    held = None
    for first, stop in pairwise([*changes, len(path)]):
        key = find_key(pitched[slice(*np.searchsorted(bar, [first, stop]))])
        if held is None or key.sharps != held.sharps:
            held = keys[first] = key
    return keys if len(keys) > 1 else {0: find_key(pitched)}


def _weights(notes: Notes) -> Floats:
    return np.minimum(notes["offset"] - notes["onset"], MAX_NOTE_WEIGHT_SECONDS)
