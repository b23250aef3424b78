"""Chord recognition: a classifier that is the same in every key, and a hidden Markov model."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core.beats import Beats, Music
from songsearch._transcribe.core.chords import QUALITIES, Chord, ChordSpan
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.harmony.features import (
    ALL_NOTES,
    BLOCK_STEPS,
    LOWEST_NOTE,
    by_root,
    chord_steps,
    heard_views,
    note_views,
    step_features,
)
from songsearch._transcribe.models.perceptron import log_softmax, perceptron
from songsearch._transcribe.pitch.polyphonic import Polyphony

CLASSES = (*QUALITIES, None)  # what the classifiers give for each root; None is no chord
# A chord is followed as its triad, and takes a seventh only if most of its length has one.
FAMILIES = (("maj", "7", "maj7"), ("min", "min7"), ("dim", "hdim7"), ("aug",), ("sus2",), ("sus4",))
FAMILY_NATS = (0, 0, 0.5, 1, 1.5, 1)  # a step: a player is better served by the plain triad
NO_CHORD_NATS = 2.5  # a step: a band that is hard to hear still plays chords
SEVENTH_SHARE = 0.6  # of the family's probability
PLAIN_SEVENTH = 0.95  # as strong as this share of the triad's notes, it is named anyway
# For a change of chord.
DOWNBEAT_NATS = 0.7
MID_BAR_NATS = 1.5
BEAT_NATS = 3.0
OFF_BEAT_NATS = 3.5
PROBABILITY_FLOOR = 1e-3
INVERSION_RATIO = 2.5  # by which the third or fifth must outweigh the root in the bass
MIN_OVERLAP = 0.1  # the share of notes that sound together, under which music is a lone melody
OVERLAP_SECONDS = 0.1
REPEAT_STEPS = 8  # each way, over which two places must be alike
REPEATS = 4  # the most that lend their evidence to a step
MIN_REPEAT_SIMILARITY = 0.6
REPEAT_WEIGHT = 0.7  # of an exact one, beside the step's own evidence


def written_chords(music: Music) -> list[ChordSpan]:
    """The chords of some notes, end to end from second 0. A lone melody has none."""
    duration = float(music.notes["offset"].max(initial=0))
    if _is_lone_melody(music.notes[~music.notes["is_drum"]]):
        return [ChordSpan(0.0, duration, None)]
    edges, places = chord_steps(music.beats, duration)
    views = note_views(music.notes, edges)
    return decode(class_probabilities("written_chords", views, places), views, edges, places)


def heard_chords(heard: Polyphony, tones: NDArray[np.uint8], beats: Beats) -> list[ChordSpan]:
    """The chords of a recording, end to end from second 0. `tones` are a `Pulse`'s."""
    if not len(heard.notes):
        return [ChordSpan(0.0, heard.duration, None)]
    edges, places = chord_steps(beats, heard.duration)
    views = heard_views(heard, tones, edges)
    probabilities = _pooled_over_repeats(class_probabilities("heard_chords", views, places))
    return decode(probabilities, views, edges, places)


def _is_lone_melody(notes: Notes) -> bool:
    if len(np.unique(notes["pitch"].round() % 12)) < 2:
        return True
    sounding_until = np.maximum.accumulate(notes["offset"])[:-1]
    overlaps = np.minimum(sounding_until, notes["offset"][1:]) - notes["onset"][1:]
    is_doubling = np.diff(notes["pitch"].round()) % 12 == 0
    return bool(np.mean((overlaps > OVERLAP_SECONDS) & ~is_doubling) < MIN_OVERLAP)


def class_probabilities(classifier: str, views: Floats, places: Floats) -> Floats:
    """Shape (steps, 12, CLASSES)."""
    turning, fixed = step_features(views, places)
    blocks = (slice(start, start + BLOCK_STEPS) for start in range(0, len(fixed), BLOCK_STEPS))
    logits = [perceptron(classifier).logits(by_root(turning[at], fixed[at])) for at in blocks]
    return np.exp(log_softmax(np.concatenate(logits)))


