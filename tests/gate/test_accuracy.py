"""Melody search among 2,000 folk songs, with seeded queries that are full of mistakes.

The floors lie a little under today's figures, which `pytest tests/gate/test_accuracy.py -rP`
prints. Raise them when the search improves. Passages that have a variant in the catalogue (about
seven in ten) are not asked, so each query has one right answer or none.
"""

from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import cycle
from unittest.mock import patch

import numpy as np
import pytest

from songsearch import Library
from tests.gate import queries
from tests.gate.folk_songs import has_variant, passage_of, shuffled_songs, write_book

pytestmark = pytest.mark.xdist_group("accuracy")  # one worker builds the catalogues

SONGS = 2000
SMALL_CATALOGUES = 10  # of each small size, since one song is a poor sample
MAX_SHORTLIST_SHARE = 0.25  # of the catalogue, or its recall would say little
MAX_FALSE_MATCH_SHARE = 0.02


@dataclass(frozen=True)
class Kind:
    perform: object  # a function of tests.gate.queries
    passage_notes: int
    queries: int  # of songs in the catalogue, and as many of absent ones
    min_mrr: float
    min_shortlist_recall: float
    min_confident_share: float  # of the right first answers
    min_confident_share_of_ten: float  # of all queries, in a catalogue of ten songs


KINDS = {
    "typed": Kind(
        queries.typed,
        passage_notes=18,
        queries=150,
        min_mrr=0.78,
        min_shortlist_recall=0.98,
        min_confident_share=0.15,
        min_confident_share_of_ten=0.5,
    ),
    "played": Kind(
        queries.played,
        passage_notes=16,
        queries=150,
        min_mrr=0.85,
        min_shortlist_recall=0.97,
        min_confident_share=0.17,
        min_confident_share_of_ten=0.7,
    ),
    "hummed": Kind(
        queries.hummed,
        passage_notes=16,
        queries=80,
        min_mrr=0.82,
        min_shortlist_recall=0.92,
        min_confident_share=0.4,
        min_confident_share_of_ten=0.5,
    ),
}


@dataclass(frozen=True)
class Outcome:
    reciprocal_rank: float  # 0 beyond the default ten results
    shortlisted: bool
    shortlist_size: int
    matched: bool


@contextmanager
def watching_shortlist():
    """Collects the ids of the tracks that the melody matcher aligns in full.

    The gate's only look inside: results cannot show the shortlist, which grows with `top`.
    """
    from songsearch._symbolic_search.melody.matcher import MelodyMatcher

    ids, original = set(), MelodyMatcher.shortlist

    def shortlist(*arguments):
        shortlists = original(*arguments)
        for found in shortlists:
            ids.update(found.track_ids.tolist())
        return shortlists

    with patch.object(MelodyMatcher, "shortlist", shortlist):
        yield ids


@pytest.fixture(scope="module")
def songs():
    """The first SONGS are in the large catalogue; the rest are in none."""
    return shuffled_songs(np.random.default_rng(0))


@pytest.fixture(scope="module")
def catalogues(songs, tmp_path_factory):
    """For each size, a list of libraries."""

    def catalogue(chosen):
        folder = tmp_path_factory.mktemp("catalogue")
        library = stack.enter_context(Library(folder / "songs.db", cache=folder))
        report = library.add(write_book(folder / "songs.abc", chosen), jobs=1)
        assert report.added == len(chosen)
        return library

    with ExitStack() as stack:
        built = {SONGS: [catalogue(songs[:SONGS])]}
        for size in (1, 10):
            built[size] = [catalogue(songs[i * size :][:size]) for i in range(SMALL_CATALOGUES)]
        yield built


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return KINDS[request.param]


def make_queries(kind, sources, known, folder):
    """By the name of its song, a query that no other `known` song could rightly answer."""
    rng, made = np.random.default_rng(list(kind.perform.__name__.encode())), {}
    for song in sources:
        passage = passage_of(song, kind.passage_notes, rng)
        if not has_variant(passage, [other for other in known if other is not song]):
            made[song.name] = kind.perform(passage, rng, folder / f"query{len(made)}")
        if len(made) == kind.queries:
            return made
    raise AssertionError("too few songs without a variant")


@pytest.fixture(scope="module")
def known_queries(kind, songs, tmp_path_factory):
    return make_queries(kind, songs[:SONGS], songs[:SONGS], tmp_path_factory.mktemp("known"))


@pytest.fixture(scope="module")
def outcomes(known_queries, catalogues):
    [library] = catalogues[SONGS]
    ids = {track.title: track.id for track in library.tracks()}
    found = []
    for name, query in known_queries.items():
        with watching_shortlist() as shortlist:
            result = library.search(**query, log=False)
        ranked = [hit.id for hit in result.results]
        reciprocal_rank = 1 / (ranked.index(ids[name]) + 1) if ids[name] in ranked else 0
        found.append(
            Outcome(reciprocal_rank, ids[name] in shortlist, len(shortlist), result.matched)
        )
    return found


@pytest.fixture(scope="module")
def absent_queries(kind, songs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("absent")
    return list(make_queries(kind, songs[SONGS:], songs[:SONGS], folder).values())


def measured(name, values):
    mean = float(np.mean(values))
    print(f"{name}: {mean:.3f} over {len(values)} queries")
    return mean


def test_mean_reciprocal_rank(kind, outcomes):
    assert measured("MRR", [outcome.reciprocal_rank for outcome in outcomes]) >= kind.min_mrr


def test_shortlist_recall(kind, outcomes):
    recall = measured("recall", [outcome.shortlisted for outcome in outcomes])
    assert recall >= kind.min_shortlist_recall
    size = measured("shortlisted tracks", [outcome.shortlist_size for outcome in outcomes])
    assert size <= MAX_SHORTLIST_SHARE * SONGS


def test_right_answers_are_confident(kind, outcomes):
    confident = [outcome.matched for outcome in outcomes if outcome.reciprocal_rank == 1]
    assert measured("confident", confident) >= kind.min_confident_share


def test_right_answers_are_confident_among_ten_songs(kind, known_queries, catalogues):
    """Or never matching in a small catalogue would pass the next test."""
    confident = []
    for library in catalogues[10]:
        for track in library.tracks():
            if query := known_queries.get(track.title):
                result = library.search(**query, log=False)
                confident.append(result.matched and result.results[0].id == track.id)
    assert measured("confident", confident) >= kind.min_confident_share_of_ten


@pytest.mark.parametrize("size", [1, 10, SONGS])
def test_absent_songs_do_not_match(kind, absent_queries, catalogues, size):
    matched = [
        library.search(**query, log=False).matched
        for query, library in zip(absent_queries, cycle(catalogues[size]))
    ]
    assert measured("false matches", matched) <= MAX_FALSE_MATCH_SHARE
