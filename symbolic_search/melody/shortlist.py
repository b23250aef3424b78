"""The index of melodic lines, and the places in it that are worth aligning in full."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.matching import (
    Arrays,
    IndexSegment,
    TrackFeatures,
    starts_of,
)
from songsearch._symbolic_search.melody import rabin_karp
from songsearch._symbolic_search.melody.costs import usable_weights
from songsearch._symbolic_search.melody.linear_scan import (
    OPENING_STEPS,
    ScanCosts,
    best_of_each,
    scan,
)
from songsearch._symbolic_search.melody.lines import (
    COLUMNS,
    FEWEST_NOTES,
    ONSET,
    OPENING,
    PITCH,
    tunefulness,
)
from songsearch._symbolic_search.melody.strings import (
    FINENESS,
    fine_steps,
    intervals,
    merge_repeats,
    within_tritone,
)
from songsearch._symbolic_search.query import Melody, Options
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Floats, Ints

SURVIVORS = 120  # lines from each scan
SEEDS, COMMON_GRAM = 20, 2000  # lines from hashing; occurrences beyond which a gram is no clue
LINE_BREAK = 127  # an interval that no query has, so that no gram spans two lines
NEARLY = 0.85  # of its intervals, which a passage shares with a repeat
CONTEXT = 8  # notes around a place that its alignment may use


@dataclass(frozen=True)
class Shortlist:
    melody: Melody
    notes: Floats  # the surroundings of every place, end to end
    windows: Ints  # rows (first, last, expected end) into `notes`
    track_ids: NDArray[np.str_]
    lines: Floats  # for each window, its row of the index's "lines"
    skipped: Ints  # notes of its line before each window
    segments: list[IndexSegment]

    @cached_property
    def compared_notes(self) -> Floats:
        """For a query without octaves, each note is the nearest to the last, as the query's are."""
        if self.melody.has_octaves:
            return self.notes
        notes = self.notes.copy()
        notes[:, PITCH] = np.cumsum(
            within_tritone(np.diff(notes[:, PITCH], prepend=0)), dtype=float
        )
        return notes


TRACK, SHARE, TUNEFULNESS, OPENINGS, RECORDED = range(5)  # the columns of "lines"
Passages = tuple[Floats, NDArray[np.str_], Floats, Ints]  # notes, ids, lines, places
_NO_PASSAGES: Passages = (
    np.zeros((0, COLUMNS), np.float32), np.zeros(0, str),
    np.zeros((0, 5), np.float32), np.zeros((0, 3), int),
)  # fmt: skip


def index_lines(tracks: list[TrackFeatures]) -> Arrays:
    lines = [line for track in tracks for line in track.lines]
    about = []
    for number, track in enumerate(tracks):
        tuneful = np.array([tunefulness(line) for line in track.lines])
        shares = (0.03 + tuneful**2) / (0.03 + tuneful**2).sum()
        for line, share, tune in zip(track.lines, shares, tuneful, strict=True):
            about.append((number, share, tune, start_weights(line).sum(), track.is_recording))
    merged = [merge_repeats(line) for line in lines]
    starts = starts_of([len(line) for line in lines])
    notes = np.concatenate([np.zeros((0, COLUMNS), np.float32), *lines])
    symbols = _joined([np.append(LINE_BREAK, intervals(line)) for line in lines], np.int8)
    origins = _joined(
        [at + first for (_, first), at in zip(merged, starts, strict=False)], np.int32
    )
    openings = (OPENING_STEPS * notes[:, OPENING]).astype(np.int8)
    return {
        "indexed": np.array([bool(track.lines) for track in tracks]),
        "lines": np.array(about, np.float32).reshape(-1, 5),
        "notes": notes,
        "symbols": symbols,
        "hashes": rabin_karp.build_table(symbols),
        "plain.starts": starts,
        "plain.steps": _steps(lines),
        "plain.openings": openings,
        "merged.starts": starts_of([len(line) for line, _ in merged]),
        "merged.steps": _steps([line for line, _ in merged]),
        "merged.openings": openings[origins],
        "merged.origins": origins,
    }


