"""What is kept about each search. The audio is never kept."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from songsearch._db import Document, Store, StoreError
from songsearch.catalogue.documents import new_id, now, storable
from songsearch.errors import NotFoundError, SongsearchError
from songsearch.search.results import CONFIDENT, Hit, SearchResult

LOGGED_RESULTS = 20
LOGGED_CHARACTERS = 2000  # of any one text
INT32_LIMIT = 1 << 31
LOGGED_FIELDS = (
    "id", "title", "artist", "kind", "score", "confidence", "start", "end", "section",
    "transposition", "tempo_ratio", "matcher",
)  # fmt: skip

logger = logging.getLogger("songsearch")


class Entry:
    def __init__(self, query: str, mode: str, options: Document, store: Store | None) -> None:
        self._store = store
        self._query = storable(query)
        self._started = time.perf_counter()
        self.document: Document = {
            "id": new_id(),
            "time": now(),
            "query": _plain(query),
            "mode": _plain(mode),
            "options": {name: _plain(value) for name, value in {"mode": mode, **options}.items()},
            "strings": [],
            "matched": False,
            "results": [],
            "error": None,
            "outcome": "failed",
            "found": None,
            "feedback": None,
            "chosen": None,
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
        times = self.document["milliseconds"]
        times[name] = round(times.get(name, 0) + 1000 * (time.perf_counter() - started), 2)

    def fail(self, error: BaseException) -> None:
        self._timed("total", self._started)
        self.document["error"] = _plain(str(error) or type(error).__name__)
        if not isinstance(error, StoreError):
            query_id = self._save()
            if isinstance(error, SongsearchError):
                error.query_id = query_id

    def _save(self) -> str | None:
        """Its id, if it is now in the log."""
        if not self._store:
            return None
        try:
            self._store.log_queries([self.document])
        except StoreError as error:  # a read-only catalogue can still answer
            logger.warning("the search was not logged: %s", error)
            return None
        return str(self.document["id"])

    def finish(
        self,
        mode: str,
        hits: list[Hit],
        *,
        strings: list[dict[str, str]],
        heard: Document | None,
        uncovered: int,
        outdated: int,
    ) -> SearchResult:
        """Note how the search ended, and give its result."""
        self._timed("total", self._started)
        matched = bool(hits) and hits[0].confidence >= CONFIDENT
        results = [
            {name: getattr(hit, name) for name in LOGGED_FIELDS} | {"path": _plain(hit.path)}
            for hit in hits[:LOGGED_RESULTS]
        ]
        self.document |= {"mode": mode, "matched": matched, "results": results, "strings": strings}
        self.document["outcome"] = "matched" if matched else "no match"
        self.document["found"] = hits[0].id if matched else None
        milliseconds = self.document["milliseconds"]
        return SearchResult(
            self._query,
            self._save(),
            mode,
            matched,
            hits,
            uncovered,
            milliseconds,
            heard,
            outdated,
        )


def _plain(value: object) -> object:
    """As something small that either store can hold."""
    if value is None or (isinstance(value, int) and abs(value) < INT32_LIMIT):
        return value
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return storable(text)[:LOGGED_CHARACTERS]


@contextmanager
def entry(
    store: Store | None, query: str | os.PathLike[str] | None, mode: str, options: Document
) -> Iterator[Entry]:
    """Log a search however it ends; with no store, only time it."""
    record = Entry(os.fspath(query or ""), mode, options, store)
    try:
        yield record
    except BaseException as error:
        record.fail(error)
        raise


def give_feedback(store: Store, query_id: str, track_id: str | None) -> None:
    """Note which of a logged search's results was right or, with None, that none was."""
    if not (query := store.query(storable(query_id))):
        raise NotFoundError(f"no logged search has the id {query_id}")
    ids = [result["id"] for result in query["results"]]
    if track_id is not None and track_id not in ids:
        raise SongsearchError(
            f"{track_id} is not among that search's first {LOGGED_RESULTS} results"
        )
    if track_id is None:
        feedback = "none"
    elif track_id == ids[0]:
        feedback = "first"
    else:
        feedback = "later"
    store.amend_query(query["id"], {"feedback": feedback, "chosen": track_id})
