"""Say which sections are the same."""

from string import ascii_uppercase

import numpy as np

from songsearch._transcribe.core.clustering import average_linkage
from songsearch._transcribe.core.notes import Floats, Ints

SAME_LABEL_SIMILARITY = 0.29
SAME_LETTER_SIMILARITY = 0.22
BOUNDARY_ERROR_BARS = 2


def section_similarity(similarity: Floats, cuts: Ints) -> Floats:
    """Shape (sections, sections): the bars' similarity along the best diagonal of each pair.

    `cuts` are the bars at which sections start, and the one after the last.
    """
    count, sizes = len(similarity), np.diff(cuts)
    if len(sizes) == 1:
        return np.ones((1, 1))
    bars = np.arange(count)
    # Row i + 1 has bar i's similarity at each lag from -count on, and row 0 starts the sums.
    by_lag = np.zeros((count + 1, 2 * count), similarity.dtype)
    by_lag[bars[:, None] + 1, bars - bars[:, None] + count] = similarity
    sums = np.cumsum(by_lag, axis=0)
    ours, theirs = cuts[:-1, None, None], cuts[None, :-1, None]
    our_size, their_size = sizes[:, None, None], sizes[None, :, None]
    shifts = np.arange(-BOUNDARY_ERROR_BARS, BOUNDARY_ERROR_BARS + 1)
    # Their starts side by side, or their ends.
    lags = np.concatenate(
        [theirs - ours + shifts, theirs + their_size - ours - our_size + shifts], 2
    )
    lags = lags.clip(-count, count - 1)
    first = np.clip(theirs - lags, ours, ours + our_size)
    last = np.clip(theirs + their_size - lags, first, ours + our_size)
    shared = sums[last, lags + count] - sums[first, lags + count]
    return (shared / np.sqrt(our_size * their_size)).max(axis=2)


def letters(similarity: Floats, taken: int = 0) -> list[str]:
    """A, B, A' in order of appearance, after `taken` letters, by clustering the sections."""
    families = average_linkage(similarity, SAME_LETTER_SIMILARITY)
    clusters = average_linkage(similarity, SAME_LABEL_SIMILARITY)
    variants: dict[int, list[int]] = {}
    labels = []
    for family, cluster in zip(families, clusters, strict=True):
        if cluster not in variants.setdefault(family, []):
            variants[family].append(cluster)
        lap, letter = divmod(taken + list(variants).index(family), len(ascii_uppercase))
        primes = "'" * variants[family].index(cluster)
        labels.append(f"{ascii_uppercase[letter]}{lap + 1 if lap else ''}{primes}")
    return labels
