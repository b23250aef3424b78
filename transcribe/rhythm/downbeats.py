"""Which beats open bars: a classifier on each beat's surroundings, and Viterbi over bars."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.chroma import FINE_RATE
from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.core.spans import span_means
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.models.perceptron import perceptron
from songsearch._transcribe.rhythm.pulse import Pulse, tone_chroma

METRE_CHANGE_NATS = 12  # for a bar in another metre than the last
ODD_BAR_NATS = 13  # for a bar that is cut short
OTHER_METRE_NATS = 0.3  # a beat, in a bar of another length than is expected there
REACH_FRAMES = 2  # each way, over which a beat's activations are read
CHANGE_BEATS = (1, 2, 4)  # before and after a beat, which are compared to hear a new harmony
NEIGHBOURS = (-1, 0, 1, 2)  # the beats whose cues a beat's classifier sees
CONTEXT_BEATS = 8  # each way, whose mean a cue is measured against
PROBABILITY_FLOOR = 0.02


def beat_cues(pulse: Pulse, times: Floats) -> Floats:
    """Shape (beats, cues). The first two are the log probabilities of a downbeat and a beat."""
    around = np.rint(times * FRAME_RATE).astype(int)[:, None]
    around = (around + np.arange(-REACH_FRAMES, REACH_FRAMES + 1)).clip(0, len(pulse.beat) - 1)
    probabilities = np.column_stack([pulse.downbeat[around].max(1), pulse.beat[around].max(1)])
    flux = pulse.flux[around].max(axis=1)
    edges = np.append(times, 2 * times[-1] - times[-2]) * FINE_RATE
    chroma = tone_chroma(span_means(pulse.tones, edges))
    return np.column_stack(
        [
            np.log(probabilities + PROBABILITY_FLOOR),
            pulse.hits[around].max(axis=1),
            flux / (flux.mean(axis=0) + 1e-3),
            *(_harmonic_change(chroma, beats) for beats in CHANGE_BEATS),
        ]
    )


def _sums_before(rows: Floats, reach: int) -> Floats:
    """Row `i + reach` is the sum of those before `i`, with the first and last repeated."""
    padded = rows[np.arange(-reach - 1, len(rows) + reach).clip(0, len(rows) - 1)]
    return np.cumsum(padded, axis=0)


def _harmonic_change(chroma: Floats, beats: int) -> Floats:
    """Shape (beats, registers): the cosine distance from what precedes a beat to what follows."""
    sums = _sums_before(chroma, beats)
    spans = sums[beats:] - sums[:-beats]
    spans /= np.linalg.norm(spans, axis=2, keepdims=True) + 1e-6
    distance = 1 - (spans[: len(chroma)] * spans[beats:][: len(chroma)]).sum(axis=2)
    return np.sqrt(np.abs(distance))


def downbeat_features(cues: Floats) -> Floats:
    """Shape (beats, features): a beat's cues, and how its neighbours' stand out."""
    sums, width = _sums_before(cues, CONTEXT_BEATS), 2 * CONTEXT_BEATS
    relative = cues - (sums[width:] - sums[:-width])[:-1] / width
    beats = np.arange(len(cues))
    return np.hstack([cues, *(relative[(beats + step).clip(0, beats[-1])] for step in NEIGHBOURS)])


def downbeat_log_odds(cues: Floats) -> Floats:
    """For each beat."""
    other, first = perceptron("downbeats").logits(downbeat_features(cues)).T
    return first - other


class Bars(NamedTuple):
    positions: Ints  # each beat's place in its bar, from 1
    nats: float  # lower is likelier


def find_bars(log_odds: Floats, counts: Ints | int) -> Bars:
    """From each beat's log odds of being the first.

    `counts` are the beats that a bar is expected to have, at each beat or throughout.
    """
    counts = np.broadcast_to(counts, len(log_odds))
    states = [(count, at) for count in np.unique(counts) for at in range(1, count + 1)]
    count, position = np.array(states).T
    same, opens = count[:, None] == count, (position == 1)[:, None]  # to, from
    odd_bar = np.where(position == count, 0, ODD_BAR_NATS)
    metre_change = np.where(same, 0, METRE_CHANGE_NATS)
    moves = np.where(opens, odd_bar + metre_change, np.inf)
    moves[same & (position[:, None] == position + 1)] = 0
    costs = np.where(position == 1, -log_odds[:, None], 0.0)
    costs += np.where(counts[:, None] == count, 0, OTHER_METRE_NATS)
    nats, path = cheapest_path(costs, moves)
    return Bars(position[path], nats)
