"""The inverted index of words. A segment has these arrays:

- "terms" and "postings": sorted hashes, and beside each the number of a track that has the term.
  A term is a word, two neighbouring words run together, or a whole name run together.
- "words": the vocabulary. "neighbour_keys" and "neighbours" lead to a word from each string that
  deleting one letter leaves of it (symmetric deletion), and from its first letters.
- "texts": each track's texts as JSON, and "title_lengths": the letters in its title.

Strings lie end to end as UTF-8, with their starts in "NAME.starts".
"""

import json
from array import array
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from songsearch._symbolic_search.segments import Arrays, starts_of
from songsearch._symbolic_search.text.folding import folded_words
from songsearch._transcribe.core.notes import Ints
from songsearch._transcribe.core.text_lines import TextLine

LYRICS = "lyrics"  # the field; all others hold names
TITLE = "title"
PREFIX_LETTERS = 5
MIN_FUZZY_LETTERS = 2
MAX_FUZZY_LETTERS = 30


class Zone(IntEnum):
    """Where a term stands. It seeds the term's hash."""

    NAMES = 1
    WHOLE_NAME = 2
    LYRICS = 3


class Text(NamedTuple):
    """One name, or one set of lyrics. A phrase may run across its lines."""

    field: str
    lines: Sequence[TextLine]


class FoldedText(NamedTuple):
    field: str
    lines: list[list]  # the fields of each TextLine
    folded: list[str]  # each line's words, joined by spaces


def hashes(strings: Iterable[str], seed: int = 0) -> list[int]:
    return [crc32(string.encode(), seed) for string in strings]


def deletions(word: str) -> set[str]:
    """What is left of a word without each of its letters."""
    if not MIN_FUZZY_LETTERS <= len(word) <= MAX_FUZZY_LETTERS:
        return set()
    return {word[:i] + word[i + 1 :] for i in range(len(word))}


def neighbour_keys(word: str) -> set[str]:
    """Two words share one of these if they are one typo apart, or start alike."""
    prefix = {f"{word[:PREFIX_LETTERS]}*"} if len(word) >= PREFIX_LETTERS else set()
    return {word} | deletions(word) | prefix


def index_texts(tracks: Sequence[Sequence[Text]]) -> Arrays:
    """The arrays of a segment, from each track's texts."""
    vocabulary: set[str] = set()
    terms, term_counts, documents, title_lengths = array("I"), [], [], []
    for texts in tracks:
        folded = list(map(_folded, texts))
        own: set[int] = set()
        for text in folded:
            words = " ".join(text.folded).split()
            vocabulary.update(words)
            own.update(_terms(text.field, words))
        terms.extend(own)
        term_counts.append(len(own))
        documents.append(json.dumps(folded, ensure_ascii=False, separators=(",", ":")))
        title = next((text.folded[0] for text in folded if text.field == TITLE), "")
        title_lengths.append(len(title.replace(" ", "")))

    words = sorted(vocabulary)
    keys, key_counts = array("I"), []
    for word in words:
        keys.extend(own_keys := hashes(neighbour_keys(word)))
        key_counts.append(len(own_keys))
    arrays = {"indexed": np.array(term_counts) > 0, "title_lengths": np.array(title_lengths)}
    arrays["terms"], arrays["postings"] = _inverted(terms, term_counts)
    arrays["neighbour_keys"], arrays["neighbours"] = _inverted(keys, key_counts)
    return arrays | _packed("words", words) | _packed("texts", documents)


def texts_of(arrays: Arrays, track: int) -> list[FoldedText]:
    return [FoldedText(*text) for text in json.loads(_string(arrays, "texts", track))]


def neighbours_of(arrays: Arrays, keys: Ints) -> list[str]:
    """The words of a segment that have one of some hashed `neighbour_keys`."""
    found: set[int] = set()
    for first, stop in rows_of(arrays["neighbour_keys"], keys).tolist():
        found.update(arrays["neighbours"][first:stop].tolist())
    return [_string(arrays, "words", word) for word in found]


def rows_of(table: Ints, wanted: Ints) -> Ints:
    """Shape (wanted, 2): where each hash starts and stops in a sorted table."""
    return np.column_stack([table.searchsorted(wanted), table.searchsorted(wanted, "right")])


def _folded(text: Text) -> FoldedText:
    lines = text.lines
    return FoldedText(
        text.field, list(map(list, lines)), [" ".join(folded_words(line.text)) for line in lines]
    )


def _terms(field: str, words: list[str]) -> list[int]:
    terms = {*words, *(first + second for first, second in pairwise(words))}
    if field == LYRICS:
        return hashes(terms, Zone.LYRICS)
    return hashes(terms, Zone.NAMES) + hashes(["".join(words)] if words else [], Zone.WHOLE_NAME)


def _inverted(values: Sequence[int], counts: list[int]) -> tuple[Ints, Ints]:
    """Hashes that come in groups of these sizes: in order, and with each one's group."""
    groups = np.repeat(np.arange(len(counts), dtype=np.uint64), counts)
    table = np.sort(np.asarray(values, np.uint64) << np.uint64(32) | groups)
    return (table >> np.uint64(32)).astype(np.uint32), table.astype(np.uint32)


def _packed(name: str, strings: list[str]) -> Arrays:
    encoded = [string.encode(errors="replace") for string in strings]
    data = np.frombuffer(b"".join(encoded), np.uint8)
    return {name: data, f"{name}.starts": starts_of(list(map(len, encoded)))}


def _string(arrays: Arrays, name: str, number: int) -> str:
    first, stop = arrays[f"{name}.starts"][number : number + 2].tolist()
    return arrays[name][first:stop].tobytes().decode()
