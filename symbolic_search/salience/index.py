"""The index of recordings' saliences. A segment's tracks lie end to end, in these arrays:

- "pitches" and "weights": the candidates, as bytes, and "starts": each track's first frame.
- "tunings": the semitones by which each track's pitches were moved onto the keys.
- "costs": what the scan reads, shape (12, frames // SCAN_STEP).
- "blocks": the scan's frames at which each few seconds start, and "block_tracks": whose.
"""

from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.salience.gains import GainModel, gains_of
from songsearch._symbolic_search.segments import Arrays, IndexSegment, starts_of
from songsearch._transcribe.core.notes import Floats, Ints, tuning_of
from songsearch._transcribe.core.salience import (
    CANDIDATES,
    LOWEST_LEAD_PITCH,
    PITCH,
    PLAYED,
    SALIENCE_RATE,
    SUNG,
    lead_weights,
)

SCAN_STEP = 5  # frames of a salience to one of the scan
SCAN_RATE = SALIENCE_RATE / SCAN_STEP
STEPS_PER_NAT = 16  # of the scan's costs
WALL_FRAMES = 4  # of the scan, after each track, which no path is worth crossing
WALL_COST = 127
BLOCK_FRAMES = round(8 * SCAN_RATE)  # each proposes one place at most
PITCH_STEPS = 4  # a semitone
LOWEST_PITCH = LOWEST_LEAD_PITCH - 1
WEIGHT_STEPS = 255
GAIN_FRAMES = round(60 * SALIENCE_RATE)  # within which a class counts as common
# People hum what is sung. What is played counts for these shares of its probability: where nobody
# sings, and where at least SONG_SHARE of the lead is sung.
PLAYED_IN_INSTRUMENTAL = 0.8
PLAYED_IN_SONG = 0.2
SONG_SHARE = 0.25


@dataclass(frozen=True)
class SalienceExcerpt:
    """Some seconds of an indexed salience, in tune."""

    start: float  # seconds
    pitches: Floats
    weights: Floats


def index_saliences(saliences: list[Floats]) -> Arrays:
    tunings = [tuning_of(each[..., PITCH], lead_weights(each)) for each in saliences]
    pitches = [each[..., PITCH] - tuning for each, tuning in zip(saliences, tunings, strict=True)]
    weights = list(map(_hummed_weights, saliences))
    costs = list(map(scan_costs, pitches, weights))
    scan_starts = starts_of([each.shape[1] for each in costs])
    blocks = [
        np.arange(start, stop, BLOCK_FRAMES)
        for start, stop in zip(scan_starts[:-1], scan_starts[1:], strict=True)
    ]
    return {
        "indexed": np.array([len(each) > 0 for each in saliences]),
        "starts": starts_of(list(map(len, saliences))),
        "tunings": np.array(tunings, np.float32),
        "pitches": _bytes([PITCH_STEPS * (each - LOWEST_PITCH) for each in pitches]),
        "weights": _bytes([WEIGHT_STEPS * each for each in weights]),
        "costs": np.concatenate(costs, axis=1),
        "scan_starts": scan_starts,
        "blocks": np.concatenate([*blocks, scan_starts[-1:]]),
        "block_tracks": np.repeat(np.arange(len(costs)), list(map(len, blocks))),
    }


def scan_costs(pitches: Floats, weights: Floats) -> Ints:
    """Shape (12, frames at SCAN_RATE), with a wall after any that there are."""
    if not len(pitches):
        return np.zeros((12, 0), np.int8)
    model = GainModel(**FITTED["scan_gains"])
    parts = [slice(at, at + GAIN_FRAMES) for at in range(0, len(pitches), GAIN_FRAMES)]
    gains = [gains_of(pitches[at], weights[at], SCAN_STEP, 12, model).by_frame for at in parts]
    costs = np.rint(-STEPS_PER_NAT * np.concatenate(gains, axis=1)).astype(np.int8)
    return np.pad(costs, ((0, 0), (0, WALL_FRAMES)), constant_values=WALL_COST)


def excerpt(segment: IndexSegment, track: int, start: float, end: float) -> SalienceExcerpt:
    """Between two seconds, as far as the track goes."""
    origin, stop = segment.arrays["starts"][track : track + 2].tolist()
    first = max(round(start * SALIENCE_RATE), 0)
    frames = slice(origin + first, min(origin + round(end * SALIENCE_RATE), stop))
    return SalienceExcerpt(
        first / SALIENCE_RATE,
        segment.arrays["pitches"][frames] / np.float32(PITCH_STEPS) + LOWEST_PITCH,
        segment.arrays["weights"][frames] / np.float32(WEIGHT_STEPS),
    )


def _hummed_weights(salience: Floats) -> Floats:
    sung_share = salience[..., SUNG].sum() / (lead_weights(salience).sum() + 1)
    played = np.interp(sung_share, (0, SONG_SHARE), (PLAYED_IN_INSTRUMENTAL, PLAYED_IN_SONG))
    return salience[..., SUNG] + np.float32(played) * salience[..., PLAYED]


def _bytes(parts: list[Floats]) -> Ints:
    joined = np.concatenate([np.zeros((0, CANDIDATES), np.float32), *parts])
    return np.rint(joined).clip(0, 255).astype(np.uint8)
