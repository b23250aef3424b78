"""Give each note an instrument family, steadily through the piece."""

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints

NEIGHBOURS = 12  # notes each way that have a say in a note's family
NEAR_SECONDS = 2.0
NEAR_SEMITONES = 3.0
LEAST_FAMILY_COST = 2  # nats in all
FAMILY_COST = 0.05  # nats a note that one more family must explain
MOST_FAMILY_COST = 60.0  # nats in all, so that a short solo in a long piece can pay
# Roughly how common each family is in training. Half of that prior is undone, or the common
# families take nearly every note.
TRAINING_SHARES = np.array([42, 1.5, 2.5, 9, 5, 12, 4, 4, 3.5, 2.5, 2.5, 3.5], np.float32) / 100
PRIOR_UNDONE = 0.5


def assign_families(logits: Floats, onset: Floats, key: Ints) -> Ints:
    """Choose the fewest families that explain the notes, then the best of those for each note.

    `logits` has shape (notes, families), in order of onset. The voice is not among them.
    """
    if not len(logits):
        return np.zeros(0, int)
    logits = logits - PRIOR_UNDONE * np.log(TRAINING_SHARES)
    evidence, weight = logits.copy(), np.ones(len(logits), np.float32)
    for gap in range(1, NEIGHBOURS + 1):
        seconds, semitones = onset[gap:] - onset[:-gap], np.abs(key[gap:] - key[:-gap])
        near = np.exp(-seconds / NEAR_SECONDS - semitones / NEAR_SEMITONES)
        evidence[gap:] += near[:, None] * logits[:-gap]
        evidence[:-gap] += near[:, None] * logits[gap:]
        weight[gap:] += near
        weight[:-gap] += near
    evidence /= weight[:, None]

    chosen = [int(evidence.sum(axis=0).argmax())]
    while True:
        best = evidence[:, chosen].max(axis=1, keepdims=True)
        gain = np.maximum(evidence - best, 0).sum(axis=0)
        if gain.max() < min(LEAST_FAMILY_COST + FAMILY_COST * len(evidence), MOST_FAMILY_COST):
            return np.array(chosen)[evidence[:, chosen].argmax(axis=1)]
        chosen.append(int(gain.argmax()))
