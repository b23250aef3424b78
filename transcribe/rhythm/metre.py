"""Beats as they would be written: their metrical level, metre and swing.

Beats are tracked at every level. In each passage a classifier weighs every level in every metre,
and Viterbi decoding over the passages changes either only where the music insists.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.beats import DOTTED_QUARTER, HALF, QUARTER, Beats, make_beats
from songsearch._transcribe.core.notes import Bools, Floats
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.models.perceptron import log_softmax, perceptron
from songsearch._transcribe.rhythm.beat_tracking import candidate_beats
from songsearch._transcribe.rhythm.downbeats import beat_cues, downbeat_log_odds, find_bars
from songsearch._transcribe.rhythm.metre_features import MIN_BEATS, Passage
from songsearch._transcribe.rhythm.pulse import Pulse


class Feel(NamedTuple):
    """A metre, and how it is played."""

    beats: int  # in a bar
    quarters: float  # in a beat
    swing: bool = False


FEELS = (
    Feel(4, QUARTER),
    Feel(3, QUARTER),
    Feel(2, QUARTER),
    Feel(2, HALF),
    Feel(4, QUARTER, swing=True),
    Feel(3, QUARTER, swing=True),
    Feel(2, DOTTED_QUARTER),
    Feel(3, DOTTED_QUARTER),
    Feel(4, DOTTED_QUARTER),
)
PASSAGE_SECONDS = 24
OUTLIER_NATS = 4  # beyond which a passage's evidence against a reading is discounted
OUTLIER_DISCOUNT = 0.7
FEEL_CHANGE_NATS = 9
TEMPO_CHANGE_NATS = 7
LEVEL_CHANGE_NATS = 30  # to half or double time, which the music seldom means
SAME_BEAT_SECONDS = 0.07
SAME_BEATS_SHARE = 0.85
LEVEL_TOLERANCE = 0.16  # octaves of tempo
AUDIBLE_BEAT = 0.1  # the probability under which the first and last beats are dropped
MIN_SEAM_GAP = 0.6  # of the next beat's length


class Levels(NamedTuple):
    """Every candidate's beats, and their features in each passage."""

    times: list[Floats]  # seconds
    edges: Floats  # of the passages, in seconds
    features: Floats  # (passages, candidates, features)
    is_possible: Bools  # (passages, candidates): it has enough beats there


def metrical_levels(pulse: Pulse) -> Levels | None:
    """None if the sound is too short for any beat."""
    candidates = candidate_beats(pulse.beat, pulse.downbeat)
    seconds = len(pulse.beat) / FRAME_RATE
    edges = np.linspace(0, seconds, max(round(seconds / PASSAGE_SECONDS), 1) + 1)
    passages = (Passage(pulse, start, end) for start, end in pairwise(edges))
    rows = [[passage.features(times) for times in candidates] for passage in passages]
    is_possible = np.array([[row is not None for row in passage] for passage in rows])
    if not is_possible.any():
        return None
    vectors = np.array([row for passage in rows for row in passage if row is not None])
    features = np.zeros((*is_possible.shape, vectors.shape[1]), np.float32)
    features[is_possible] = vectors
    return Levels(candidates, edges, features, is_possible)


def find_beats(pulse: Pulse) -> Beats:
    """The beats of a recording, with their bars."""
    if np.sum(pulse.beat > AUDIBLE_BEAT) < MIN_BEATS or not (levels := metrical_levels(pulse)):
        return make_beats()
    return chosen_beats(pulse, levels)


