"""What the query log adds up to. The database does the counting."""

import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice

from songsearch._db import Document, Matching, Store
from songsearch.catalogue.documents import field_name, now, storable
from songsearch.errors import SongsearchError
from songsearch.search.modes import QUERY_KINDS
from songsearch.search.question import TEXT

PERCENTILES = (50, 90, 99)
TIMED_SEARCHES = 2000  # the latest, of which the percentiles are
RECENT_SEARCHES = 20_000  # the latest, for what was found and what was not
MOST_FOUND_TRACKS = 10
MIN_PERIODS = 7
MAX_PERIODS = 62
OUTCOMES = {"matched": "matched", "no_match": "no match", "failed": "failed"}
VERDICTS = ("first", "later", "none")
MODES = (*QUERY_KINDS, TEXT)  # as they are logged


def log_filter(mode: str | None, outcome: str | None, run: str | None) -> Matching:
    """The fields that logged searches must have. Raises SongsearchError if none could."""
    if mode is not None and (mode := mode.lower()) not in (*MODES, "auto"):  # if it failed
        raise SongsearchError(f"the mode must be one of {', '.join(MODES)}")
    if outcome is not None and not (outcome := OUTCOMES.get(field_name(outcome))):
        raise SongsearchError(f"the outcome must be one of {', '.join(OUTCOMES.values())}")
    given = {"mode": mode, "outcome": outcome, "run": run}
    return {name: storable(value) for name, value in given.items() if value is not None}


def summarise(store: Store, since: datetime | None, matching: Matching) -> Document:
    """What `log --summary --json` prints: counts, rates from 0 to 1, and milliseconds."""
    first = store.first_query_time() or now()
    since = max(since or first, first)
    count = partial(store.count_queries, since=since, matching=matching)
    with ThreadPoolExecutor() as threads:  # each reads a whole index
        counts = threads.map(lambda mode: count("mode", mode), MODES)
        periods = _periods(store, since, matching)
    matched, unmatched, failed = (sum(each[name] for each in periods) for name in OUTCOMES)
    feedback = {verdict: count("feedback", verdict) for verdict in VERDICTS}
    times: dict[str, list[float]] = defaultdict(list)
    for query in islice(store.queries(since, matching), TIMED_SEARCHES):
        if not query["error"]:
            for stage, milliseconds in query["milliseconds"].items():
                times[stage].append(milliseconds)
    times["total"] = times.pop("total", [])  # last, whichever stages the latest search had
    most_found = store.most_found(MOST_FOUND_TRACKS, since, RECENT_SEARCHES, matching)
    return {
        "queries": matched + unmatched + failed,
        "failed": failed,
        "no_match_rate": unmatched / (matched + unmatched) if matched + unmatched else None,
        "modes": {mode: number for mode, number in zip(MODES, counts, strict=True) if number},
        "periods": periods,
        "feedback": feedback,
        "accuracy": feedback["first"] / judged if (judged := sum(feedback.values())) else None,
        "milliseconds": {
            stage: _percentiles(sorted(values)) for stage, values in times.items() if values
        },
        "most_found": [
            {"id": track_id, "title": _title(store, track_id), "count": number}
            for track_id, number in most_found
        ],
    }


def _periods(store: Store, since: datetime, matching: Matching) -> list[Document]:
    """Up to today, in whole UTC days. The last has no end, since another clock may be ahead."""
    midnight = since.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    days = max((now() - midnight).days + 1, MIN_PERIODS)
    step = math.ceil(days / MAX_PERIODS)
    tomorrow = midnight + timedelta((now() - midnight).days + 1)
    starts = [tomorrow - timedelta(back * step) for back in range(math.ceil(days / step), 0, -1)]
    return [
        {"start": f"{start:%Y-%m-%d}", "days": step}
        | {
            name: store.count_queries("outcome", outcome, max(start, since), end, matching)
            for name, outcome in OUTCOMES.items()
        }
        for start, end in zip(starts, [*starts[1:], None], strict=True)
    ]


def _title(store: Store, track_id: str) -> str | None:
    track = store.track(track_id)
    return track["metadata"].get("title") if track else None


def _percentiles(ordered: list[float]) -> dict[str, float]:
    return {f"p{p}": ordered[math.ceil(p / 100 * len(ordered)) - 1] for p in PERCENTILES}
