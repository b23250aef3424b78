"""The tunes that were hummed more than once and not found: what the catalogue lacks."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice

import numpy as np

from songsearch._db import Document
from songsearch._symbolic_search.melody.grouping import group_hums
from songsearch._symbolic_search.melody.lines import PITCH, describe
from songsearch._transcribe.core.keys import note_name
from songsearch._transcribe.core.notes import Floats, make_notes
from songsearch.querylog.summary import RECENT_SEARCHES
from songsearch.search.question import BASELINE, matcher_names

MAX_GROUPED_HUMS = 1000
MIN_HUM_INTERVALS = 6  # without repeated notes
USUAL_NOTE_SECONDS = 0.4
MAX_LENGTH_RATIO = 4  # of a note to the usual one, either way
# A group's typical hum is written around one pitch, and within a piano's range.
MEDIAN_PITCH = 65
LOWEST_PITCH = 24
HIGHEST_PITCH = 108


def unanswered_groups(queries: Iterable[Document]) -> list[Document]:
    """The commonest first. `queries` are logged searches, newest first."""
    unanswered = filter(_is_unanswered_hum, islice(queries, RECENT_SEARCHES))
    hums = list(islice(_each_once(unanswered), MAX_GROUPED_HUMS))
    lines = list(map(_line, hums))
    return [
        {
            "count": len(members),
            "notes": _note_names(lines[members[0]]),
            "latest": hums[min(members)]["time"],
            "query_ids": [hums[i]["id"] for i in sorted(members)],
        }
        for members in group_hums(lines)
    ]


def _each_once(queries: Iterable[Document]) -> Iterator[Document]:
    """One recording that is tried again is no second hum."""
    seen = set()
    for query in queries:
        if (key := query.get("query_hash") or query["id"]) not in seen:
            seen.add(key)
            yield query


def _is_unanswered_hum(query: Document) -> bool:
    if query["mode"] != "hum" or query.get("truth") or query.get("notes") == []:
        return False  # an evaluation's tune is in the catalogue, and Parsons code has no pitches
    options = query["options"]
    if options.get("where") or BASELINE in matcher_names(options.get("using")):
        return False  # the catalogue may well have the tune
    missed = query["feedback"] == "none" or (query["outcome"] == "no match" and not query["chosen"])
    moves = [s for line in query["strings"][:1] for s in line["intervals"].split() if s != "0"]
    return bool(missed) and len(moves) >= MIN_HUM_INTERVALS


def _line(query: Document) -> Floats:
    if "notes" in query:
        return describe(make_notes(*np.transpose(query["notes"])))
    # Release 0.1 logged only the rounded strings.
    steps, ratios = (query["strings"][0][name].split() for name in ("intervals", "durations"))
    lengths = np.cumprod([1, *(float(Fraction(ratio)) for ratio in ratios)])
    lengths = np.clip(lengths / np.median(lengths), 1 / MAX_LENGTH_RATIO, MAX_LENGTH_RATIO)
    edges = USUAL_NOTE_SECONDS * np.cumsum([0, *lengths])
    return describe(make_notes(edges[:-1], edges[1:], np.cumsum([MEDIAN_PITCH, *map(int, steps)])))


def _note_names(line: Floats) -> str:
    pitches = line[:, PITCH] - np.sort(line[:, PITCH])[len(line) // 2] + MEDIAN_PITCH
    return " ".join(map(note_name, np.clip(pitches, LOWEST_PITCH, HIGHEST_PITCH).tolist()))
