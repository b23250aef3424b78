"""The index of melodic lines, and the places in it that are worth aligning in full."""

from dataclasses import dataclass

import numpy as np

from symbolic_search import rabin_karp
from symbolic_search.lines import COLUMNS, FEWEST_NOTES, OPENING, tunefulness
from symbolic_search.matching import Arrays, Melody, Query, Shelf, Symbols, starts_of
from symbolic_search.scan import best_of_each, scan
from symbolic_search.strings import FINENESS, fine_steps, intervals, merge_repeats
from symbolic_search.weights import Weights
from transcribe.notes import Floats, Ints

SURVIVORS = 70  # lines from each scan
SEEDS, COMMON_GRAM = 20, 2000  # lines from hashing; occurrences beyond which a gram is no clue
MID_PHRASE_COST, UNTUNEFUL_COST = 12, 16  # in the scan's units
LINE_BREAK = 127  # an interval that no query has, so that no gram spans two lines
CONTEXT = 8  # notes around a place that its alignment may use


@dataclass(frozen=True)
class Shortlist:
    melody: Melody
    notes: Floats  # the surroundings of every place, end to end
    windows: Ints  # rows (first, last, expected end) into `notes`
    track_ids: list[str]
    lines: Floats  # for each window, its row of the index's "lines"
    skipped: Ints  # notes of its line before each window
    searched: int  # notes in all the lines searched


TRACK, SHARE, TUNEFULNESS, OPENINGS, RECORDED = range(5)  # the columns of "lines"


def index_lines(tracks: list[Symbols]) -> Arrays:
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
    start_costs = (MID_PHRASE_COST * (1 - notes[:, OPENING])).astype(np.int16)
    return {
        "lines": np.array(about, np.float32).reshape(-1, 5),
        "notes": notes,
        "symbols": symbols,
        "hashes": rabin_karp.build_table(symbols),
        "plain.starts": starts,
        "plain.steps": _steps(lines),
        "plain.start_costs": start_costs,
        "merged.starts": starts_of([len(line) for line, _ in merged]),
        "merged.steps": _steps([line for line, _ in merged]),
        "merged.start_costs": start_costs[origins],
        "merged.origins": origins,
    }


def start_weights(line: Floats) -> Floats:
    """How likely a person is to start at each note, up to a factor."""
    return np.exp(3 * np.minimum(line[:, OPENING], 0.7))


def _joined(parts: list[Ints], dtype: type[np.integer]) -> Ints:
    return np.concatenate([np.zeros(0, dtype), *parts]).astype(dtype)


def _steps(lines: list[Floats]) -> Ints:
    return np.concatenate([np.zeros((2, 0), np.int16), *map(fine_steps, lines)], axis=1)


