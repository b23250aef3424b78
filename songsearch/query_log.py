"""What is kept about each search, and what it adds up to. The audio is never kept."""

import logging
import math
import os
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict

from db import Document, Store, StoreError
from songsearch.errors import SongsearchError
from songsearch.results import CONFIDENT, Hit, SearchResult
from songsearch.tracks import new_id, now, storable

LOGGED_RESULTS, LOGGED_CHARACTERS = 20, 2000
PERCENTILES = (50, 90, 99)
MOST_FOUND = 10

logger = logging.getLogger("songsearch")


class Entry:
    def __init__(self, query: str, mode: str, options: Document, logged: bool) -> None:
        self._query, self._started = storable(query), time.perf_counter()
        self.document: Document = {
            "id": new_id() if logged else None,
            "time": now(),
            "query": _plain(query),
            "mode": _plain(mode),
            "options": {name: _plain(value) for name, value in {"mode": mode, **options}.items()},
            "strings": [],
            "matched": False,
            "results": [],
            "error": None,
            "milliseconds": {},
        }

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self._timed(name, started)

    def _timed(self, name: str, started: float) -> None:
        self.document["milliseconds"][name] = round(1000 * (time.perf_counter() - started), 2)

    def note_strings(self, strings: list[dict[str, str]]) -> None:
        self.document["strings"] = strings

    def fail(self, error: BaseException) -> None:
        self._timed("total", self._started)
        self.document["error"] = _plain(str(error) or type(error).__name__)

    def finish(self, mode: str, hits: list[Hit], uncovered: int) -> SearchResult:
        self._timed("total", self._started)
        matched = bool(hits) and hits[0].confidence >= CONFIDENT
        results = [asdict(hit) for hit in hits[:LOGGED_RESULTS]]
        for result in results:
            del result["alignment"]
            result["path"] = _plain(result["path"])
        self.document |= {"mode": mode, "matched": matched, "results": results}
        milliseconds = self.document["milliseconds"]
        return SearchResult(
            self._query, self.document["id"], mode, matched, hits, uncovered, milliseconds
        )


def _plain(value: object) -> object:
    small = value is None or (isinstance(value, int) and abs(value) < 1 << 31)
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return value if small else storable(text)[:LOGGED_CHARACTERS]


@contextmanager
def entry(
    store: Store | None, query: str | os.PathLike[str] | None, mode: str, options: Document
) -> Iterator[Entry]:
    """Log a search however it ends; with no store, only time it."""
    record = Entry(os.fspath(query or ""), mode, options, store is not None)
    try:
        yield record
    except BaseException as error:
        record.fail(error)
        if isinstance(error, SongsearchError):
            error.query_id = record.document["id"]
        elif isinstance(error, StoreError):
            store = None
        raise
    finally:
        try:
            if store:
                store.log_query(record.document)
        except StoreError as error:  # a read-only catalogue can still answer
            logger.warning("the search was not logged: %s", error)


def summarise(queries: Iterable[Document]) -> Document:
    outcomes: Counter[str] = Counter()
    modes: Counter[str] = Counter()
    found: Counter[str] = Counter()
    titles: dict[str, str] = {}
    times: dict[str, list[float]] = defaultdict(list)
    for query in queries:
        outcomes[outcome(query)] += 1
        if query["error"]:
            continue
        modes[query["mode"]] += 1
        for stage, milliseconds in query["milliseconds"].items():
            times[stage].append(milliseconds)
        if query["matched"]:
            best = query["results"][0]
            found[best["id"]] += 1
            titles.setdefault(best["id"], best["title"])
    answered = outcomes["matched"] + outcomes["no match"]
    return {
        "queries": outcomes.total(),
        "failed": outcomes["failed"],
        "no_match_rate": outcomes["no match"] / answered if answered else None,
        "modes": dict(modes),
        "milliseconds": {stage: _percentiles(sorted(values)) for stage, values in times.items()},
        "most_found": [
            {"id": track, "title": titles[track], "count": count}
            for track, count in found.most_common(MOST_FOUND)
        ],
    }


def outcome(query: Document) -> str:
    return "failed" if query["error"] else "matched" if query["matched"] else "no match"


def _percentiles(ordered: list[float]) -> dict[str, float]:
    return {f"p{p}": ordered[math.ceil(p / 100 * len(ordered)) - 1] for p in PERCENTILES}
