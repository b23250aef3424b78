"""The places in the index that are worth aligning in full.

Linear scans and shared n-grams each put forward their best lines, with one place in each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody import rabin_karp
from songsearch._symbolic_search.melody.costs import usable_weights
from songsearch._symbolic_search.melody.index import (
    LINE_BREAK,
    Excerpts,
    LineRecords,
    excerpts_around,
    lines_at,
    repeats_in,
)
from songsearch._symbolic_search.melody.linear_scan import (
    INTERVAL,
    RATIO,
    ScanCosts,
    best_of_each,
    scan,
)
from songsearch._symbolic_search.melody.lines import FEWEST_NOTES, PITCH
from songsearch._symbolic_search.melody.strings import (
    FINENESS,
    fine_steps,
    intervals,
    merge_repeats,
    within_tritone,
)
from songsearch._symbolic_search.query import Melody, Options
from songsearch._symbolic_search.segments import IndexSegment, starts_of
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Floats, Ints

SCAN_SURVIVORS = 120  # lines from each scan
SEED_SURVIVORS = 20  # lines from shared n-grams
SURVIVORS_PER_RESULT = 2  # at least, when many results are asked for
MAX_GRAM_OCCURRENCES = 2000  # a more common n-gram is no clue
CONTEXT_NOTES = 8  # around a place, which its alignment may use
MAX_NOTES_PER_QUERY_NOTE = 1.3  # that an alignment spans
DIRECTION_SEMITONES = 2  # what any step up or down becomes when only the contour counts
RHYTHM_SCALE = 0.5  # of its weight, against pitch's, when the scan's costs are normalised
EXACT_RATIO_STEPS = FINENESS // 4  # within which two IOI ratios are the same


@dataclass(frozen=True)
class Shortlist:
    melody: Melody
    notes: Floats  # the surroundings of every place, end to end
    windows: Ints  # rows (first, stop, expected last) into `notes`
    track_ids: NDArray[np.str_]  # of each window
    lines: LineRecords  # of each window
    skipped: Ints  # notes of its line before each window
    segments: list[IndexSegment]

    @cached_property
    def compared_notes(self) -> Floats:
        """For a query without octaves, each note is the nearest to the last, as the query's are."""
        if self.melody.has_octaves:
            return self.notes
        notes = self.notes.copy()
        steps = within_tritone(np.diff(notes[:, PITCH], prepend=0))
        notes[:, PITCH] = np.cumsum(steps, dtype=float)
        return notes

    def repeats(self, window: int, passage: Floats) -> list[float]:
        """The seconds at which a window's track has nearly the intervals of a passage."""
        track, track_id = int(self.lines["track"][window]), self.track_ids[window]
        segment = next(
            segment
            for segment in self.segments
            if track < len(segment.ids) and segment.ids[track] == track_id and segment.mask[track]
        )
        return repeats_in(segment, track, passage)


@dataclass(frozen=True)
class LineCosts:
    """The best place in each line of a segment."""

    costs: Floats  # infinite where there is none
    ends: Ints  # the note of the segment on which the query would end


def shortlist(
    melody: Melody, segments: list[IndexSegment], options: Options, survivors: int = SCAN_SURVIVORS
) -> Shortlist:
    """`survivors` is how many lines each scan keeps."""
    segments = [segment for segment in segments if len(segment.arrays["lines"])]
    weights = usable_weights(melody, options.weights)
    parts = _best_excerpts(melody, segments, weights, options, survivors) if segments else []
    found = Excerpts.joined(parts)
    return Shortlist(
        melody, found.notes, found.windows(), found.track_ids, found.lines, found.skipped, segments
    )


def scan_lines(
    query: Floats, view: str, segment: IndexSegment, weights: Weights, has_octaves: bool = True
) -> LineCosts:
    """The linear scan of a line against the "plain" or "merged" view, with each line's prior."""
    arrays, pattern = segment.arrays, fine_steps(query)
    steps, lines = arrays[f"{view}.steps"], arrays["lines"]
    if not has_octaves:
        steps = np.array([within_tritone(steps[INTERVAL], FINENESS), steps[RATIO]])
    if not weights.interval:
        pattern, steps = _directions(pattern), _directions(steps)
    costs = _scan_costs(weights)
    at_each_note = scan(pattern, steps, arrays[f"{view}.openings"], costs)
    lowest, ends = best_of_each(at_each_note, arrays[f"{view}.starts"])
    surprise = np.log(np.sqrt(lines["total_start_weight"]) / lines["prior"])
    if view == "merged":
        ends = arrays["merged.origins"][ends]
    return LineCosts(lowest + costs.line_prior * surprise, ends)