def chosen_beats(pulse: Pulse, levels: Levels) -> Beats:
    """The likeliest reading of each passage, joined up and barred."""
    logits = perceptron("metre").logits(levels.features)
    likelihood = np.exp(log_softmax(np.where(levels.is_possible[..., None], logits, -np.inf)))
    # Candidates with the same beats share their probability.
    for passage, span in zip(likelihood, pairwise(levels.edges), strict=True):
        passage[:] = _are_same(levels.times, *span) @ passage
    costs = -np.log(likelihood + 1e-20)
    costs -= OUTLIER_DISCOUNT * np.maximum(costs - OUTLIER_NATS, 0)
    _, path = cheapest_path(costs.reshape(len(costs), -1), lambda i: _change_costs(levels, i))
    candidates, feels = np.divmod(path, len(FEELS))
    times = _joined(pulse, [levels.times[i] for i in candidates], levels.edges)
    audible = np.flatnonzero(pulse.beat_at(times) > AUDIBLE_BEAT)
    if len(audible) < MIN_BEATS:
        return make_beats()
    times = times[audible[0] : audible[-1] + 1]
    feel = np.array(FEELS)[feels[np.searchsorted(levels.edges[1:-1], times)]]
    positions, _ = find_bars(downbeat_log_odds(beat_cues(pulse, times)), feel[:, 0].astype(int))
    bar_starts = np.maximum(np.arange(len(times)) - positions + 1, 0)
    _, quarters, swing = feel[bar_starts].T
    return make_beats(times, positions, quarters=quarters, swing=swing)


def _within(candidates: list[Floats], start: float, end: float) -> list[Floats]:
    return [times[slice(*np.searchsorted(times, (start, end)))] for times in candidates]


def _are_same(candidates: list[Floats], start: float, end: float) -> Bools:
    """Shape (candidates, candidates): whether two have nearly all their beats in common."""
    within = _within(candidates, start, end)
    owner = np.repeat(np.arange(len(within)), [len(times) for times in within])
    every = np.concatenate(within)
    has_beat = np.array(
        [
            np.searchsorted(times, every + SAME_BEAT_SECONDS)
            > np.searchsorted(times, every - SAME_BEAT_SECONDS)
            for times in within
        ]
    )
    owned = owner[:, None] == np.arange(len(within))
    shares = has_beat.astype(float) @ owned / np.maximum(owned.sum(axis=0), 1)
    return np.minimum(shares, shares.T) > SAME_BEATS_SHARE


def _change_costs(levels: Levels, passage: int) -> Floats:
    """Shape (to, from) over candidates and feels, at the end of a passage."""
    edge = levels.edges[passage + 1]
    span = edge - PASSAGE_SECONDS / 2, edge + PASSAGE_SECONDS / 2
    octaves = np.log2([len(times) + 1 for times in _within(levels.times, *span)])
    is_other_level = np.abs(np.abs(octaves[:, None] - octaves) - 1) < LEVEL_TOLERANCE
    tempo = np.where(is_other_level, LEVEL_CHANGE_NATS, TEMPO_CHANGE_NATS)
    tempo[_are_same(levels.times, *span)] = 0
    feel = FEEL_CHANGE_NATS * (1 - np.eye(len(FEELS)))
    both = np.maximum(tempo[:, None, :, None], feel[None, :, None, :])
    return both.reshape(len(tempo) * len(FEELS), -1)


def _joined(pulse: Pulse, chosen: list[Floats], edges: Floats) -> Floats:
    """One candidate's beats give way to the next's where that leaves the likeliest beats."""
    parts, times = [], chosen[0]
    for edge, (before, after) in zip(edges[1:-1], pairwise(chosen), strict=True):
        if after is before:
            continue
        old, new = _within([times, after], edge - PASSAGE_SECONDS / 2, edge + PASSAGE_SECONDS / 2)
        if len(new) < 2:
            continue
        old_gain, new_gain = (pulse.beat_at(each) - AUDIBLE_BEAT for each in (old, new))
        kept = np.searchsorted(old, new - MIN_SEAM_GAP * np.median(np.diff(new)))
        gains = np.append(0, old_gain.cumsum())[kept] + new_gain[::-1].cumsum()[::-1]
        seam = new[gains.argmax()]
        parts.append(times[times < seam - MIN_SEAM_GAP * np.median(np.diff(new))])
        times = after[after >= seam]
    return np.concatenate([*parts, times])
