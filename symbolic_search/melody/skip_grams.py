"""Propose lines that may be one tune, by the skip-grams that they share, weighted by rarity.

A skip-gram is a line's pitch at evenly spaced times, so ornaments between those times do not change
it. Its spacing is the time from its first note to a later one, so it needs neither tempo nor metre.
"""

import numba
import numpy as np

from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._symbolic_search.melody.rabin_karp import expand_ranges
from songsearch._transcribe.core.notes import Floats, Ints

GRAM_INTERVALS = 5
INTERVAL_BITS = 5
WIDEST_SPACING_NOTES = 4
LATENESS_SHARE = 0.02  # of the spacing, so that rounding cannot read the note before
LINE_BITS = 32  # a gram is packed above its line's number

# These two bound a look-up's cost, whatever the catalogue's size.
MAX_GRAM_POSTINGS = 256
MAX_POSTINGS = 3000
SIZE_FLOOR_GRAMS = 20  # so that a short line does not win by one gram


@numba.njit(cache=True, nogil=True)
def skip_grams(line: Floats) -> Ints:
    """Those that start at each note of a line, each packed into an integer. Some may recur."""
    edges = np.zeros(len(line) + 1)
    for i in range(len(line)):
        edges[i + 1] = edges[i] + line[i, IOI]
    grams, count = np.empty(WIDEST_SPACING_NOTES * len(line), np.int64), 0
    for first in range(len(line)):
        for second in range(first + 1, min(first + WIDEST_SPACING_NOTES + 1, len(line))):
            spacing = edges[second] - edges[first]
            start = edges[first] + LATENESS_SHARE * spacing
            if start + GRAM_INTERVALS * spacing >= edges[-1]:
                break
            gram, note = 0, first
            for step in range(1, GRAM_INTERVALS + 1):
                before = line[note, PITCH]
                while edges[note + 1] <= start + step * spacing:
                    note += 1
                interval = round(line[note, PITCH] - before)
                gram = gram << INTERVAL_BITS | interval % (1 << INTERVAL_BITS)
            grams[count] = gram
            count += 1
    return grams[:count]


class GramIndex:
    """An inverted index of some lines, given the distinct grams of each."""

    def __init__(self, grams: list[Ints]) -> None:
        self._sizes = np.array([len(own) for own in grams], int)
        lines = np.repeat(np.arange(len(grams)), self._sizes)
        self._postings = np.concatenate([np.zeros(0, np.int64), *grams]) << LINE_BITS | lines
        self._postings.sort()

    def similar(self, grams: Ints, near: int) -> Ints:
        """The lines that share some of `grams`, the highest sum of their IDF weights first.

        The rarest grams are read first. Of a gram in very many lines, only those with numbers
        around `near` are read, so that the variants of a much-copied tune still meet each other.
        """
        first = np.searchsorted(self._postings, grams << LINE_BITS)
        stop = np.searchsorted(self._postings, (grams + 1) << LINE_BITS)
        counts = stop - first
        read = np.minimum(counts, MAX_GRAM_POSTINGS)
        middle = np.searchsorted(self._postings, grams << LINE_BITS | near)
        first = np.clip(middle - read // 2, first, stop - read)
        rarest = np.argsort(counts, kind="stable")
        rarest = rarest[np.cumsum(read[rarest]) <= MAX_POSTINGS]

        which, rows = expand_ranges(first[rarest], (first + read)[rarest])
        lines, places = np.unique(self._postings[rows] % (1 << LINE_BITS), return_inverse=True)
        weights = np.log1p(len(self._sizes) / counts[rarest][which])
        scores = np.bincount(places, weights) / np.sqrt(self._sizes[lines] + SIZE_FLOOR_GRAMS)
        return lines[np.argsort(-scores, kind="stable")]
