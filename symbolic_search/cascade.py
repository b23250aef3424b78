"""Run matchers one after another, the cheapest first, until the answer is certain."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Generic

from songsearch._symbolic_search.decision import Answer, decide
from songsearch._symbolic_search.matcher import M, Matcher
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.segments import IndexSegment

SegmentsOf = Callable[[str], list[IndexSegment]]  # by a matcher's `index_name`
Stopwatch = Callable[[str], AbstractContextManager[object]]  # times the stage of that name
SETTLING_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Outcome(Generic[M]):
    answers: list[Answer[M]]  # one for each track, best first
    matches: list[M]  # all that they were chosen from
    stopped_early: bool
    settled_scores: bool = False  # the later matchers searched only the recordings


def run_cascade(
    matchers: Iterable[Matcher[Any, M]],
    query: Query,
    segments_of: SegmentsOf,
    options: Options,
    *,
    stop_at: float | None = None,
    stopwatch: Stopwatch = nullcontext,
) -> Outcome[M]:
    """With `stop_at`, it ends once the very recording is found with that confidence.

    It then also leaves the scores alone after a matcher that settles them is sure of a piece.
    """
    matches: list[M] = []
    answers: list[Answer[M]] = []
    is_settled = False
    for matcher in matchers:
        segments = segments_of(matcher.index_name)
        if is_settled:
            segments = [each for each in map(IndexSegment.recordings, segments) if each.mask.any()]
        with stopwatch("transcribe"):  # the query works out a view when it is first read
            if not segments or not matcher.accepts(query, options):
                continue
        with stopwatch(matcher.name):
            matches += matcher.search(query, segments, options)
            answers = decide(matches)
        if stop_at and any(a.kind == "recording" and a.confidence >= stop_at for a in answers):
            return Outcome(answers, matches, stopped_early=True)
        if stop_at and answers and matcher.settles_scores(query):
            is_settled = answers[0].confidence >= SETTLING_CONFIDENCE
    return Outcome(answers, matches, stopped_early=False, settled_scores=is_settled)
