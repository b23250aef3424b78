"""Chroma from the pitched network's activations, which say more than its notes do."""

import numpy as np

from songsearch._transcribe.core.axes import KEYS, LOWEST_PITCH
from songsearch._transcribe.core.chroma import BASS_KEYS
from songsearch._transcribe.core.notes import Floats

CLASSES = np.eye(12, dtype=np.float32)[(LOWEST_PITCH + np.arange(KEYS)) % 12]


def chroma_views(sounding: Floats, lead: Floats, attacks: Floats) -> Floats:
    """Shape (frames, VIEWS, 12), from three piano rolls of shape (frames, KEYS)."""
    bass = sounding[:, :BASS_KEYS] @ CLASSES[:BASS_KEYS]
    return np.stack([sounding @ CLASSES, lead @ CLASSES, bass, attacks @ CLASSES], axis=1)
