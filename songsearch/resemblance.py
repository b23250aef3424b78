"""Whether a changed file still holds the same music."""

import numpy as np

from songsearch.features import UNPACK_ERRORS, unpack
from songsearch.phrasing import phrases
from songsearch.results import CONFIDENT
from symbolic_search.lines import tunefulness
from symbolic_search.matchers import MATCHERS
from symbolic_search.matching import Melody, Query, Shelf


def same_music(old: bytes, new: bytes) -> bool:
    """Would a search with the new features find the old?"""
    try:
        before, after = unpack(old), unpack(new)
    except UNPACK_ERRORS:
        return False
    lines = phrases(max(after.lines, key=tunefulness)) if after.lines else []
    query = Query(tuple(Melody((line,)) for line in lines), after.notes)
    for matcher in MATCHERS.values():
        shelf = Shelf(matcher.index([before]), np.array(["old"]), np.ones(1, bool))
        matches = matcher.score(query, matcher.shortlist(query, [shelf]))
        if any(match.confidence >= CONFIDENT for match in matches):
            return True
    return False
