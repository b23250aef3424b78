"""Search with a hum, a clip, a score or typed notes."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from songsearch._symbolic_search.cascade import Outcome, Stopwatch, run_cascade
from songsearch._symbolic_search.matcher import Match
from songsearch._symbolic_search.melody.baseline import run_baseline
from songsearch.index.index import Index
from songsearch.search import heard
from songsearch.search.query import open_query
from songsearch.search.question import Found, Question
from songsearch.search.request import Request

Only = Collection[str] | None  # the ids of the tracks to search, or None for all


class MusicSearch:
    """One query, whose views are worked out once however often it is run."""

    def __init__(
        self, index: Index, question: Question, request: Request, stopwatch: Stopwatch
    ) -> None:
        self._index, self._request, self._stopwatch = index, request, stopwatch
        with stopwatch("index"):
            index.refresh()
        with stopwatch("transcribe"):
            self._query = open_query(
                question.file, question.notes, request, question.most_seconds, question.label
            )

    def keep(self, top: int) -> None:
        """From now on, keep at least `top` tracks in the running."""
        self._request = replace(self._request, options=replace(self._request.options, top=top))

    def outcome(self, only: Only) -> Outcome[Match]:
        request, segments = self._request, partial(self._index.segments, only=only)
        if request.baseline:
            return run_baseline(self._query, segments, request.options, self._stopwatch)
        return run_cascade(
            request.matchers,
            self._query,
            segments,
            request.options,
            stop_at=request.stop_at,
            stopwatch=self._stopwatch,
        )

    def run(self, only: Only) -> Found:
        """The answers, with what the query was taken for and which tracks it could not search."""
        query, index, mode = self._query, self._index, self._request.mode
        outcome = self.outcome(only)
        needed_notes = self._request.needs_notes and not outcome.stopped_early
        with self._stopwatch("transcribe"):
            if outcome.settled_scores:
                melodies = query.rough_melodies
            else:
                melodies = query.melodies if needed_notes else ()
            seconds = round(query.duration, 3) if query.is_audio else None
        uncovered = sum(1 for track in index.uncovered if only is None or track in only)
        if needed_notes:
            uncovered += index.fingerprints_only(only)
        return Found(
            outcome.answers,
            heard.mode_taken(query, melodies, outcome.answers) if mode == "auto" else mode,
            index.track_count(),
            melodies,
            seconds,
            uncovered,
            index.outdated(only),
        )
