"""What is kept about each search. The audio is never kept."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from songsearch._db import Document, Store, StoreError
from songsearch._symbolic_search.text.folding import folded_words
from songsearch.catalogue.documents import new_id, now, storable
from songsearch.errors import SongsearchError
from songsearch.querylog.provenance import model_hashes, program_version, query_hash
from songsearch.search.question import Found, Question
from songsearch.search.results import CONFIDENT, Hit, SearchResult

LOGGED_RESULTS = 20
LOGGED_CHARACTERS = 2000  # of any one text
MAX_LOGGED_NOTES = 100
INT32_LIMIT = 1 << 31
LOGGED_FIELDS = (
    "id", "title", "artist", "kind", "score", "confidence", "start", "end", "section",
    "transposition", "tempo_ratio", "matcher", "line_field",
)  # fmt: skip

logger = logging.getLogger("songsearch")


class Entry:
    def __init__(
        self, question: Question, mode: str, options: Document, run: str | None, store: Store | None
    ) -> None:
        self._store = store
        self._question = question
        self._started = time.perf_counter()
        self.document: Document = {
            "id": new_id(),
            "time": now(),
            "run": _plain(run),
            "query": _plain(question.name),
            "text": _plain(question.text),
            "length": {},
            "tracks": None,
            "mode": _plain(mode),
            "options": {name: _plain(value) for name, value in {"mode": mode, **options}.items()},
            "strings": [],
            "notes": [],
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
        self.document["version"] = program_version()
        self.document["models"] = model_hashes()
        self.document["query_hash"] = query_hash(self._question)
        try:
            self._store.log_queries([self.document])
        except StoreError as error:  # a read-only catalogue can still answer
            logger.warning("the search was not logged: %s", error)
            return None
        return str(self.document["id"])

    def finish(self, found: Found, hits: list[Hit], explain: bool) -> SearchResult:
        """Note how the search ended, and give its result."""
        heard = self._note_query(found)
        self._timed("total", self._started)
        matched = bool(hits) and hits[0].confidence >= CONFIDENT
        listed = hits + [version for hit in hits for version in hit.versions]
        results = [
            {name: getattr(hit, name) for name in LOGGED_FIELDS} | {"path": _plain(hit.path)}
            for hit in listed[:LOGGED_RESULTS]
        ]
        self.document |= {"mode": found.mode, "matched": matched, "results": results}
        self.document["outcome"] = "matched" if matched else "no match"
        self.document["found"] = hits[0].id if matched else None
        self.document["tracks"] = found.tracks
        return SearchResult(
            storable(self._question.name),
            self._save(),
            found.mode,
            matched,
            hits,
            found.uncovered,
            self.document["milliseconds"],
            heard if explain else None,
            found.outdated,
        )

    def _note_query(self, found: Found) -> Document:
        """Its length and its melody. Returns the melody as a result's `heard`."""
        text, melodies = self._question.text, found.melodies
        self.document["length"] = {
            "seconds": found.seconds,
            "notes": sum(len(melody.readings[0]) for melody in melodies) or None,
            "words": None if text is None else len(folded_words(text)),
        }
        if not melodies:
            return {"notes": [], "pitch": []}
        from songsearch.search.heard import notes_and_pitch, strings

        heard = notes_and_pitch(melodies)
        self.document["strings"] = strings(melodies)
        if melodies[0].has_intervals:
            self.document["notes"] = heard["notes"][:MAX_LOGGED_NOTES]
        return heard


def _plain(value: object) -> object:
    """As something small that either store can hold."""
    if value is None or (isinstance(value, int) and abs(value) < INT32_LIMIT):
        return value
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return storable(text)[:LOGGED_CHARACTERS]


@contextmanager
def entry(
    store: Store | None, question: Question, mode: str, options: Document, run: str | None
) -> Iterator[Entry]:
    """Log a search however it ends; with no store, only time it."""
    record = Entry(question, mode, options, run, store)
    try:
        yield record
    except BaseException as error:
        record.fail(error)
        raise
