"""The plain melody search, to measure the real one against.

Intervals are rounded to semitones. Rabin-Karp hashes propose places, and the unit-cost edit
distance of the interval strings ranks them. That of the duration strings breaks ties.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.cascade import Outcome, SegmentsOf, Stopwatch
from songsearch._symbolic_search.decision import CERTAIN_LOG_ODDS, Answer
from songsearch._symbolic_search.matcher import Match, Step
from songsearch._symbolic_search.melody import rabin_karp
from songsearch._symbolic_search.melody.index import lines_at
from songsearch._symbolic_search.melody.lines import DURATION, ONSET
from songsearch._symbolic_search.melody.strings import duration_ratios, intervals
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.notes import Floats, Ints

NAME = "baseline"
SLACK_NOTES = 4  # on each side of a proposed place
MAX_PLACES = 20_000  # in one segment: those with the most shared n-grams
NO_SYMBOL = -128
TIE_BREAK = 0.001  # of an edit of the intervals, for each edit of the durations


@dataclass(frozen=True, kw_only=True)
class BaselineMatch(Match):
    def alignment(self) -> list[Step]:
        return []


def run_baseline(
    query: Query, segments_of: SegmentsOf, options: Options, stopwatch: Stopwatch
) -> Outcome[Match]:
    """Each score is minus an edit distance. That is no probability, so every confidence is 0."""
    with stopwatch("transcribe"):
        lines = [melody.readings[0] for melody in query.melodies]
    with stopwatch(NAME):
        segments = segments_of("melody")
        matches: list[Match] = [m for line in lines for s in segments for m in _matches(line, s)]
        best: dict[str, Match] = {}
        for match in sorted(matches, key=lambda match: -match.score):
            best.setdefault(match.track_id, match)
    answers = [Answer(match, -CERTAIN_LOG_ODDS, "piece") for match in best.values()]
    return Outcome(answers[: options.top], matches, stopped_early=False)


def subsequence_distances(pattern: Ints, windows: Ints) -> Ints:
    """The unit-cost edit distance from a pattern to its best stretch of each row (Sellers)."""
    steps = np.arange(windows.shape[1] + 1)
    row = np.zeros((len(windows), len(steps)), int)
    for symbol in pattern:
        paired = row[:, :-1] + np.where(windows == symbol, 0, 1)
        row += 1
        row[:, 1:] = np.minimum(row[:, 1:], paired)
        row = np.minimum.accumulate(row - steps, axis=1) + steps  # skipping a window's symbols
    return np.asarray(row.min(axis=1))


def _matches(line: Floats, segment: IndexSegment) -> Iterator[BaselineMatch]:
    """The best place in each track that shares an n-gram with the line."""
    arrays, pattern = segment.arrays, intervals(line)
    symbols, notes, starts = arrays["symbols"], arrays["notes"], arrays["plain.starts"]
    in_query, places = rabin_karp.shared_grams(pattern, symbols, arrays["hashes"], len(symbols))
    proposed = np.column_stack([lines_at(segment, places), places - in_query])
    proposed = proposed[segment.mask[arrays["lines"]["track"][proposed[:, 0]]]]
    proposed, votes = np.unique(proposed, axis=0, return_counts=True)
    numbers, diagonals = proposed[np.argsort(-votes, kind="stable")[:MAX_PLACES]].T

    # A note's symbol is the interval into it, so a line's first note has none.
    first, last = starts[numbers, None] + 1, starts[numbers + 1, None] - 1
    around = diagonals[:, None] + np.arange(-SLACK_NOTES, len(pattern) + SLACK_NOTES)
    at = np.clip(around, first, last)
    distances = subsequence_distances(pattern, np.where(at == around, symbols[at], NO_SYMBOL))
    tracks, seen, rhythm = arrays["lines"]["track"][numbers], set(), duration_ratios(line)
    best = []
    for i in np.argsort(distances, kind="stable").tolist():
        if tracks[i] not in seen:
            seen.add(tracks[i])
            best.append(i)
    if not best:
        return
    ratios = np.array([duration_ratios(notes[np.append(at[i, 0] - 1, at[i])]) for i in best])
    for i, tie_break in zip(best, subsequence_distances(rhythm, ratios), strict=True):
        opening, closing = notes[at[i, SLACK_NOTES] - 1], notes[at[i, -1 - SLACK_NOTES]]
        yield BaselineMatch(
            track_id=str(segment.ids[tracks[i]]),
            matcher=NAME,
            score=-float(distances[i] + TIE_BREAK * tie_break),
            evidence=None,
            start=float(opening[ONSET]),
            end=float(closing[ONSET] + closing[DURATION]),
            transposition=None,
            tempo_ratio=None,
        )
