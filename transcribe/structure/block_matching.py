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
MAX_SECTION_BARS = 24
KERNEL_BANDS = 7  # diagonals of the block's kernel
USUAL_SECTION_SECONDS = 16
REPEAT_SIMILARITY = 0.3  # from which a stripe counts as a repeat
REPEAT_SURPLUS_SCALE = 4
MIN_HALVED_BARS = 6  # from which a block's two halves are compared
MAX_NOVELTY_BARS = 4  # on either side of a boundary; half as many are tried too
REPEAT_SHARPNESS = 3  # the power of a stripe's similarity that weighs it as a repeat
REPEAT_WEIGHT_FLOOR = 0.05
UNIFORM_SIMILARITY = 0.45  # across a boundary, from which it divides nothing
MIN_BOUNDARY_PROBABILITY = 0.27
# The rows of `_evidence`'s first two arrays. The weights' file uses these names.
BLOCK_FEATURES = ("block", "repeat", "repeats", "halves")
BLOCK, BEST_REPEAT, ALL_REPEATS, HALVES = range(len(BLOCK_FEATURES))
START_FEATURES = ("novelty2", "novelty4", "begin2", "end2", "begin4", "end4")
WEIGHTS: dict[str, float] = json.loads(FILE.read_text(encoding="utf-8"))


def start_probabilities(features: dict[str, Floats], weights: dict[str, float]) -> Floats:
    """For each bar, the probability that a section starts there."""
    scores = np.zeros(features["block"].shape)
    for name, weight in weights.items():
        scores += weight * features[name]
    _, posteriors = block_posteriors(scores)
    return posteriors.sum(axis=1)


def boundaries(similarity: Floats, probabilities: Floats) -> Ints:
    """The bars at which sections start, and then the number of bars.

    `similarity` has shape (bars, bars), and `probabilities` are each bar's of starting a section.
    """
    cuts = _best_boundaries(probabilities - MIN_BOUNDARY_PROBABILITY)
    kept = [0]
    for cut, end in zip(cuts[1:-1], cuts[2:], strict=True):
        if similarity[kept[-1] : cut, cut:end].mean() < UNIFORM_SIMILARITY:
            kept.append(cut)
    return np.array([*kept, cuts[-1]])


def block_features(
    similarity: Floats, edges: Floats, at_starts: dict[str, Floats] | None = None
) -> dict[str, Floats]:
    """Each feature broadcasts to (bars, MAX_SECTION_BARS): by first bar and length less one.

    `edges` are the bars' in seconds. `at_starts` are further features, with a value for each bar.
    """
    count = len(similarity)
    first, length = np.arange(count)[:, None], np.arange(1, MAX_SECTION_BARS + 1)
    inner = (first > 0) & (first + length < count)  # the ends are rarely whole phrases
    seconds = edges[np.minimum(first + length, count)] - edges[first]
    log_length = np.log(seconds / USUAL_SECTION_SECONDS)
    blocks, turns, ahead = _evidence(similarity)
    features = dict(zip(BLOCK_FEATURES, blocks, strict=True))
    starts = dict(zip(START_FEATURES, turns, strict=True))
    # What marks the start of a passage also marks the start of its repeats.
    repeats = np.maximum(ahead, 0) ** REPEAT_SHARPNESS
    repeats /= repeats.sum(axis=1, keepdims=True) + REPEAT_WEIGHT_FLOOR
    starts |= {f"echo_{name}": repeats @ starts[name] for name in ("novelty4", "begin4")}
    starts |= {name: (own + repeats @ own) / 2 for name, own in (at_starts or {}).items()}
    features |= {name: values[:, None] for name, values in starts.items()}
    return features | {
        "bias": np.ones((1, 1)),
        "four": inner & (length == 4),
        "eight": inner & (length == 8),
        "fours": inner & (length % 4 == 0),
        "even": inner & (length % 2 == 0),
        "seconds": np.where(inner, log_length, 0),
        "odd_seconds": np.where(inner, log_length**2, 0),
        "odd_end_seconds": np.where(inner, 0, log_length**2),
    }


