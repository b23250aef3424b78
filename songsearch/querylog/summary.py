"""What the query log adds up to. The database does the counting."""

import math
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import islice

from songsearch._db import Document, Store
from songsearch.catalogue.documents import now
from songsearch.search.modes import QUERY_KINDS

PERCENTILES = (50, 90, 99)
TIMED_SEARCHES = 2000  # the latest, of which the percentiles are
RECENT_SEARCHES = 20_000  # the latest, for what was found and what was not
MOST_FOUND_TRACKS = 10
MIN_PERIODS = 7
MAX_PERIODS = 62
OUTCOMES = {"matched": "matched", "no_match": "no match", "failed": "failed"}
VERDICTS = ("first", "later", "none")

MAX_GROUPED_HUMS = 1000
MIN_HUM_INTERVALS = 6  # without repeated notes
SAME_TUNE_SIMILARITY = 0.7  # of the contours of two hums, from 0 to 1
MAX_STEP_SEMITONES = 2
MAX_SKIP_SEMITONES = 5  # anything wider is a leap
# A group's typical hum is written around one pitch, and within a piano's range.
MEDIAN_PITCH = 65
LOWEST_PITCH = 24
HIGHEST_PITCH = 108


def summarise(store: Store, since: datetime | None) -> Document:
    """What `log --summary --json` prints: counts, rates from 0 to 1, and milliseconds."""
    first = store.first_query_time() or now()
    since = max(since or first, first)
    with ThreadPoolExecutor() as threads:  # each reads a whole index
        counts = threads.map(lambda mode: store.count_queries("mode", mode, since), QUERY_KINDS)
        periods = _periods(store, since)
    matched, unmatched, failed = (sum(each[name] for each in periods) for name in OUTCOMES)
    feedback = {verdict: store.count_queries("feedback", verdict, since) for verdict in VERDICTS}
    times: dict[str, list[float]] = defaultdict(list)
    for query in islice(store.queries(since), TIMED_SEARCHES):
        if not query["error"]:
            for stage, milliseconds in query["milliseconds"].items():
                times[stage].append(milliseconds)
    return {
        "queries": matched + unmatched + failed,
        "failed": failed,
        "no_match_rate": unmatched / (matched + unmatched) if matched + unmatched else None,
        "modes": {mode: count for mode, count in zip(QUERY_KINDS, counts, strict=True) if count},
        "periods": periods,
        "feedback": feedback,
        "accuracy": feedback["first"] / judged if (judged := sum(feedback.values())) else None,
        "milliseconds": {stage: _percentiles(sorted(values)) for stage, values in times.items()},
        "most_found": [
            {"id": track_id, "title": _title(store, track_id), "count": count}
            for track_id, count in store.most_found(MOST_FOUND_TRACKS, since, RECENT_SEARCHES)
        ],
    }


def _periods(store: Store, since: datetime) -> list[Document]:
    """Up to today, in whole UTC days. The last has no end, since another clock may be ahead."""
    midnight = since.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = max((now() - midnight).days + 1, MIN_PERIODS)
    step = math.ceil(days / MAX_PERIODS)
    tomorrow = midnight + timedelta((now() - midnight).days + 1)
    starts = [tomorrow - timedelta(back * step) for back in range(math.ceil(days / step), 0, -1)]
    return [
        {"start": f"{start:%Y-%m-%d}", "days": step}
        | {
            name: store.count_queries("outcome", outcome, max(start, since), end)
            for name, outcome in OUTCOMES.items()
        }
        for start, end in zip(starts, [*starts[1:], None], strict=True)
    ]


def _title(store: Store, track_id: str) -> str | None:
    track = store.track(track_id)
    return track["metadata"].get("title") if track else None


def _percentiles(ordered: list[float]) -> dict[str, float]:
    return {f"p{p}": ordered[math.ceil(p / 100 * len(ordered)) - 1] for p in PERCENTILES}


def unanswered_groups(queries: Iterable[Document]) -> list[Document]:
    """Melodies that were asked for more than once and not found, the commonest first."""
    import numpy as np
    from rapidfuzz import fuzz, process

    from songsearch._transcribe.core.clustering import average_linkage
    from songsearch._transcribe.core.keys import note_name

    unanswered = filter(_is_unanswered_hum, islice(queries, RECENT_SEARCHES))
    hums = list(islice(unanswered, MAX_GROUPED_HUMS))
    steps = [[int(step) for step in hum["strings"][0]["intervals"].split()] for hum in hums]
    # Singers miss by a semitone and split notes, so only the rough size of each move counts.
    contours = ["".join(_contour_letter(step) for step in line if step) for line in steps]
    if len(hums) < 2:
        return []
    similarity = process.cdist(contours, contours, scorer=fuzz.ratio) / 100
    family, groups = average_linkage(similarity, SAME_TUNE_SIMILARITY), []
    for members in (np.flatnonzero(family == each) for each in np.unique(family)):
        if len(members) > 1:
            typical = members[similarity[np.ix_(members, members)].sum(axis=1).argmax()]
            pitches = np.cumsum([0, *steps[typical]])
            pitches = np.clip(
                pitches - int(np.median(pitches)) + MEDIAN_PITCH, LOWEST_PITCH, HIGHEST_PITCH
            )
            groups.append(
                {
                    "count": len(members),
                    "notes": " ".join(map(note_name, pitches.tolist())),
                    "latest": hums[members[0]]["time"],
                    "query_ids": [hums[i]["id"] for i in members],
                }
            )
    return sorted(groups, key=lambda group: -group["count"])


def _contour_letter(step: int) -> str:
    """A step, a skip or a leap; a capital if it rises."""
    if abs(step) <= MAX_STEP_SEMITONES:
        letter = "a"
    elif abs(step) <= MAX_SKIP_SEMITONES:
        letter = "b"
    else:
        letter = "c"
    return letter.upper() if step > 0 else letter


def _is_unanswered_hum(query: Document) -> bool:
    missed = query["feedback"] == "none" or (query["outcome"] == "no match" and not query["chosen"])
    moves = [s for line in query["strings"][:1] for s in line["intervals"].split() if s != "0"]
    return bool(missed) and query["mode"] == "hum" and len(moves) >= MIN_HUM_INTERVALS
