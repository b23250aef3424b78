"""What is known of the lead in each frame of a scene: an array of shape (frames, 4)."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.notes import Floats, Notes

PITCH = 0  # MIDI, or 0 where there is none or it is not known
SUNG, PLAYED, SILENT = 1, 2, 3  # 1 for each thing that the lead may be
COLUMNS = 4
BREATH_FRAMES = 25  # so near the soloist's notes, no other part takes the lead


def solo_labels(pitch: Floats, kind: int) -> Floats:
    """For a line that is SUNG or PLAYED, over a backing that may have a tune of its own.

    `pitch` is 0 in a rest, and NaN where it is not known.
    """
    labels = np.zeros((len(pitch), COLUMNS), np.float32)
    voiced = pitch > 0
    labels[voiced, PITCH] = pitch[voiced]
    labels[~voiced, SILENT] = 1
    labels[~maximum_filter1d(voiced, 2 * BREATH_FRAMES + 1), PLAYED] = 1
    labels[voiced | np.isnan(pitch), kind] = 1
    return labels


def unsung_labels(frames: int) -> Floats:
    """Nobody sings, and nobody can say whether there is a tune."""
    return solo_labels(np.zeros(frames), PLAYED)


def note_labels(lead: Notes, tuning: float, frames: int) -> Floats:
    """For a played lead that is known whole: the rest of the scene has none."""
    labels = np.zeros((frames, COLUMNS), np.float32)
    for note in lead:
        span = slice(round(note["onset"] * FRAME_RATE), round(note["offset"] * FRAME_RATE))
        labels[span, PITCH] = note["pitch"] + tuning
    labels[:, PLAYED] = labels[:, PITCH] > 0
    labels[:, SILENT] = labels[:, PITCH] == 0
    return labels
