"""Cut an autosimilarity into sections by dynamic programming over blocks on its diagonal.

This is convolutive block matching (Marmoret and others) with its regularity prior, and with two
more kinds of evidence: whether a block recurs elsewhere, and what changes at its first bar.
"""

import json
from pathlib import Path

import numba
import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints

FILE = Path(__file__).with_name("block_weights.json")  # training/fitting/sections.py writes it
LONGEST, BANDS = 24, 7  # bars in a section; diagonals of the block's kernel
USUAL_SECONDS = 16
ECHO = 0.3  # the similarity from which a stripe counts as a repeat
UNIFORM = 0.45  # the similarity across a boundary from which it divides nothing
LIKELY = 0.27  # the probability from which a boundary is worth drawing
WEIGHTS: dict[str, float] = json.loads(FILE.read_text(encoding="utf-8"))


def boundaries(similarity: Floats, edges: Floats, weights: dict[str, float] = WEIGHTS) -> Ints:
    """The bars at which sections start, and the number of bars."""
    features = block_features(similarity, edges)
    scores = np.zeros((len(similarity), LONGEST))
    for name, weight in weights.items():
        scores += weight * features[name]
    chances = block_chances(scores)[1].sum(axis=1)
    cuts, kept = _surest(chances - LIKELY), [0]
    for cut, end in zip(cuts[1:-1], cuts[2:], strict=True):
        if similarity[kept[-1] : cut, cut:end].mean() < UNIFORM:
            kept.append(cut)
    return np.array([*kept, cuts[-1]])


def block_features(similarity: Floats, edges: Floats) -> dict[str, Floats]:
    """For each first bar and each length less one; some hold for every length."""
    count = len(similarity)
    first, length = np.arange(count)[:, None], np.arange(1, LONGEST + 1)
    inner = (first > 0) & (first + length < count)  # the ends are rarely whole phrases
    seconds = np.log((edges[np.minimum(first + length, count)] - edges[first]) / USUAL_SECONDS)
    blocks, turns, ahead = _evidence(similarity)
    features = dict(zip(("block", "repeat", "repeats", "halves"), blocks, strict=True))
    starts = dict(
        zip(("novelty2", "novelty4", "begin2", "end2", "begin4", "end4"), turns, strict=True)
    )
    # What marks the start of a passage also marks the start of its repeats.
    kin = np.maximum(ahead, 0) ** 3
    kin /= kin.sum(axis=1, keepdims=True) + 0.05
    starts |= {f"echo_{name}": kin @ starts[name] for name in ("novelty4", "begin4")}
    features |= {name: values[:, None] for name, values in starts.items()}
    return features | {
        "bias": np.ones((1, 1)),
        "four": inner * (length == 4),
        "eight": inner * (length == 8),
        "fours": inner * (length % 4 == 0),
        "even": inner * (length % 2 == 0),
        "seconds": inner * seconds,
        "odd_seconds": inner * seconds**2,
        "odd_end_seconds": ~inner * seconds**2,
    }


@numba.njit(cache=True, nogil=True, fastmath=True)
def _evidence(similarity: Floats) -> tuple[Floats, Floats, Floats]:
    count = len(similarity)
    blocks, turns = np.zeros((4, count, LONGEST), np.float32), np.zeros((6, count), np.float32)
    ahead, zero = np.zeros((count, count), np.float32), np.float32(0)
    # With margins of silence, and without the diagonal, which says nothing.
    padded = np.zeros((count + 2 * LONGEST, count + 2 * LONGEST), np.float32)
    padded[LONGEST:-LONGEST, LONGEST:-LONGEST] = similarity
    np.fill_diagonal(padded, 0)
    for first in range(count):
        at, block = first + LONGEST, 0.0
        stripes, before = np.zeros(count, np.float32), np.zeros(count, np.float32)
        for size in range(1, min(LONGEST, count - first) + 1):
            row = padded[at + size - 1, LONGEST + size - 1 :]
            for j in range(count):
                stripes[j] += row[j]  # with the block that starts at bar j
            block += 2 * padded[at + size - 1, max(at, at + size - 1 - BANDS) : at + size].sum()
            best, surplus, least = zero, zero, np.float32(ECHO * size)
            for apart in (stripes[: max(first - size + 1, 0)], stripes[first + size :]):
                for j in range(len(apart)):
                    best = max(best, apart[j])
                    surplus += max(apart[j] - least, zero)
            blocks[0, first, size - 1], blocks[1, first, size - 1] = block / size, best**2 / size
            blocks[2, first, size - 1] = surplus / 4
            for k in range(size // 2 * (size >= 6)):
                blocks[3, first, size - 1] += padded[at + k, at + k + size // 2]
            if size > 4:
                continue
            row = padded[at - size, LONGEST - size :]
            for j in range(count):
                before[j] += row[j]
            if size % 2:
                continue
            left, right = slice(at - size, at), slice(at, at + size)
            within = padded[left, left].sum() + padded[right, right].sum() + 2 * size
            turns[size // 2 - 1, first] = (within - 2 * padded[left, right].sum()) / size**2
            change = (np.maximum(stripes, zero) - np.maximum(before, zero)) / np.float32(size)
            turns[size, first], turns[size + 1, first] = change.max(), -change.min()
            ahead[first] = stripes / np.float32(size)
    return blocks, turns, ahead


@numba.njit(cache=True, nogil=True)
def block_chances(scores: Floats) -> tuple[float, Floats]:
    """Over all ways to tile the bars: the log of their total weight, and each block's share."""
    count, longest = scores.shape
    before, after = np.full(count + 1, -np.inf), np.full(count + 1, -np.inf)
    before[0] = after[count] = 0
    for first in range(count):
        for k in range(min(longest, count - first)):
            end = first + k + 1
            before[end] = np.logaddexp(before[end], before[first] + scores[first, k])
    chances = np.zeros(scores.shape)
    for first in range(count - 1, -1, -1):
        for k in range(min(longest, count - first)):
            rest = scores[first, k] + after[first + k + 1]
            after[first] = np.logaddexp(after[first], rest)
            chances[first, k] = np.exp(before[first] + rest - before[count])
    return before[-1], chances


@numba.njit(cache=True, nogil=True)
def _surest(worth: Floats) -> Ints:
    """The boundaries that are worth most in all, with sections of two bars or more."""
    count = len(worth)
    totals, previous = np.zeros(count + 1), np.zeros(count + 1, np.int64)
    for end in range(2, count + 1):
        totals[end] = 0 if end <= LONGEST else -np.inf
        for first in range(max(end - LONGEST, 2), end - 1):
            if totals[first] + worth[first] > totals[end]:
                totals[end], previous[end] = totals[first] + worth[first], first
    found = [count]
    while found[-1]:
        found.append(previous[found[-1]])
    return np.array(found[::-1])