def start_weights(line: Floats) -> Floats:
    """How likely a person is to start at each note, up to a factor."""
    return np.exp(3 * np.minimum(line[:, OPENING], 0.7))


def _joined(parts: list[Ints], dtype: type[np.integer]) -> Ints:
    return np.concatenate([np.zeros(0, dtype), *parts]).astype(dtype)


def _steps(lines: list[Floats]) -> Ints:
    return np.concatenate([np.zeros((2, 0), np.int16), *map(fine_steps, lines)], axis=1)


def shortlist(
    melody: Melody, segments: list[IndexSegment], options: Options, survivors: int = SURVIVORS
) -> Shortlist:
    segments = [segment for segment in segments if len(segment.arrays["lines"])]
    line, weights = melody.readings[0], usable_weights(melody, options.weights)
    if options.strict:
        sources = [([_exact(melody, segment) for segment in segments], survivors)]
    else:
        views = [("plain", reading) for reading in melody.readings]
        if weights.interval:
            views.append(("merged", merge_repeats(line)[0]))
        sources = [
            (
                [scanned(sung, view, segment, weights, melody.has_octaves) for segment in segments],
                survivors,
            )
            for view, sung in views
            if len(sung) >= FEWEST_NOTES
        ]
        if weights.interval:
            sources.append(
                ([_seeded(line, segment) for segment in segments], min(SEEDS, survivors))
            )

    mask = [segment.mask[segment.arrays["lines"][:, TRACK].astype(int)] for segment in segments]
    allowed = np.concatenate([np.zeros(0, bool), *mask])
    chosen = [np.zeros((0, 2), int)]
    for found, count in sources if segments else ():
        costs, places = (np.concatenate(column) for column in zip(*found, strict=True))
        usable = np.flatnonzero(allowed & np.isfinite(costs))
        if len(usable) > (kept := max(count, 2 * options.top)):
            usable = usable[np.argpartition(costs[usable], kept)[:kept]]
        chosen.append(np.column_stack([usable, places[usable]]))
    numbers, ends = np.concatenate(chosen).T
    order = np.lexsort((ends, numbers))
    numbers, ends = numbers[order], ends[order]
    apart = (np.diff(numbers, prepend=-1) > 0) | (np.diff(ends, prepend=0) > CONTEXT // 2)
    apart[1:] |= ends[1:] // CONTEXT != ends[:-1] // CONTEXT

    longest = max(map(len, melody.readings))
    reach = (longest - 1, 1) if options.strict else (int(1.3 * longest) + CONTEXT, CONTEXT)
    first_lines = starts_of([len(lines) for lines in mask])
    parts = [_NO_PASSAGES]
    for segment, first, last in zip(segments, first_lines, first_lines[1:], strict=False):
        here = apart & (numbers >= first) & (numbers < last)
        parts.append(passages(segment, numbers[here] - first, ends[here], *reach))
    notes, ids, lines, places = map(np.concatenate, zip(*parts, strict=True))
    sizes, ends, skipped = places.T
    edges = starts_of(sizes.tolist())
    windows = np.column_stack([edges[:-1], edges[1:], edges[:-1] + ends])
    return Shortlist(melody, notes, windows, ids, lines, skipped, segments)


def recurrences(found: Shortlist, window: int, passage: Floats) -> list[float]:
    """The seconds at which a window's track has nearly the intervals of a passage."""
    track, pattern = int(found.lines[window, TRACK]), intervals(passage)
    name = found.track_ids[window]
    segment = next(s for s in found.segments if name in s.ids[track:][:1] and s.mask[track])
    lines = np.searchsorted(segment.arrays["lines"][:, TRACK], [track, track + 1])
    first, last = segment.arrays["plain.starts"][lines]
    windows = sliding_window_view(segment.arrays["symbols"][first:last], len(pattern) + 1)[:, 1:]
    same = (windows == pattern).sum(axis=1) >= NEARLY * len(pattern)
    same &= (windows != LINE_BREAK).all(axis=1)
    return list(segment.arrays["notes"][first + np.flatnonzero(same), ONSET].tolist())


def passages(segment: IndexSegment, rows: Ints, ends: Ints, before: int, after: int) -> Passages:
    starts, lines = segment.arrays["plain.starts"], segment.arrays["lines"][rows]
    first, last = (
        np.maximum(starts[rows], ends - before),
        np.minimum(starts[rows + 1], ends + after),
    )
    notes = segment.arrays["notes"].take(rabin_karp.expand_ranges(first, last)[1], axis=0)
    places = np.column_stack([last - first, ends - first, first - starts[rows]])
    return notes, segment.ids[lines[:, TRACK].astype(int)], lines, places


def scanned(
    query: Floats, view: str, segment: IndexSegment, weights: Weights, has_octaves: bool = True
) -> tuple[Floats, Ints]:
    """Each line's lowest cost, and the note where that alignment ends."""
    arrays, pattern, c = segment.arrays, fine_steps(query), ScanCosts(**FITTED["scan_costs"])
    steps, lines = arrays[f"{view}.steps"], arrays["lines"]
    if not has_octaves:
        steps = np.array([within_tritone(steps[0], FINENESS), steps[1]])
    if not weights.interval:  # only the direction counts
        pattern[0] = 2 * pattern[0].clip(-FINENESS, FINENESS)
        steps = np.array([2 * steps[0].clip(-FINENESS, FINENESS), steps[1]])
    pitch = weights.interval or min(weights.contour, 1)
    scale = max(pitch, weights.rhythm / 2)
    c = c._replace(
        pitch=round(c.pitch * pitch / scale), rhythm=round(c.rhythm * weights.rhythm / scale)
    )
    costs = scan(pattern, steps, arrays[f"{view}.openings"], c)
    lowest, places = best_of_each(costs, arrays[f"{view}.starts"])
    lowest = lowest + c.line_prior * np.log(np.sqrt(lines[:, OPENINGS]) / lines[:, SHARE])
    return lowest, arrays["merged.origins"][places] if view == "merged" else places


def _seeded(query: Floats, segment: IndexSegment) -> tuple[Floats, Ints]:
    """Minus the number of exact grams that each line shares with the query."""
    arrays, pattern = segment.arrays, intervals(query)
    at, places = rabin_karp.shared_grams(pattern, arrays["symbols"], arrays["hashes"], COMMON_GRAM)
    ends, votes = np.unique(places + len(pattern) - 1 - at, return_counts=True)
    return _per_line(ends, -votes, arrays)


def _exact(melody: Melody, segment: IndexSegment) -> tuple[Floats, Ints]:
    """Lines that hold the query's intervals and rhythm, so far as it has them, unchanged."""
    arrays, query = segment.arrays, melody.readings[0]
    pattern, symbols = intervals(query), arrays["symbols"]
    if melody.has_intervals and melody.has_octaves:
        places = rabin_karp.occurrences(pattern, symbols, arrays["hashes"])
    else:
        places = np.arange(max(len(symbols) - len(pattern) + 1, 0))
    ratios = fine_steps(query)[1, 1:]
    for i, (interval, ratio) in enumerate(zip(pattern, ratios, strict=True)):
        same = symbols[places + i] != LINE_BREAK
        if not melody.has_octaves:
            same &= (symbols[places + i] - interval) % 12 == 0
        elif melody.has_pitch:
            same &= np.sign(symbols[places + i]) == np.sign(interval)
        if melody.has_rhythm and i < len(ratios) - 1:  # a last note has no length to speak of
            same &= np.abs(arrays["plain.steps"][1, places + i] - ratio) <= FINENESS // 4
        places = places[same]
    return _per_line(places + len(pattern) - 1, np.zeros(len(places)), arrays)


def _per_line(ends: Ints, costs: Floats | Ints, arrays: Arrays) -> tuple[Floats, Ints]:
    starts = arrays["plain.starts"]
    order = np.lexsort((ends, costs))
    ends, costs = np.minimum(ends[order], starts[-1] - 1), costs[order]
    lines, best = np.unique(np.searchsorted(starts, ends, side="right") - 1, return_index=True)
    lowest, places = np.full(len(starts) - 1, np.inf), np.zeros(len(starts) - 1, np.int64)
    lowest[lines], places[lines] = costs[best], ends[best]
    return lowest, places