def _pooled_over_repeats(probabilities: Floats) -> Floats:
    """Recurrence smoothing: a passage that comes again has the same chords, better heard."""
    rows = np.sqrt(probabilities.reshape(len(probabilities), -1))
    pooled = rows.copy()
    for start in range(0, len(rows), BLOCK_STEPS):
        block = rows[start : start + BLOCK_STEPS]
        steps, padded = np.arange(len(block)), np.pad(block @ block.T, REPEAT_STEPS)
        stripes = sum(
            padded[i:, i:][: len(block), : len(block)] for i in range(2 * REPEAT_STEPS + 1)
        )
        stripes = np.where(np.abs(steps[:, None] - steps) < REPEAT_STEPS, 0, stripes)
        repeats = np.argsort(stripes, axis=1)[:, -REPEATS:]
        similarity = np.take_along_axis(stripes, repeats, 1) / (2 * REPEAT_STEPS + 1)
        surplus = np.maximum(similarity - MIN_REPEAT_SIMILARITY, 0) / (1 - MIN_REPEAT_SIMILARITY)
        pooled[start + steps] += REPEAT_WEIGHT * np.einsum("sr,src->sc", surplus, block[repeats])
    pooled **= 2
    return (pooled / pooled.sum(axis=1, keepdims=True)).reshape(probabilities.shape)


def decode(probabilities: Floats, views: Floats, edges: Floats, places: Floats) -> list[ChordSpan]:
    """Viterbi decoding over triads, whose changes are cheapest on strong beats."""
    members = np.array([[quality in family for family in FAMILIES] for quality in CLASSES], "f")
    triads = -np.log(probabilities @ members + PROBABILITY_FLOOR) + FAMILY_NATS
    silence = -np.log(probabilities[:, :, -1].sum(axis=1) + PROBABILITY_FLOOR) + NO_CHORD_NATS
    costs = np.column_stack([triads.reshape(len(triads), -1), silence])
    change_nats = np.select(
        [places == 0, places == 0.5, np.isfinite(places)],
        [DOWNBEAT_NATS, MID_BAR_NATS, BEAT_NATS],
        OFF_BEAT_NATS,
    )
    is_change = 1 - np.eye(costs.shape[1])
    moves = {nats: nats * is_change for nats in np.unique(change_nats)}
    _, path = cheapest_path(costs, lambda step: moves[change_nats[step + 1]])
    spans = []
    for first, last in pairwise([*np.flatnonzero(np.diff(path, prepend=-1)), len(path)]):
        root, family = divmod(int(path[first]), len(FAMILIES))
        chord = None
        if root < 12:
            by_class = probabilities[first:last, root].sum(axis=0)
            chord = _chord(root, FAMILIES[family], by_class, views[first:last])
        spans.append(ChordSpan(float(edges[first]), float(edges[last]), chord))
    return spans


def _chord(root: int, family: tuple[str, ...], by_class: Floats, views: Floats) -> Chord:
    """With its seventh and its inversion. `views` are those of its steps."""
    shares = by_class[[CLASSES.index(quality) for quality in family]]
    quality = family[int(shares.argmax()) if shares.max() > SEVENTH_SHARE * shares.sum() else 0]
    triad, bass = np.array(QUALITIES[quality][:3]), views[:, LOWEST_NOTE]
    sounding = np.roll(views[:, ALL_NOTES].sum(axis=0), -root)
    for seventh in family[1:]:
        if sounding[QUALITIES[seventh][3]] > PLAIN_SEVENTH * np.median(sounding[triad]):
            quality = seventh
    weights = (bass.mean(axis=0) + bass[0] / 2)[(root + triad) % 12]
    weights[0] = INVERSION_RATIO * weights[0] + 0.1
    return Chord(root, quality, int(triad[weights.argmax()]))
