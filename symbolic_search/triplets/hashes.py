"""Hashes of note triplets that vote on a time offset, after Arzt and others (2012).

Every note anchors several triplets, so a missing note loses only some of them. A key holds the two
intervals and the time ratio in its high bits, and the anchor's pitch and the triplet's length in
its low bits: one sorted table serves a search for these very notes and one in any key and tempo.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from songsearch._symbolic_search.melody.rabin_karp import expand_ranges
from songsearch._symbolic_search.segments import Arrays, IndexSegment, starts_of
from songsearch._transcribe.core.notes import Floats, Ints, Notes

ONSET, PITCH = range(2)  # the columns of points

LOOK_AHEAD_NOTES = 32  # among which an anchor finds its neighbours
TRACK_NEIGHBOURS = 4
QUERY_NEIGHBOURS = 6
SHORTEST_GAP_SECONDS = 0.06
LONGEST_GAP_SECONDS = 4.0
WIDEST_LEAP_SEMITONES = 32
SEMITONES_PER_SECOND = 16  # weighs pitch against time when neighbours are chosen
RATIO_BINS = 10  # from 0 to 1
LENGTH_BINS = 16  # in a doubling
PITCH_SHIFT = 7  # bits
RATIO_SHIFT = 14
INTERVALS_SHIFT = 18
COMMON_KEY = 1500  # occurrences in a segment beyond which a key is no clue
MOST_TRANSPOSITION_SEMITONES = 12
EXACT_CELL_SECONDS = 0.15  # in which votes are counted
LOOSE_CELL_SECONDS = 1.5
FEWEST_VOTES = 2


@dataclass(frozen=True)
class Triplets:
    keys: Ints  # without the ratio
    ratios: Floats  # the second note's place in time between the others, in RATIO_BINS
    anchors: Ints

    def keys_with_ratio(self, nudge: float = 0) -> Ints:
        return self.keys | (self.ratios + nudge).astype(np.int32) << RATIO_SHIFT


@dataclass(frozen=True)
class Candidate:
    track_id: str
    points: Floats  # the track's
    transposition: int
    tempo: float
    votes: Floats  # rows (second in the query, second in the track)
    searched_tracks: int = 0
    searched_notes: int = 0


def points(notes: Notes) -> Floats:
    """Rows (onset, whole pitch), with doubled notes once."""
    pitched = notes[~notes["is_drum"]]
    rows = np.column_stack([pitched["onset"].round(3), pitched["pitch"].round()])
    return np.unique(rows, axis=0).astype(np.float32)


def index_points(tracks: list[Floats]) -> Arrays:
    starts = starts_of([len(rows) for rows in tracks])
    postings = [np.zeros(0, np.int64)]
    for rows, start in zip(tracks, starts, strict=False):
        if len(rows):
            found = triplets(rows, TRACK_NEIGHBOURS)
            postings.append(found.keys_with_ratio().astype(np.int64) << 32 | found.anchors + start)
    table = np.sort(np.concatenate(postings))
    return {
        "keys": (table >> 32).astype(np.int32),
        "anchors": table.astype(np.int32),
        "notes": np.concatenate(tracks),
        "starts": starts,
    }


def triplets(notes: Floats, neighbours: int) -> Triplets:
    """Each of the points with every two of its nearest later neighbours."""
    onset, pitch = notes[:, ONSET], notes[:, PITCH].astype(np.int32)
    anchor = np.arange(len(notes))[:, None]
    ahead = np.searchsorted(onset, onset + SHORTEST_GAP_SECONDS)[:, None]
    ahead = ahead + np.arange(LOOK_AHEAD_NOTES)
    exists, ahead = ahead < len(notes), np.minimum(ahead, len(notes) - 1)
    gap, leap = onset[ahead] - onset[anchor], pitch[ahead] - pitch[anchor]
    in_reach = exists & (gap < LONGEST_GAP_SECONDS) & (np.abs(leap) < WIDEST_LEAP_SEMITONES)
    distance = np.where(in_reach, SEMITONES_PER_SECOND * gap + np.abs(leap), np.inf)
    nearest = np.sort(np.argpartition(distance, neighbours)[:, :neighbours])
    second, third = (nearest[:, i] for i in np.array(list(combinations(range(neighbours), 2))).T)
    usable = np.isfinite(distance[anchor, second] + distance[anchor, third])
    usable &= gap[anchor, third] - gap[anchor, second] > SHORTEST_GAP_SECONDS

    first, second, third = np.nonzero(usable)[0], second[usable], third[usable]
    leap += WIDEST_LEAP_SEMITONES
    intervals = leap[first, second] * 2 * WIDEST_LEAP_SEMITONES + leap[first, third]
    length = np.round(LENGTH_BINS * np.log2(gap[first, third] / SHORTEST_GAP_SECONDS))
    keys = intervals << INTERVALS_SHIFT | pitch[first] << PITCH_SHIFT | length.astype(np.int32)
    return Triplets(keys, RATIO_BINS * gap[first, second] / gap[first, third], first)


def vote(heard: Floats, segments: list[IndexSegment], count: int, loose: bool) -> list[Candidate]:
    """The tracks with most votes for one place; if `loose`, in any key and tempo."""
    found = triplets(heard, QUERY_NEIGHBOURS)
    # A ratio near the edge of its bin is looked up on both sides.
    both = [np.column_stack([found.keys_with_ratio(d), found.anchors]) for d in (-0.25, 0.25)]
    keys, anchors = np.unique(np.concatenate(both), axis=0).T
    keys, seconds = keys.astype(np.int32), heard[anchors, ONSET]
    tracks = sum(int(segment.mask.sum()) for segment in segments)
    notes = sum(int(np.diff(s.arrays["starts"])[s.mask].sum()) for s in segments)
    candidates = [
        replace(candidate, searched_tracks=tracks, searched_notes=notes)
        for segment in segments
        for candidate in _vote_in(segment, keys, seconds, count, loose)
    ]
    return sorted(candidates, key=lambda candidate: -len(candidate.votes))[:count]


def _vote_in(
    segment: IndexSegment, keys: Ints, seconds: Floats, count: int, loose: bool
) -> list[Candidate]:
    arrays, low_bits = segment.arrays, (1 << PITCH_SHIFT) - 1
    low = keys >> RATIO_SHIFT << RATIO_SHIFT if loose else keys - 2
    high = low + (1 << RATIO_SHIFT) if loose else keys + 3
    first, last = np.searchsorted(arrays["keys"], low), np.searchsorted(arrays["keys"], high)
    asked, rows = expand_ranges(first, np.where(last - first > COMMON_KEY, first, last))
    ours, theirs, anchors = keys[asked], arrays["keys"][rows], arrays["anchors"][rows]
    shift = (ours >> PITCH_SHIFT & low_bits) - (theirs >> PITCH_SHIFT & low_bits)
    pace = (theirs & low_bits) - (ours & low_bits) if loose else np.zeros_like(ours)
    track = np.searchsorted(arrays["starts"], anchors, side="right") - 1
    kept = segment.mask[track] & (np.abs(pace) <= LENGTH_BINS)
    kept &= np.abs(shift) <= MOST_TRANSPOSITION_SEMITONES
    if not kept.any():
        return []

    shift, pace, track = shift[kept], pace[kept], track[kept]
    times = np.column_stack([seconds[asked[kept]], arrays["notes"][anchors[kept], ONSET]])
    middle = times[:, 1] - (times[:, 0] - seconds.mean()) * 2.0 ** (pace / LENGTH_BINS)
    cell = np.floor(middle / (LOOSE_CELL_SECONDS if loose else EXACT_CELL_SECONDS))
    boxes = _box_numbers(track, shift, pace, cell.astype(np.int64))
    order = np.argsort(boxes)
    boxes = boxes[order]
    # A box counts with the next one in time, in case the truth lies between them.
    counts = np.searchsorted(boxes, boxes + 2) - np.arange(len(boxes))
    ranked = np.flatnonzero(counts >= FEWEST_VOTES)
    ranked = ranked[np.argsort(-counts[ranked], kind="stable")]
    best = ranked[np.sort(np.unique(track[order[ranked]], return_index=True)[1])]
    candidates = []
    for at in best[:count]:
        voters = order[at : at + counts[at]]
        number = track[voters[0]]
        candidates.append(
            Candidate(
                str(segment.ids[number]),
                arrays["notes"][arrays["starts"][number] : arrays["starts"][number + 1]],
                transposition=int(shift[voters[0]]),
                tempo=float(2 ** (pace[voters].mean() / LENGTH_BINS)),
                votes=times[voters].astype(float),
            )
        )
    return candidates


def _box_numbers(track: Ints, shift: Ints, pace: Ints, cell: Ints) -> Ints:
    """One integer for each track, key, rough tempo and time, with time in the lowest bits."""
    key = shift + MOST_TRANSPOSITION_SEMITONES
    rough_tempo = (pace + LENGTH_BINS + 2) // 5
    before_the_track = 1 << 12  # cells, since the query may start earlier
    return (track << 32 | key << 27 | rough_tempo << 24) + cell + before_the_track
