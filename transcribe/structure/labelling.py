"""Say which sections are the same, and what a listener would call them."""

from collections import Counter
from itertools import pairwise
from string import ascii_uppercase

import numpy as np

from songsearch._transcribe.core.clustering import average_linkage
from songsearch._transcribe.core.notes import Floats, Ints

SAME_LABEL_SIMILARITY = 0.29
SAME_LETTER_SIMILARITY = 0.22
BOUNDARY_ERROR_BARS = 2
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
SUNG_SHARE = 0.25  # of a section's time with a voice, from which it has words
# What makes a chorus, beside its loudness in standard deviations and the log of its count.
LATENESS_WEIGHT = 2
FIRST_SUNG_PENALTY = 0.5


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


def names(labels: list[str], loudness: Floats, sung: Floats) -> list[str]:
    """Like "second chorus" in a song, and like "second B" in music without a voice.

    `sung` is the share of each section's time that has a voice.
    """
    kinds = [label.rstrip("'") for label in labels]
    counts = Counter(kinds)
    roles = _roles(kinds, loudness, sung)
    named, seen = [], Counter[str]()
    for previous, kind in pairwise(["", *kinds]):
        if kind not in roles or kind != previous:  # a chorus in two halves is one chorus
            seen[kind] += 1
        role = roles.get(kind, kind)
        if counts[kind] == 1:
            named.append(role)
        elif seen[kind] <= len(ORDINALS):
            named.append(f"{ORDINALS[seen[kind] - 1]} {role}")
        else:
            named.append(f"{role} no. {seen[kind]}")
    return named


def _roles(kinds: list[str], loudness: Floats, sung: Floats) -> dict[str, str]:
    """Which letters are the chorus, the verse, the intro and the outro, if any are."""
    if sung.max() < SUNG_SHARE:
        return {}
    counts = Counter(kinds)
    members = {kind: np.array(kinds) == kind for kind in counts}
    roles = {}
    voiced = [k for k in counts if counts[k] > 1 and sung[members[k]].mean() >= SUNG_SHARE]
    if len(voiced) > 1:
        # A chorus is loud, comes often and late, and is seldom the first thing sung.
        loud = (loudness - loudness.mean()) / (loudness.std() + 1e-6)
        evidence = loud + LATENESS_WEIGHT * np.linspace(0, 1, len(kinds))
        merit = {kind: evidence[members[kind]].mean() + np.log(counts[kind]) for kind in voiced}
        merit[voiced[0]] -= FIRST_SUNG_PENALTY
        chorus = max(voiced, key=merit.__getitem__)
        roles[chorus] = "chorus"
        roles[next(kind for kind in voiced if kind != chorus)] = "verse"
    for at, role in ((-1, "outro"), (0, "intro")):
        if counts[kinds[at]] == 1 and sung[at] < SUNG_SHARE:
            roles[kinds[at]] = role
    return roles