def _best_excerpts(
    melody: Melody, segments: list[IndexSegment], weights: Weights, options: Options, survivors: int
) -> list[Excerpts]:
    """One for each segment. Lines are numbered through all the segments, since they compete."""
    masks = [segment.mask[segment.arrays["lines"]["track"]] for segment in segments]
    allowed = np.concatenate(masks)
    kept_lines, kept_ends = [np.zeros(0, int)], [np.zeros(0, int)]
    for found, count in _searches(melody, segments, weights, options.strict, survivors):
        costs = np.concatenate([each.costs for each in found])
        count = max(count, SURVIVORS_PER_RESULT * options.top)
        kept = np.flatnonzero(allowed & np.isfinite(costs))
        if len(kept) > count:
            kept = kept[np.argpartition(costs[kept], count)[:count]]
        kept_lines.append(kept)
        kept_ends.append(np.concatenate([each.ends for each in found])[kept])
    lines, ends = _distinct_places(np.concatenate(kept_lines), np.concatenate(kept_ends))

    longest = max(map(len, melody.readings))
    if options.strict:
        before, after = longest - 1, 1
    else:
        before, after = int(MAX_NOTES_PER_QUERY_NOTE * longest) + CONTEXT_NOTES, CONTEXT_NOTES
    first_lines, parts = starts_of([len(mask) for mask in masks]), []
    for segment, first, stop in zip(segments, first_lines[:-1], first_lines[1:], strict=True):
        own = (lines >= first) & (lines < stop)
        parts.append(
            excerpts_around(segment, lines[own] - first, ends[own], before=before, after=after)
        )
    return parts


def _searches(
    melody: Melody, segments: list[IndexSegment], weights: Weights, strict: bool, survivors: int
) -> Iterator[tuple[list[LineCosts], int]]:
    """For each way to search: its costs in every segment, and how many lines it keeps."""
    if strict:
        yield [_exact_occurrences(melody, segment) for segment in segments], survivors
        return
    line = melody.readings[0]
    scans = [("plain", reading) for reading in melody.readings]
    if weights.interval:
        merged, _ = merge_repeats(line)
        scans.append(("merged", merged))
    for view, query in scans:
        if len(query) >= FEWEST_NOTES:
            found = [scan_lines(query, view, s, weights, melody.has_octaves) for s in segments]
            yield found, survivors
    if weights.interval:
        yield [_shared_grams(line, s) for s in segments], min(SEED_SURVIVORS, survivors)


def _distinct_places(lines: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """In order, without those that end so near the one before that its window holds them."""
    order = np.lexsort((ends, lines))
    lines, ends = lines[order], ends[order]
    is_new = np.diff(lines, prepend=-1) > 0
    is_new |= np.diff(ends, prepend=0) > CONTEXT_NOTES // 2
    is_new[1:] |= np.diff(ends // CONTEXT_NOTES) != 0  # ends a long chain of near ones
    return lines[is_new], ends[is_new]


def _directions(steps: Ints) -> Ints:
    up_or_down = steps[INTERVAL].clip(-FINENESS, FINENESS)
    return np.array([DIRECTION_SEMITONES * up_or_down, steps[RATIO]])


def _scan_costs(weights: Weights) -> ScanCosts:
    """Only the balance of pitch and rhythm changes, so that sums still fit in 16 bits."""
    costs = ScanCosts(**FITTED["scan_costs"])
    pitch = weights.interval or min(weights.contour, 1)
    scale = max(pitch, RHYTHM_SCALE * weights.rhythm)
    return costs._replace(
        pitch=round(costs.pitch * pitch / scale),
        rhythm=round(costs.rhythm * weights.rhythm / scale),
    )


def _shared_grams(query: Floats, segment: IndexSegment) -> LineCosts:
    """The cost is minus the number of exact n-grams that agree on the place."""
    pattern = intervals(query)
    in_query, in_segment = rabin_karp.shared_grams(
        pattern, segment.arrays["symbols"], segment.arrays["hashes"], MAX_GRAM_OCCURRENCES
    )
    ends, votes = np.unique(in_segment + len(pattern) - 1 - in_query, return_counts=True)
    return _best_in_each_line(segment, ends, -votes)


def _exact_occurrences(melody: Melody, segment: IndexSegment) -> LineCosts:
    """Lines that hold the query's intervals and rhythm, so far as it has them, unchanged."""
    arrays, query = segment.arrays, melody.readings[0]
    pattern, symbols = intervals(query), arrays["symbols"]
    if melody.has_intervals and melody.has_octaves:
        places = rabin_karp.occurrences(pattern, symbols, arrays["hashes"])
    else:
        places = np.arange(max(len(symbols) - len(pattern) + 1, 0))
    ratios = fine_steps(query)[RATIO, 1:]
    for i, (interval, ratio) in enumerate(zip(pattern, ratios, strict=True)):
        theirs = symbols[places + i]
        same = theirs != LINE_BREAK
        if not melody.has_octaves:
            same &= (theirs - interval) % 12 == 0
        elif melody.has_pitch:
            same &= np.sign(theirs) == np.sign(interval)
        if melody.has_rhythm and i < len(ratios) - 1:  # a last note has no length to speak of
            same &= np.abs(arrays["plain.steps"][RATIO, places + i] - ratio) <= EXACT_RATIO_STEPS
        places = places[same]
    return _best_in_each_line(segment, places + len(pattern) - 1, np.zeros(len(places)))


def _best_in_each_line(segment: IndexSegment, ends: Ints, costs: Floats | Ints) -> LineCosts:
    order = np.lexsort((ends, costs))
    ends, costs = np.minimum(ends[order], len(segment.arrays["notes"]) - 1), costs[order]
    lines, best = np.unique(lines_at(segment, ends), return_index=True)
    count = len(segment.arrays["lines"])
    found = LineCosts(np.full(count, np.inf), np.zeros(count, np.int64))
    found.costs[lines] = costs[best]
    found.ends[lines] = ends[best]
    return found
