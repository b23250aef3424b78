"""Exact occurrences of n-grams, by Rabin-Karp rolling hash."""

import numba
import numpy as np

from songsearch._transcribe.core.notes import Ints

GRAM = 5  # symbols
BASE = 257
MODULUS = 2**31 - 1
SYMBOL_OFFSET = 128  # makes an int8 positive
HASH, START = range(2)  # the rows of a table


@numba.njit(cache=True)
def rolling_hashes(symbols: Ints) -> Ints:
    """The hash of every GRAM symbols in a row, each from the one before in constant time."""
    hashes = np.empty(max(len(symbols) - GRAM + 1, 0), np.int32)
    leaving = BASE**GRAM % MODULUS  # the factor of the symbol that leaves the gram
    value = 0
    for i in range(len(symbols)):
        value = value * BASE + symbols[i] + SYMBOL_OFFSET
        if i >= GRAM:
            value -= leaving * (symbols[i - GRAM] + SYMBOL_OFFSET)
        value %= MODULUS
        if i >= GRAM - 1:
            hashes[i - GRAM + 1] = value
    return hashes


def build_table(symbols: Ints) -> Ints:
    """Shape (2, grams): the hashes in order, and where each gram starts."""
    hashes = rolling_hashes(symbols)
    order = np.argsort(hashes, kind="stable")
    return np.array([hashes[order], order], np.int32)


def shared_grams(pattern: Ints, symbols: Ints, table: Ints, most: int) -> tuple[Ints, Ints]:
    """Where in `pattern` and where in `symbols` the same gram starts, verified symbol by symbol.

    Grams that occur more than `most` times say nothing, and are passed over.
    """
    hashes = rolling_hashes(pattern)
    first = np.searchsorted(table[HASH], hashes, "left")
    last = np.searchsorted(table[HASH], hashes, "right")
    which, rows = expand_ranges(first, np.where(last - first > most, first, last))
    places = table[START, rows]
    along = np.arange(GRAM)
    same = (pattern[which[:, None] + along] == symbols[places[:, None] + along]).all(axis=1)
    return which[same], places[same]


def occurrences(pattern: Ints, symbols: Ints, table: Ints) -> Ints:
    """The indices of `symbols` at which the whole pattern starts. `table` is `build_table`'s."""
    places: Ints
    if len(pattern) < GRAM:
        places = np.arange(len(symbols))
    else:
        _, places = shared_grams(pattern[:GRAM], symbols, table, most=len(symbols))
    places = places[places + len(pattern) <= len(symbols)]
    for i, symbol in enumerate(pattern):
        places = places[symbols[places + i] == symbol]
    return places


def expand_ranges(first: Ints, last: Ints) -> tuple[Ints, Ints]:
    """For every number in every range `first[i]:last[i]`: its range's index, and the number."""
    counts = last - first
    which = np.repeat(np.arange(len(first)), counts)
    return which, np.arange(len(which)) + (last - np.cumsum(counts))[which]
