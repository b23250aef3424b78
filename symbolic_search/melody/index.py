"""The index of melodic lines. A segment's lines lie end to end, in these arrays:

- "lines": a LINE record for each.
- "notes": shape (notes, COLUMNS).
- "symbols": the interval into each note, and "hashes": their Rabin-Karp table.
- "VIEW.starts", "VIEW.steps" and "VIEW.openings": what the linear scan reads. The view "plain" has
  every note. In "merged" repeated notes are one, and "merged.origins" leads back to the first.
"""

from dataclasses import dataclass, fields

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from songsearch._symbolic_search.melody import rabin_karp
from songsearch._symbolic_search.melody.linear_scan import OPENING_STEPS
from songsearch._symbolic_search.melody.lines import (
    COLUMNS,
    MAX_INNER_OPENING,
    ONSET,
    OPENING,
    tunefulness,
)
from songsearch._symbolic_search.melody.strings import fine_steps, intervals, merge_repeats
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures, starts_of
from songsearch._transcribe.core.notes import Floats, Ints

LINE_BREAK = 127  # an interval that no query has, so that no n-gram spans two lines
LINE_PRIOR_FLOOR = 0.03  # even a line with no tune is sometimes hummed
OPENING_NATS = 3  # for each unit of OPENING: people start where phrases do
REPEAT_SHARE = 0.85  # of its intervals, which a passage has in common with a repeat

LineRecords = NDArray[np.void]
LINE = np.dtype(
    [
        ("track", np.int32),  # its track's number in the segment
        ("prior", np.float32),  # the probability that a hum of that track follows this line
        ("tunefulness", np.float32),
        ("total_start_weight", np.float32),
        ("is_recording", np.bool_),
    ],
    align=True,
)


@dataclass(frozen=True)
class Excerpts:
    """Stretches of indexed lines. Every field but `notes` has one value for each."""

    notes: Floats  # all of them, end to end
    track_ids: NDArray[np.str_]
    lines: LineRecords
    lengths: Ints  # notes
    ends: Ints  # the note of the excerpt on which a match is expected to end
    skipped: Ints  # notes of its line before it

    @classmethod
    def joined(cls, parts: list["Excerpts"]) -> "Excerpts":
        parts, names = parts or [_NO_EXCERPTS], [field.name for field in fields(cls)]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})

    def windows(self) -> Ints:
        """Rows (first, stop, expected last) into `notes`, as edit_distance.align takes them."""
        stops = np.cumsum(self.lengths)
        starts = stops - self.lengths
        return np.column_stack([starts, stops, starts + self.ends])


_NO_EXCERPTS = Excerpts(
    notes=np.zeros((0, COLUMNS), np.float32),
    track_ids=np.zeros(0, str),
    lines=np.zeros(0, LINE),
    lengths=np.zeros(0, int),
    ends=np.zeros(0, int),
    skipped=np.zeros(0, int),
)


def index_lines(tracks: list[TrackFeatures]) -> Arrays:
    lines = [line for track in tracks for line in track.lines]
    starts = starts_of([len(line) for line in lines])
    notes = np.concatenate([np.zeros((0, COLUMNS), np.float32), *lines])
    symbols = _joined([np.append(LINE_BREAK, intervals(line)) for line in lines], np.int8)
    openings = (OPENING_STEPS * notes[:, OPENING]).astype(np.int8)
    merged_lines, run_starts = [], []
    for line, start in zip(lines, starts[:-1], strict=True):
        merged, runs = merge_repeats(line)
        merged_lines.append(merged)
        run_starts.append(start + runs)
    origins = _joined(run_starts, np.int32)
    return {
        "indexed": np.array([bool(track.lines) for track in tracks]),
        "lines": _line_records(tracks),
        "notes": notes,
        "symbols": symbols,
        "hashes": rabin_karp.build_table(symbols),
        "plain.starts": starts,
        "plain.steps": _steps(lines),
        "plain.openings": openings,
        "merged.starts": starts_of([len(line) for line in merged_lines]),
        "merged.steps": _steps(merged_lines),
        "merged.openings": openings[origins],
        "merged.origins": origins,
    }


def start_weights(line: Floats) -> Floats:
    """How likely a person is to start at each note, up to a factor."""
    return np.exp(OPENING_NATS * np.minimum(line[:, OPENING], MAX_INNER_OPENING))


def lines_at(segment: IndexSegment, places: Ints) -> Ints:
    """The number of the line that holds each of some notes of the segment."""
    return np.searchsorted(segment.arrays["plain.starts"], places, side="right") - 1


def excerpts_around(
    segment: IndexSegment, line_numbers: Ints, ends: Ints, *, before: int, after: int
) -> Excerpts:
    """The notes `end - before : end + after` for each of `ends`, cut off where its line is."""
    starts, lines = segment.arrays["plain.starts"], segment.arrays["lines"].take(line_numbers)
    first = np.maximum(starts[line_numbers], ends - before)
    stop = np.minimum(starts[line_numbers + 1], ends + after)
    _, places = rabin_karp.expand_ranges(first, stop)
    return Excerpts(
        notes=segment.arrays["notes"].take(places, axis=0),
        track_ids=segment.ids[lines["track"]],
        lines=lines,
        lengths=stop - first,
        ends=ends - first,
        skipped=first - starts[line_numbers],
    )


def repeats_in(segment: IndexSegment, track: int, passage: Floats) -> list[float]:
    """The seconds at which a track has nearly the intervals of a passage."""
    arrays, pattern = segment.arrays, intervals(passage)
    own_lines = np.searchsorted(arrays["lines"]["track"], [track, track + 1])
    first, stop = arrays["plain.starts"][own_lines]
    windows = sliding_window_view(arrays["symbols"][first:stop], len(pattern) + 1)[:, 1:]
    is_repeat = np.count_nonzero(windows == pattern, axis=1) >= REPEAT_SHARE * len(pattern)
    is_repeat &= (windows != LINE_BREAK).all(axis=1)
    return list(arrays["notes"][first + np.flatnonzero(is_repeat), ONSET].tolist())


def _line_records(tracks: list[TrackFeatures]) -> LineRecords:
    records = []
    for number, track in enumerate(tracks):
        tuneful = np.array([tunefulness(line) for line in track.lines])
        odds = LINE_PRIOR_FLOOR + tuneful**2
        for line, prior, tune in zip(track.lines, odds / odds.sum(), tuneful, strict=True):
            records.append((number, prior, tune, start_weights(line).sum(), track.is_recording))
    return np.array(records, LINE)


def _joined(parts: list[Ints], dtype: type[np.integer]) -> Ints:
    return np.concatenate([np.zeros(0, dtype), *parts]).astype(dtype)


def _steps(lines: list[Floats]) -> Ints:
    return np.concatenate([np.zeros((2, 0), np.int16), *map(fine_steps, lines)], axis=1)