def shortlist(melody: Melody, shelves: list[Shelf], weights: Weights, query: Query) -> Shortlist:
    shelves = [shelf for shelf in shelves if len(shelf.arrays["lines"])]
    line = melody.readings[0]
    if query.strict:
        sources = [([_exact(melody, shelf) for shelf in shelves], SURVIVORS)]
    else:
        views = [("plain", reading) for reading in melody.readings]
        if weights.interval:
            views.append(("merged", merge_repeats(line)[0]))
        sources = [
            ([_scanned(sung, view, shelf, weights) for shelf in shelves], SURVIVORS)
            for view, sung in views
            if len(sung) >= FEWEST_NOTES
        ]
        if weights.interval:
            sources.append(([_seeded(line, shelf) for shelf in shelves], SEEDS))

    wanted = [shelf.wanted[shelf.arrays["lines"][:, TRACK].astype(int)] for shelf in shelves]
    first_lines = starts_of([len(lines) for lines in wanted])
    ends: dict[int, list[int]] = {}
    for found, count in sources if shelves else ():
        costs, places = (np.concatenate(column) for column in zip(*found, strict=True))
        usable = np.flatnonzero(np.concatenate(wanted) & np.isfinite(costs))
        if len(usable) > (kept := max(count, 2 * query.top)):
            usable = usable[np.argpartition(costs[usable], kept)[:kept]]
        for number, place in zip(usable.tolist(), places[usable].tolist(), strict=True):
            if all(abs(place - other) > CONTEXT // 2 for other in ends.setdefault(number, [])):
                ends[number].append(place)

    reach = int(1.5 * max(map(len, melody.readings))) + CONTEXT
    passages, expected, ids, about, skipped = [], [], [], [], []
    for number in sorted(ends):
        on = int(np.searchsorted(first_lines, number, side="right")) - 1
        arrays, row = shelves[on].arrays, number - first_lines[on]
        line_start, line_end = arrays["plain.starts"][row : row + 2].tolist()
        for end in ends[number]:
            first, last = max(line_start, end - reach), min(line_end, end + CONTEXT)
            if query.strict:
                first, last = end + 1 - len(line), end + 1
            passages.append(arrays["notes"][first:last])
            expected.append(end - first)
            skipped.append(first - line_start)
            about.append(arrays["lines"][row])
            ids.append(str(shelves[on].ids[int(about[-1][TRACK])]))
    starts = starts_of([len(passage) for passage in passages])
    sizes = (np.diff(shelf.arrays["plain.starts"]) for shelf in shelves)
    return Shortlist(
        melody=melody,
        notes=np.concatenate([np.zeros((0, COLUMNS), np.float32), *passages]),
        windows=np.column_stack([starts[:-1], starts[1:], starts[:-1] + expected]).astype(np.int64),
        track_ids=ids,
        lines=np.array(about).reshape(-1, 5),
        skipped=np.array(skipped, int),
        searched=sum(int(size @ lines) for size, lines in zip(sizes, wanted, strict=True)),
    )


def _scanned(query: Floats, view: str, shelf: Shelf, weights: Weights) -> tuple[Floats, Ints]:
    """Each line's lowest cost, and the note where that alignment ends."""
    arrays, pattern = shelf.arrays, fine_steps(query)
    steps = arrays[f"{view}.steps"]
    if not weights.interval:  # only the direction counts
        pattern[0] = 2 * pattern[0].clip(-FINENESS, FINENESS)
        steps = np.array([2 * steps[0].clip(-FINENESS, FINENESS), steps[1]])
    pitch = weights.interval or min(weights.contour, 1)
    scale = max(pitch, weights.rhythm / 2)
    costs = scan(
        pattern, steps, arrays[f"{view}.start_costs"],
        round(8 * pitch / scale), round((5 if pitch else 8) * weights.rhythm / scale),
    )  # fmt: skip
    lowest, places = best_of_each(costs, arrays[f"{view}.starts"])
    lowest = lowest + UNTUNEFUL_COST * (1 - arrays["lines"][:, TUNEFULNESS])
    return lowest, arrays["merged.origins"][places] if view == "merged" else places


def _seeded(query: Floats, shelf: Shelf) -> tuple[Floats, Ints]:
    """Minus the number of exact grams that each line shares with the query."""
    arrays, pattern = shelf.arrays, intervals(query)
    at, places = rabin_karp.shared_grams(pattern, arrays["symbols"], arrays["hashes"], COMMON_GRAM)
    ends, votes = np.unique(places + len(pattern) - 1 - at, return_counts=True)
    return _per_line(ends, -votes, arrays)


def _exact(melody: Melody, shelf: Shelf) -> tuple[Floats, Ints]:
    """Lines that hold the query's intervals and rhythm, so far as it has them, unchanged."""
    arrays, query = shelf.arrays, melody.readings[0]
    pattern, symbols = intervals(query), arrays["symbols"]
    if melody.has_intervals:
        places = rabin_karp.occurrences(pattern, symbols, arrays["hashes"])
    else:
        places = np.arange(max(len(symbols) - len(pattern) + 1, 0))
    ratios = fine_steps(query)[1, 1:]
    for i, (interval, ratio) in enumerate(zip(pattern, ratios, strict=True)):
        same = symbols[places + i] != LINE_BREAK
        if melody.has_pitch:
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
