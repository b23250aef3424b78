"""Phrases that recur approximately, found by star clustering.

Phrases are joined where their edit distance is small. The one with the most neighbours is a
group's prototype, and its neighbours are the group. Shared n-grams choose the phrases worth trying,
so the work grows with the catalogue and not with its square.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.index import LINE_BREAK, excerpts_around, lines_at
from songsearch._symbolic_search.melody.linear_scan import ScanCosts, scan
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, OPENING
from songsearch._symbolic_search.melody.rabin_karp import GRAM, rolling_hashes
from songsearch._symbolic_search.melody.strings import fine_steps
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.notes import Floats

TRIED_PHRASES = 400
TRIED_STARTS = 20 * TRIED_PHRASES  # in a segment: many give the same phrase, or none
MIN_TUNEFULNESS = 0.3
MIN_DISTINCT_INTERVALS = 3  # a trill or a drone is no phrase
# These keep in the running a phrase that shares no n-gram, and one that starts in mid-phrase.
LOG_COUNT_FLOOR = 0.1
OPENING_FLOOR = 0.5

MAX_ALIGNED_PLACES = 2000  # for one phrase in one segment
MAX_SCAN_COST_PER_NOTE = 6.0
MAX_NATS_PER_NOTE = 0.45
EXTRA_NOTES = 2  # that an occurrence's window has beyond the phrase's length
COSTS = edit.WRITTEN_COSTS._replace(mid_phrase=0.0, metre=0.0, degree=0.0)

OVERLAP_PARTS = 3  # an occurrence that shares over one part in so many with another is the same
# A group needs this many occurrences, and this share of them, outside the groups before it.
MIN_NEW_OCCURRENCES = 2
MIN_NEW_SHARE = 0.5
TRACK_BITS = 32  # a hash is packed above its track's number


@dataclass(frozen=True)
class Occurrence:
    track_id: str
    start: float  # seconds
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


@dataclass(frozen=True)
class _Candidate:
    phrase: Floats
    intervals: bytes
    merit: float


def find_patterns(
    segments: list[IndexSegment], length: int, count: int, across: bool
) -> list[Group]:
    """Up to `count` groups of phrases of `length` notes, the largest first.

    With `across`, a group must span tracks, and those that span the most come first.
    """

    def size(group: Group) -> tuple[float, ...]:
        closeness = sum(1 - occurrence.distance for occurrence in group.occurrences)
        return (group.tracks, closeness) if across else (closeness,)

    stars = [Group(p, _occurrences(p, segments)) for p in _prototypes(segments, length, across)]
    min_tracks = 2 if across else 1
    groups: list[Group] = []
    taken: dict[str, list[Occurrence]] = defaultdict(list)
    for star in sorted(stars, key=size, reverse=True):
        if len(groups) >= count:
            break
        new = [each for each in star.occurrences if not _overlaps(each, taken[each.track_id])]
        min_new = max(MIN_NEW_OCCURRENCES, MIN_NEW_SHARE * len(star.occurrences))
        if len(new) >= min_new and star.tracks >= min_tracks:
            groups.append(star)
            for occurrence in star.occurrences:
                taken[occurrence.track_id].append(occurrence)
    return groups


def _prototypes(segments: list[IndexSegment], length: int, across: bool) -> list[Floats]:
    """The different phrases whose n-grams are the most shared."""
    candidates = [each for segment in segments for each in _candidates(segment, length, across)]
    distinct: dict[bytes, Floats] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.merit):
        distinct.setdefault(candidate.intervals, candidate.phrase)
    return list(distinct.values())[:TRIED_PHRASES]


def _candidates(segment: IndexSegment, length: int, across: bool) -> Iterator[_Candidate]:
    notes, symbols = segment.arrays["notes"], segment.arrays["symbols"]
    if len(symbols) < length:
        return
    merits = _merits(segment, length, across)
    for start in np.argsort(-merits, kind="stable")[:TRIED_STARTS].tolist():
        steps = symbols[start + 1 : start + length]
        if not merits[start] or LINE_BREAK in steps:
            continue
        if len(set(steps.tolist())) >= MIN_DISTINCT_INTERVALS:
            yield _Candidate(notes[start : start + length], steps.tobytes(), merits[start])


def _merits(segment: IndexSegment, length: int, across: bool) -> Floats:
    """For the phrase that starts at each note, how promising it is; 0 if it may not be used."""
    arrays, lines = segment.arrays, segment.arrays["lines"]
    line_lengths = np.diff(arrays["plain.starts"])
    is_usable_line = segment.mask[lines["track"]] & (lines["tunefulness"] > MIN_TUNEFULNESS)
    is_usable = np.repeat(is_usable_line, line_lengths)
    hashes = rolling_hashes(arrays["symbols"])
    counted = np.flatnonzero(is_usable[: len(hashes)])
    grams = hashes[counted].astype(np.int64)
    if across:  # an n-gram counts once in each track
        tracks = np.repeat(lines["track"], line_lengths)[counted]
        grams = np.unique(grams << TRACK_BITS | tracks) >> TRACK_BITS
    grams.sort()
    counts = np.searchsorted(grams, hashes, "right") - np.searchsorted(grams, hashes)
    log_counts = np.log(np.maximum(counts, 1))
    sharing = sliding_window_view(log_counts[1:], length - GRAM).mean(axis=1)
    openings = arrays["notes"][: len(sharing), OPENING]
    merits = (sharing + LOG_COUNT_FLOOR) * (OPENING_FLOOR + openings)
    return np.where(is_usable[: len(merits)], merits, 0)


def _occurrences(phrase: Floats, segments: list[IndexSegment]) -> list[Occurrence]:
    """The closest first. Of several that overlap, only the closest is kept."""
    found = [each for segment in segments for each in _occurrences_in(segment, phrase)]
    by_track: dict[str, list[Occurrence]] = defaultdict(list)
    for occurrence in sorted(found, key=lambda occurrence: occurrence.distance):
        if not _overlaps(occurrence, by_track[occurrence.track_id]):
            by_track[occurrence.track_id].append(occurrence)
    return sorted(
        (each for own in by_track.values() for each in own),
        key=lambda each: (round(each.distance, 3), abs(each.transposition), each.start),
    )


def _occurrences_in(segment: IndexSegment, phrase: Floats) -> Iterator[Occurrence]:
    arrays = segment.arrays
    scan_costs = ScanCosts(**FITTED["scan_costs"])._replace(mid_phrase=0, later_phrase=0)
    costs = scan(fine_steps(phrase), arrays["plain.steps"], arrays["plain.openings"], scan_costs)
    ends = np.flatnonzero(costs < MAX_SCAN_COST_PER_NOTE * len(phrase))
    lines = lines_at(segment, ends)
    kept = np.flatnonzero(segment.mask[arrays["lines"]["track"][lines]])
    kept = kept[np.argsort(costs[ends[kept]], kind="stable")[:MAX_ALIGNED_PLACES]]
    excerpts = excerpts_around(
        segment, lines[kept], ends[kept], before=len(phrase) + EXTRA_NOTES, after=1
    )
    windows = excerpts.windows()
    reports = edit.align(phrase, excerpts.notes, windows, COSTS)
    for i in np.flatnonzero(reports[:, edit.COST] < MAX_NATS_PER_NOTE * len(phrase)):
        report = reports[i].tolist()
        start, stop, _ = windows[i]
        notes = excerpts.notes[start:stop]
        first, last = notes[int(report[edit.FIRST])], notes[int(report[edit.LAST])]
        yield Occurrence(
            track_id=str(excerpts.track_ids[i]),
            start=float(first[ONSET]),
            end=float(last[ONSET] + last[DURATION]),
            transposition=-report[edit.KEY],
            distance=report[edit.COST] / len(phrase),
        )


def _overlaps(one: Occurrence, others: list[Occurrence]) -> bool:
    allowed = (one.end - one.start) / OVERLAP_PARTS
    return any(min(one.end, other.end) - max(one.start, other.start) > allowed for other in others)
