"""Fold the versions of a work into one result. Only the answers at hand are compared."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from songsearch._db import Store
from songsearch._symbolic_search.cascade import Stopwatch
from songsearch._symbolic_search.decision import Answer
from songsearch._symbolic_search.matcher import Match
from songsearch.index.index import Index
from songsearch.search.hits import to_hits
from songsearch.search.question import Found
from songsearch.search.results import Hit
from songsearch.search.versions import Versions

ANSWERS_PER_WORK = 3  # that are asked for at first
WIDENING = 4  # times as many are asked for when those were too few works
MOST_ANSWERS = 2000  # past which it widens no more
NEIGHBOURS = 4  # the tracks with which each answer's harmony is aligned, itself included

Work = list[Answer[Match]]  # the best first


def find_works(
    find: Callable[[int], Found], index: Index, top: int, stopwatch: Stopwatch
) -> tuple[Found, list[Work]]:
    """The best `top` works. `find` runs the search for at least so many tracks."""
    with stopwatch("index"):
        index.refresh()
    wanted = ANSWERS_PER_WORK * top
    while True:
        found = find(wanted)
        with stopwatch("fold"):
            works = _works(found.answers[:wanted], index, found.tracks)
        if len(works) >= top or len(found.answers) < wanted or wanted >= MOST_ANSWERS:
            return found, works[:top]
        wanted = min(WIDENING * wanted, MOST_ANSWERS)


def folded_hits(store: Store, works: list[Work], found: Found, explain: bool) -> list[Hit]:
    """Each work's best track, with the others as its `versions`."""
    hits = []
    for best, *others in works:
        versions = to_hits(store, others, lines=found.lines)
        for hit in to_hits(store, [best], explain, found.lines) or versions[:1]:
            hits.append(replace(hit, versions=[each for each in versions if each is not hit]))
    return hits


def _works(answers: Sequence[Answer[Match]], index: Index, searched: int) -> list[Work]:
    segments_of = partial(index.segments, only={answer.match.track_id for answer in answers})
    groups = Versions.among(segments_of, searched, NEIGHBOURS).works()
    leaders = {track: next(iter(group)) for group in groups for track in group}
    works: dict[str, Work] = {}
    for answer in answers:
        track = answer.match.track_id
        works.setdefault(leaders.get(track, track), []).append(answer)
    return list(works.values())
