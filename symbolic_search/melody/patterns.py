"""Phrases that recur, approximately, after Rolland's FlExPat.

Phrases are joined where their edit distance is small. The one with the most neighbours is a
group's prototype, and its neighbours are the group. Shared hashes choose the phrases worth trying,
so the work grows with the catalogue and not with its square.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.matching import IndexSegment
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.linear_scan import ScanCosts, scan
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, OPENING
from songsearch._symbolic_search.melody.rabin_karp import GRAM, rolling_hashes
from songsearch._symbolic_search.melody.shortlist import LINE_BREAK, TRACK, TUNEFULNESS, passages
from songsearch._symbolic_search.melody.strings import fine_steps
from songsearch._transcribe.core.notes import Floats

TRIED_PHRASES, MOST_PLACES = 400, 2000
SCAN_LIMIT, EDIT_LIMIT = 6.0, 0.45  # for each note: the scan's units, nats
FEWEST_INTERVALS = 3  # different ones: a trill or a drone is no phrase
LEAST_TUNEFUL = 0.3
COSTS = edit.WRITTEN_COSTS._replace(mid_phrase=0.0, metre=0.0, degree=0.0)


class Occurrence(NamedTuple):
    track_id: str
    start: float
    end: float
    transposition: float  # semitones above the prototype
    distance: float  # nats a note


@dataclass(frozen=True)
class Group:
    prototype: Floats  # a line
    occurrences: list[Occurrence]  # the closest first

    @property
    def tracks(self) -> int:
        return len({occurrence.track_id for occurrence in self.occurrences})


def find_patterns(
    segments: list[IndexSegment], length: int, count: int, across: bool
) -> list[Group]:
    """With `across`, a group must span tracks, and those that span the most come first."""

    def size(group: Group) -> tuple[float, ...]:
        closeness = sum(1 - occurrence.distance for occurrence in group.occurrences)
        return (group.tracks, closeness) if across else (closeness,)

    stars = [Group(p, _occurrences(p, segments)) for p in _phrases(segments, length, across)]
    groups: list[Group] = []
    taken: dict[str, list[Occurrence]] = defaultdict(list)
    for star in sorted(stars, key=size, reverse=True):
        fresh = sum(not _overlaps(o, taken[o.track_id]) for o in star.occurrences)
        if (
            fresh >= max(2, len(star.occurrences) / 2)
            and star.tracks > across
            and len(groups) < count
        ):
            groups.append(star)
            for occurrence in star.occurrences:
                taken[occurrence.track_id].append(occurrence)
    return groups


def _phrases(segments: list[IndexSegment], length: int, across: bool) -> list[Floats]:
    """The different phrases whose grams are the most shared."""
    found: list[tuple[float, bytes, Floats]] = []
    for segment in (segment for segment in segments if len(segment.arrays["symbols"]) >= length):
        arrays, about = segment.arrays, segment.arrays["lines"]
        symbols, hashes = arrays["symbols"], rolling_hashes(arrays["symbols"])
        line = np.repeat(np.arange(len(about)), np.diff(arrays["plain.starts"]))
        track = about[line, TRACK].astype(np.int64)
        usable = segment.mask[track] & (about[line, TUNEFULNESS] > LEAST_TUNEFUL)
        holders = hashes[usable[: len(hashes)]].astype(np.int64)
        if across:  # a gram counts once in each track
            holders = np.unique(holders << 32 | track[: len(hashes)][usable[: len(hashes)]]) >> 32
        holders.sort()
        shared = np.log(
            np.maximum(
                np.searchsorted(holders, hashes, "right") - np.searchsorted(holders, hashes), 1
            )
        )
        worth = sliding_window_view(shared[1:], length - GRAM).mean(axis=1)
        worth = (
            (worth + 0.1) * (0.5 + arrays["notes"][: len(worth), OPENING]) * usable[: len(worth)]
        )
        for start in np.argsort(-worth, kind="stable")[: 20 * TRIED_PHRASES].tolist():
            steps = symbols[start + 1 : start + length]
            if (
                worth[start]
                and LINE_BREAK not in steps
                and len(set(steps.tolist())) >= FEWEST_INTERVALS
            ):
                found.append(
                    (worth[start], steps.tobytes(), arrays["notes"][start : start + length])
                )
    different: dict[bytes, Floats] = {}
    for _, key, phrase in sorted(found, key=lambda row: -row[0]):
        different.setdefault(key, phrase)
    return list(different.values())[:TRIED_PHRASES]


def _occurrences(phrase: Floats, segments: list[IndexSegment]) -> list[Occurrence]:
    scan_costs = ScanCosts(**FITTED["scan_costs"])._replace(mid_phrase=0, later_phrase=0)
    found = []
    for segment in segments:
        arrays = segment.arrays
        costs = scan(
            fine_steps(phrase), arrays["plain.steps"], arrays["plain.openings"], scan_costs
        )
        ends = np.flatnonzero(costs < SCAN_LIMIT * len(phrase))
        rows = np.searchsorted(arrays["plain.starts"], ends, side="right") - 1
        kept = np.flatnonzero(segment.mask[arrays["lines"][rows, TRACK].astype(int)])
        kept = kept[np.argsort(costs[ends[kept]], kind="stable")[:MOST_PLACES]]
        notes, ids, _, places = passages(segment, rows[kept], ends[kept], len(phrase) + 2, 1)
        edges = np.cumsum(places[:, 0]) - places[:, 0]
        windows = np.column_stack([edges, edges + places[:, 0], edges + places[:, 1]])
        reports = edit.align(phrase, notes, windows, COSTS)
        for i in np.flatnonzero(reports[:, edit.COST] < EDIT_LIMIT * len(phrase)):
            cost, first, last, key = reports[
                i, [edit.COST, edit.FIRST, edit.LAST, edit.KEY]
            ].tolist()
            start, end = (
                notes[edges[i] + int(first), ONSET],
                notes[edges[i] + int(last), [ONSET, DURATION]].sum(),
            )
            found.append(
                Occurrence(str(ids[i]), float(start), float(end), -key, cost / len(phrase))
            )
    apart: dict[str, list[Occurrence]] = defaultdict(list)
    for occurrence in sorted(found, key=lambda occurrence: occurrence.distance):
        if not _overlaps(occurrence, apart[occurrence.track_id]):
            apart[occurrence.track_id].append(occurrence)
    return sorted(
        (o for track in apart.values() for o in track),
        key=lambda o: (round(o.distance, 3), abs(o.transposition), o.start),
    )


def _overlaps(one: Occurrence, others: list[Occurrence]) -> bool:
    third = (one.end - one.start) / 3
    return any(min(one.end, other.end) - max(one.start, other.start) > third for other in others)
