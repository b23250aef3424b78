"""Beats as a record array, and the music that a file or a transcription amounts to."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.written import Written

Beats = NDArray[np.void]
BEAT = np.dtype([("time", "<f8"), ("position", "u1")])  # position in the bar: 1 is the downbeat
MAX_BEATS = 200_000
UNBARRED_BAR_BEATS = 4  # sequencers write 1/4 for music that was played without bar lines


def make_beats(time: ArrayLike = (), position: ArrayLike = ()) -> Beats:
    """Build beats from seconds and positions; a scalar position stands for all."""
    beats = np.zeros(np.size(time), BEAT)
    beats["time"], beats["position"] = time, position
    return beats


@dataclass(frozen=True)
class Music:
    """Notes and beats in seconds, tags such as "title", and what a score says besides."""

    notes: Notes
    beats: Beats = field(default_factory=make_beats)
    tags: dict[str, str] = field(default_factory=dict)
    written: Written = field(default_factory=Written)


def beat_unit(numerator: int, denominator: int) -> tuple[float, int]:
    """A metre's beat in quarter notes, and how many of them are counted to a bar."""
    group = 3 if denominator >= 8 and numerator % 3 == 0 else 1  # 6/8 has two beats
    return 4 / denominator * group, numerator // group if numerator > 1 else UNBARRED_BAR_BEATS


def counted_beats(metres: dict[float, tuple[int, int]], end: float) -> tuple[Floats, Floats]:
    """Each beat's place in quarter notes, and its position in its bar from 1.

    `metres` maps places to (numerator, denominator), in order. Beats stop at the place `end`.
    """
    places: list[np.ndarray] = [np.zeros(0)]
    positions: list[np.ndarray] = [np.zeros(0)]
    for (start, metre), stop in zip(metres.items(), [*list(metres)[1:], end], strict=True):
        step, count = beat_unit(*metre)
        beats = np.arange(min(np.ceil((stop - start) / step), MAX_BEATS // len(metres)))
        places.append(start + beats * step)
        positions.append(beats % count + 1)
    return np.concatenate(places), np.concatenate(positions)
