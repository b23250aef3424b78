"""Say which sections are the same, and what a listener would call them."""

from collections import Counter
from string import ascii_uppercase

import numpy as np

from songsearch._transcribe.core.clustering import average_linkage
from songsearch._transcribe.core.notes import Floats, Ints

SAME, RELATED = 0.29, 0.22  # likeness at which two sections share a label, or only its letter
SLIP = 2  # bars by which a boundary may be off
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
SUNG = 0.25  # the share of a section's time with a voice, from which it has words


def likeness(similarity: Floats, cuts: Ints) -> Floats:
    """How well each section's bars follow each other's, in order, at the best shift."""
    count, sizes = len(similarity), np.diff(cuts)
    if len(sizes) == 1:
        return np.ones((1, 1))
    bars = np.arange(count)
    by_lag = np.pad(similarity, ((0, 0), (count, count)))[
        bars[:, None], bars[:, None] + np.arange(2 * count)
    ]
    sums = np.cumsum(np.pad(by_lag, ((1, 0), (0, 0))), axis=0)
    ours, theirs = cuts[:-1, None, None], cuts[None, :-1, None]
    our_size, their_size = sizes[:, None, None], sizes[None, :, None]
    shifts = np.arange(-SLIP, SLIP + 1)
    # Their starts side by side, or their ends.
    lags = np.concatenate(
        [theirs - ours + shifts, theirs + their_size - ours - our_size + shifts], 2
    )
    lags = lags.clip(-count, count - 1)
    first = np.clip(theirs - lags, ours, ours + our_size)
    last = np.clip(theirs + their_size - lags, first, ours + our_size)
    shared = sums[last, lags + count] - sums[first, lags + count]
    return (shared / np.sqrt(our_size * their_size)).max(axis=2)


def letters(alike: Floats, taken: int = 0) -> list[str]:
    """A, B, A' in order of appearance, after `taken` letters."""
    variants: dict[int, list[int]] = {}
    labels = []
    for kin, same in zip(
        average_linkage(alike, RELATED), average_linkage(alike, SAME), strict=True
    ):
        if same not in variants.setdefault(kin, []):
            variants[kin].append(same)
        lap, letter = divmod(taken + list(variants).index(kin), 26)
        primes = "'" * variants[kin].index(same)
        labels.append(f"{ascii_uppercase[letter]}{lap + 1 if lap else ''}{primes}")
    return labels


def names(labels: list[str], loudness: Floats, sung: Floats) -> list[str]:
    """Like "second chorus" in a song, and like "second B" in music without a voice."""
    kinds = np.array([label.rstrip("'") for label in labels])
    counts = Counter(kinds.tolist())
    roles = {kind: kind for kind in counts}
    voiced = [k for k, n in counts.items() if n > 1 and sung[kinds == k].mean() >= SUNG]
    if len(voiced) > 1:
        loud = (loudness - loudness.mean()) / (loudness.std() + 1e-6)
        # A chorus is loud, comes often and late, and is seldom the first thing sung.
        late = np.linspace(0, 1, len(labels))
        merit = {k: (loud + 2 * late)[kinds == k].mean() + np.log(counts[k]) for k in voiced}
        chorus = max(voiced, key=lambda kind: merit[kind] - 0.5 * (kind == voiced[0]))
        roles |= {chorus: "chorus", next(kind for kind in voiced if kind != chorus): "verse"}
    if sung.max() >= SUNG:
        for at, role in ((-1, "outro"), (0, "intro")):
            if counts[kinds[at]] == 1 and sung[at] < SUNG:
                roles[kinds[at]] = role
    named, times = [], Counter[str]()
    for i, kind in enumerate(kinds.tolist()):
        # A chorus in two halves is one chorus.
        times[kind] += roles[kind] == kind or i == 0 or kinds[i - 1] != kind
        count = times[kind]
        if counts[kind] == 1:
            named.append(roles[kind])
        elif count <= len(ORDINALS):
            named.append(f"{ORDINALS[count - 1]} {roles[kind]}")
        else:
            named.append(f"{roles[kind]} no. {count}")
    return named
