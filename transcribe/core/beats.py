"""Beats as a record array, and the music that a file or a transcription amounts to."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from songsearch._transcribe.core.notes import Floats, Notes

Beats = NDArray[np.void]
BEAT = np.dtype([("time", "<f8"), ("position", "u1")])  # position in the bar: 1 is the downbeat
MAX_BEATS = 200_000


def make_beats(time: ArrayLike = (), position: ArrayLike = ()) -> Beats:
    beats = np.zeros(np.size(time), BEAT)
    beats["time"], beats["position"] = time, position
    return beats


@dataclass(frozen=True)
class Music:
    notes: Notes
    beats: Beats = field(default_factory=make_beats)
    tags: dict[str, str] = field(default_factory=dict)


def counted_beats(metres: dict[float, tuple[int, int]], end: float) -> tuple[Floats, Floats]:
    """Each beat's place in quarter notes and in its bar, from time signatures by their place."""
    places: list[np.ndarray] = [np.zeros(0)]
    positions: list[np.ndarray] = [np.zeros(0)]
    for (start, (count, unit)), stop in zip(metres.items(), [*list(metres)[1:], end], strict=True):
        group = 3 if unit >= 8 and count % 3 == 0 else 1  # 6/8 has two beats
        step = 4 / unit * group
        beats = np.arange(min(np.ceil((stop - start) / step), MAX_BEATS // len(metres)))
        places.append(start + beats * step)
        # Sequencers write 1/4 for music that was played without bar lines.
        positions.append(beats % (count // group if count > 1 else 4) + 1)
    return np.concatenate(places), np.concatenate(positions)
