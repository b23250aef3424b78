"""Beats as a record array, and the music that a file or a transcription amounts to."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike, NDArray

from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.written import Metre, Written

Beats = NDArray[np.void]
BEAT = np.dtype(
    [
        ("time", "<f8"),  # seconds
        ("position", "u1"),  # in the bar: 1 is the downbeat, so an upbeat starts on a later one
        ("quarters", "<f4"),  # its written length: 1.5 in 6/8, and 2 in 2/2
        ("swing", "?"),  # whether its two written halves are played long and short
    ]
)
QUARTER = 1.0
DOTTED_QUARTER = 1.5
HALF = 2.0
MAX_BEATS = 200_000
UNBARRED_BAR_BEATS = 4  # sequencers write 1/4 for music that was played without bar lines
COMMON_TIME = Metre(4, 4)
TEMPO_SPREAD = 0.15  # of the median gap between beats, within which gaps are averaged


def make_beats(
    time: ArrayLike = (),
    position: ArrayLike = (),
    *,
    quarters: ArrayLike = QUARTER,
    swing: ArrayLike = False,
) -> Beats:
    """Build beats from columns; a scalar stands for the whole column."""
    beats = np.zeros(np.size(time), BEAT)
    beats["time"], beats["position"] = time, position
    beats["quarters"], beats["swing"] = quarters, swing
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


def bar_metre(count: int, quarters: float) -> Metre:
    """The time signature of a bar of `count` beats, each so long: the inverse of `beat_unit`."""
    if is_dotted(quarters):
        return Metre(3 * count, round(12 / quarters))
    return Metre(count, round(4 / quarters))


def is_dotted(quarters: float) -> bool:
    """Whether a beat of this written length divides in three."""
    return not np.log2(quarters).is_integer()


def main_metre(music: Music) -> Metre:
    """A score's opening time signature, or that of most bars of a recording. 4/4 without beats."""
    if music.written.metres:
        return next(iter(music.written.metres.values()))
    beats = music.beats
    if not len(beats):
        return COMMON_TIME
    last_beats = beats[:-1][beats["position"][1:] == 1]
    if not len(last_beats):
        last_beats = beats[-1:]
    bars = Counter(last_beats[["position", "quarters"]].tolist())
    return bar_metre(*bars.most_common(1)[0][0])


def main_tempo(beats: Beats) -> float | None:
    """Beats a minute, or None without a beat.

    Beats lie on a grid of frames, so the median of their gaps alone is coarse.
    """
    gaps = np.diff(beats["time"])
    if not len(gaps):
        return None
    median = np.quantile(gaps, 0.5, method="lower")
    usual = gaps[np.abs(gaps - median) <= TEMPO_SPREAD * median]
    return round(float(60 / usual.mean()), 1) if usual.any() else None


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
