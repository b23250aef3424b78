"""What beats and bars are decoded from: the rhythm network's activations, and plain cues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.axes import FRAME_RATE, LOWEST_PITCH
from songsearch._transcribe.core.chroma import FINE_FRAMES, pooled
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.spectrogram import SEMITONES

BASS_SEMITONES = 33  # up to F below middle C
FLUX_FRAMES = 2  # over which a rise is measured
LEVELS = 255  # of a byte, for a spectrogram's 1
CHROMA_EXPONENT = 3  # of a log level, so that the noise floor counts for little
_KEYS = np.arange(SEMITONES)
_FOLDING = np.eye(24, dtype=np.float32)[
    (LOWEST_PITCH + _KEYS) % 12 + np.where(_KEYS < BASS_SEMITONES, 0, 12)
]


class Pulse(NamedTuple):
    """The first four have a row for each frame."""

    beat: Floats  # probabilities
    downbeat: Floats
    hits: Floats  # (frames, drums)
    flux: Floats  # (frames, 3), as `spectral_flux` gives it
    tones: NDArray[np.uint8]  # (frames at FINE_RATE, SEMITONES), as `pooled_tones` gives them

    def beat_at(self, seconds: Floats) -> Floats:
        """The probability of a beat at each time."""
        return self.beat[np.rint(seconds * FRAME_RATE).astype(int).clip(0, len(self.beat) - 1)]


def spectral_flux(reduction: Floats) -> Floats:
    """Shape (frames, 3): the rise of the bass, of all above it, and of the spectral peaks there.

    The last hears a slurred note, which has no attack.
    """
    rise = np.zeros(reduction.shape, np.float32)
    rise[1:-1] = np.maximum(reduction[FLUX_FRAMES:] - reduction[:-FLUX_FRAMES], 0)
    bass, treble = rise[:, :BASS_SEMITONES], rise[:, BASS_SEMITONES:]
    return np.column_stack([bass[..., 0].mean(axis=1), treble.mean(axis=1)])


def pooled_tones(reduction: Floats) -> NDArray[np.uint8]:
    """The spectral peaks' log levels, at FINE_RATE."""
    return np.rint(LEVELS * pooled(reduction[..., 1], FINE_FRAMES).clip(0, 1)).astype(np.uint8)


def tone_chroma(tones: Floats) -> Floats:
    """Shape (rows, 2, 12): the bass and the treble, from rows of `pooled_tones`."""
    strong = (tones / np.float32(LEVELS)) ** CHROMA_EXPONENT
    return (strong @ _FOLDING).reshape(len(tones), 2, 12)
