"""The tracks that have most of a query's words, or words that are a typo away from them."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from songsearch._symbolic_search.segments import IndexSegment
from songsearch._symbolic_search.text.index import (
    Zone,
    deletions,
    hashes,
    neighbour_keys,
    neighbours_of,
    rows_of,
)
from songsearch._transcribe.core.notes import Floats, Ints

MAX_WORDS = 24  # of a query, that are looked up
MAX_VARIANTS = 40  # of one word
PAIRED_VARIANTS = 4  # of each word, that are paired with the variants of its neighbour
MIN_VARIANT_SIMILARITY = 0.5
MIN_TWO_TYPO_LETTERS = 7
MAX_JOINED_WORDS = 3  # a query of no more words may be one word that a typo has split
POINTS_PER_LETTER = 4  # so that a track's score for one term fits a byte
MAX_POINTS = 255
TITLE_LENGTH_POINTS = 6  # for a title that is as long as the query

Spellings = dict[str, float]  # ways to write a term, each with its similarity to the query's


class Candidate(NamedTuple):
    segment: IndexSegment
    track: int


class Lookups(NamedTuple):
    """Every spelling of each of a query's terms in one zone, by rising points."""

    hashes: Ints
    terms: list[int]
    points: list[int]


def shortlist(words: list[str], segments: list[IndexSegment], count: int) -> list[Candidate]:
    """Up to `count` tracks by their names, and as many by their names and lyrics together."""
    joined, words = "".join(words), words[:MAX_WORDS]
    variants = [_variants(word, segments) for word in words]
    pairs = [_paired(first, second) for first, second in pairwise(variants)]
    whole = _variants(joined, segments) if len(words) <= MAX_JOINED_WORDS else {joined: 1.0}
    terms = [*variants, *pairs, whole]
    letters = [*map(len, words), *(len(a + b) / 2 for a, b in pairwise(words)), len(joined) / 2]
    in_names, in_lyrics = (_lookups(terms, letters, zone) for zone in (Zone.NAMES, Zone.LYRICS))
    as_name = _lookups([whole], [len(joined)], Zone.WHOLE_NAME)

    by_names, by_both = [], []
    for segment in segments:
        names = _points(segment, in_names, len(terms))
        total = names.sum(axis=0, dtype=np.uint16) + _points(segment, as_name, 1)[0]
        lengths = segment.arrays["title_lengths"]
        closeness = np.minimum(lengths, len(joined)) / np.maximum(lengths, len(joined))
        by_names.append((total + TITLE_LENGTH_POINTS * closeness) * (segment.mask & (total > 0)))
        lyrics = _points(segment, in_lyrics, len(terms))
        both = np.maximum(names, lyrics).sum(axis=0, dtype=np.uint16)
        by_both.append(both * (segment.mask & lyrics.any(axis=0)))
    best = dict.fromkeys([*_best(by_names, count), *_best(by_both, count)])
    return [Candidate(segments[segment], track) for segment, track in best]


def _variants(word: str, segments: list[IndexSegment]) -> Spellings:
    """The word, and the likeliest others that it may stand for."""
    shorter = deletions(word)  # which may be two words run together, and so in no vocabulary
    keys = neighbour_keys(word)
    if len(word) >= MIN_TWO_TYPO_LETTERS:
        keys = keys.union(*map(deletions, shorter))
    hashed = np.array(hashes(keys), np.uint32)
    known = {each for segment in segments for each in neighbours_of(segment.arrays, hashed)}
    nearest = process.extract(
        word,
        sorted(known | {word}),
        scorer=OSA.normalized_similarity,
        score_cutoff=MIN_VARIANT_SIMILARITY,
        limit=MAX_VARIANTS,
    )
    spellings = {variant: similarity for variant, similarity, _ in nearest}
    return spellings | dict.fromkeys(sorted(shorter), 1 - 1 / len(word))


def _paired(first: Spellings, second: Spellings) -> Spellings:
    likely_first, likely_second = (list(each)[:PAIRED_VARIANTS] for each in (first, second))
    pairs = [*product(likely_first, likely_second)]
    pairs += [*product(likely_first[:1], second), *product(first, likely_second[:1])]
    pairs.sort(key=lambda pair: first[pair[0]] + second[pair[1]])  # the best way to spell it wins
    return {a + b: (first[a] + second[b]) / 2 for a, b in pairs}


def _lookups(terms: list[Spellings], letters: list[float], zone: Zone) -> Lookups:
    rows = sorted(
        (min(round(POINTS_PER_LETTER * length * similarity), MAX_POINTS), term, spelling)
        for term, (spellings, length) in enumerate(zip(terms, letters, strict=True))
        for spelling, similarity in spellings.items()
    )
    points, numbers, spellings = zip(*rows, strict=True)
    return Lookups(np.array(hashes(spellings, zone), np.uint32), list(numbers), list(points))


def _points(segment: IndexSegment, lookups: Lookups, term_count: int) -> Ints:
    """Shape (terms, tracks): for the best spelling of each term that each track has."""
    points = np.zeros((term_count, len(segment.ids)), np.uint8)
    rows = rows_of(segment.arrays["terms"], lookups.hashes)
    for i in np.flatnonzero(rows[:, 1] > rows[:, 0]).tolist():
        tracks = segment.arrays["postings"][rows[i, 0] : rows[i, 1]]
        points[lookups.terms[i]][tracks] = lookups.points[i]
    return points


def _best(scores: list[Floats], count: int) -> list[tuple[int, int]]:
    """The segment and track of the highest scores above 0. Of equals, the older track wins."""
    found = []
    for segment, own in enumerate(scores):
        tracks = np.flatnonzero(own)
        if len(tracks) > count:
            tracks = tracks[own[tracks] >= np.sort(own[tracks])[-count]]
        tracks = tracks[np.argsort(-own[tracks].astype(float), kind="stable")[:count]]
        found += [(-float(own[track]), segment, track) for track in tracks.tolist()]
    return [(segment, track) for _, segment, track in sorted(found)[:count]]