@numba.njit(cache=True, nogil=True, fastmath=True)
def _evidence(similarity: Floats) -> tuple[Floats, Floats, Floats]:
    """The blocks' features, their first bars' features, and the stripes that follow each bar.

    A stripe is the mean similarity along a diagonal, and novelty is Foote's checkerboard kernel.
    """
    count = len(similarity)
    blocks = np.zeros((len(BLOCK_FEATURES), count, MAX_SECTION_BARS), np.float32)
    turns = np.zeros((len(START_FEATURES), count), np.float32)
    ahead, zero = np.zeros((count, count), np.float32), np.float32(0)
    # With margins of silence, and without the diagonal, which says nothing.
    margin = MAX_SECTION_BARS
    padded = np.zeros((count + 2 * margin, count + 2 * margin), np.float32)
    padded[margin:-margin, margin:-margin] = similarity
    np.fill_diagonal(padded, 0)
    for first in range(count):
        at, block = first + margin, 0.0
        stripes, before = np.zeros(count, np.float32), np.zeros(count, np.float32)
        for size in range(1, min(MAX_SECTION_BARS, count - first) + 1):
            row = padded[at + size - 1, margin + size - 1 :]
            for j in range(count):
                stripes[j] += row[j]  # with the block that starts at bar j
            last = at + size - 1
            block += 2 * padded[last, max(at, last - KERNEL_BANDS) : last + 1].sum()
            best, surplus, least = zero, zero, np.float32(REPEAT_SIMILARITY * size)
            for apart in (stripes[: max(first - size + 1, 0)], stripes[first + size :]):
                for j in range(len(apart)):
                    best = max(best, apart[j])
                    surplus += max(apart[j] - least, zero)
            blocks[BLOCK, first, size - 1] = block / size
            blocks[BEST_REPEAT, first, size - 1] = best**2 / size
            blocks[ALL_REPEATS, first, size - 1] = surplus / REPEAT_SURPLUS_SCALE
            if size >= MIN_HALVED_BARS:
                for k in range(size // 2):
                    blocks[HALVES, first, size - 1] += padded[at + k, at + k + size // 2]
            if size > MAX_NOVELTY_BARS:
                continue
            row = padded[at - size, margin - size :]
            for j in range(count):
                before[j] += row[j]
            if size % 2:
                continue
            left, right = slice(at - size, at), slice(at, at + size)
            within = padded[left, left].sum() + padded[right, right].sum() + 2 * size
            novelty, begin, end = size // 2 - 1, size, size + 1  # rows, as in START_FEATURES
            turns[novelty, first] = (within - 2 * padded[left, right].sum()) / size**2
            change = (np.maximum(stripes, zero) - np.maximum(before, zero)) / np.float32(size)
            turns[begin, first] = change.max()
            turns[end, first] = -change.min()
            ahead[first] = stripes / np.float32(size)
    return blocks, turns, ahead


@numba.njit(cache=True, nogil=True)
def block_posteriors(scores: Floats) -> tuple[float, Floats]:
    """Forward-backward over all tilings of the bars, as in a semi-Markov CRF.

    `scores` are log weights, by first bar and length less one. Gives the log partition function,
    and each block's posterior probability in the shape of `scores`.
    """
    count, longest = scores.shape
    before, after = np.full(count + 1, -np.inf), np.full(count + 1, -np.inf)
    before[0] = after[count] = 0
    for first in range(count):
        for k in range(min(longest, count - first)):
            end = first + k + 1
            before[end] = np.logaddexp(before[end], before[first] + scores[first, k])
    posteriors = np.zeros(scores.shape)
    for first in range(count - 1, -1, -1):
        for k in range(min(longest, count - first)):
            rest = scores[first, k] + after[first + k + 1]
            after[first] = np.logaddexp(after[first], rest)
            posteriors[first, k] = np.exp(before[first] + rest - before[count])
    return before[-1], posteriors


@numba.njit(cache=True, nogil=True)
def _best_boundaries(worth: Floats) -> Ints:
    """The boundaries that are worth most in all, with sections of two bars or more."""
    count = len(worth)
    totals, previous = np.zeros(count + 1), np.zeros(count + 1, np.int64)
    for end in range(2, count + 1):
        totals[end] = 0 if end <= MAX_SECTION_BARS else -np.inf
        for first in range(max(end - MAX_SECTION_BARS, 2), end - 1):
            if totals[first] + worth[first] > totals[end]:
                totals[end], previous[end] = totals[first] + worth[first], first
    found = [count]
    while found[-1]:
        found.append(previous[found[-1]])
    return np.array(found[::-1])
