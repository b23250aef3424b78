"""Tracks as the matchers see them, and the segments of the index that they are searched in."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.landmarks import Landmarks, no_landmarks
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.salience import no_salience

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class TrackFeatures:
    notes: Notes
    lines: list[Floats]  # see melody/lines.py
    is_recording: bool
    landmarks: Landmarks = field(default_factory=no_landmarks)
    chroma: Floats = field(default_factory=no_chroma)
    salience: Floats = field(default_factory=no_salience)  # at SALIENCE_RATE


@dataclass(frozen=True)
class IndexSegment:
    """A batch of tracks with the arrays that one matcher built for them."""

    arrays: Arrays
    ids: NDArray[np.str_]
    mask: NDArray[np.bool_]  # False for tracks that are gone or filtered out

    def recordings(self) -> "IndexSegment":
        return replace(self, mask=self.mask & self.arrays["recordings"])


def starts_of(sizes: list[int]) -> NDArray[np.int64]:
    """Where each of several stretches starts when laid end to end, and where the last ends."""
    return np.cumsum([0, *sizes], dtype=np.int64)
