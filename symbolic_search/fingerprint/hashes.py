"""Hashes of landmark pairs, which vote on where in a shelf a sound may be.

A shelf's recordings lie end to end on one line of frames, cut in stretches. A place is the frame
on that line under the query's middle.
"""

import numba
import numpy as np

from songsearch._symbolic_search.matching import Arrays, IndexSegment, starts_of
from songsearch._transcribe.core.landmarks import BINS, FIRST_BIN, LANDMARK, Landmarks, no_landmarks
from songsearch._transcribe.core.notes import Floats, Ints

STRETCH = 512  # frames; also the longest query, so each track has half of it spare at either end
HASHED_RANKS, FAN_OUT = 20, 4  # a block's peaks that anchor pairs, and the pairs of each
WIDEST_LEAP, LONGEST_GAP = 31, 31  # bins and frames between the two peaks
LEAPS, GAP_SHIFT = 2 * WIDEST_LEAP + 2, 27  # a posting is the gap above the anchor's place
COMMON_PAIR = 400  # occurrences on a shelf beyond which a pair is no clue
STEADY_CELL, STRETCHED_CELL = 1, 4  # votes are counted in cells of 2 ** this many frames


def index_landmarks(tracks: list[Landmarks]) -> Arrays:
    counts = [int(peaks["frame"][-1]) // STRETCH + 2 if len(peaks) else 0 for peaks in tracks]
    first_stretches = starts_of(counts)
    peaks = np.concatenate([no_landmarks(), *tracks])
    origins = first_stretches[:-1] * STRETCH + STRETCH // 2
    peaks["frame"] += np.repeat(origins, [len(track) for track in tracks]).astype(np.int32)
    frames, bins, leaps, gaps = pairs(peaks[peaks["rank"] < HASHED_RANKS], FAN_OUT).T.astype(int)
    table = np.sort((bins * LEAPS + leaps + WIDEST_LEAP) << 32 | gaps << GAP_SHIFT | frames)
    buckets = np.arange(BINS * LEAPS + 1 if len(table) else 0)
    return {
        "frames": peaks["frame"].copy(),
        "bins": peaks["bin"].copy(),
        "first_stretches": first_stretches,
        "buckets": np.searchsorted(table, buckets << 32).astype(np.int32),
        "postings": table.astype(np.uint32),
    }


def peaks_on(segment: IndexSegment, track: int) -> tuple[Ints, Ints]:
    """One track's peaks: their frames on the shelf's line, and their bins."""
    ends = (segment.arrays["first_stretches"][track : track + 2] * STRETCH).astype(np.int32)
    own = slice(*np.searchsorted(segment.arrays["frames"], ends))
    return segment.arrays["frames"][own], segment.arrays["bins"][own]


def origin_on(segment: IndexSegment, track: int) -> int:
    """The place of a track's first frame."""
    return int(segment.arrays["first_stretches"][track]) * STRETCH + STRETCH // 2


def landmarks_on(segment: IndexSegment, track: int) -> Landmarks:
    """One track's, though without their ranks."""
    frames, bins = peaks_on(segment, track)
    peaks = np.zeros(len(frames), LANDMARK)
    peaks["frame"], peaks["bin"] = frames - origin_on(segment, track), bins
    return peaks


def pairs(peaks: Landmarks, fan_out: int) -> Ints:
    """Rows (frame, bin, leap, gap): each peak with the next few that are near it."""
    return _pairs(peaks["frame"].copy(), peaks["bin"].copy(), fan_out)


@numba.njit(cache=True, nogil=True)
def _pairs(frames: Ints, bins: Ints, fan_out: int) -> Ints:
    rows, size = np.empty((len(frames) * fan_out, 4), np.int32), 0
    for i in range(len(frames)):
        full = size + fan_out
        for j in range(i + 1, len(frames)):
            gap, leap = frames[j] - frames[i], bins[j] - bins[i]
            if gap > LONGEST_GAP or size == full:
                break
            if gap > 1 and abs(leap) <= WIDEST_LEAP:
                rows[size, 0], rows[size, 1], rows[size, 2] = frames[i], bins[i], leap
                rows[size, 3] = gap
                size += 1
    return rows[:size]


def vote(asked: Ints, middle: int, arrays: Arrays, pitches: Floats, slack: float) -> Ints:
    """For each stretch, a row (votes, place, which of the pitches).

    `pitches` are frequency ratios of the query to the track; `slack` is how far tempo may differ.
    """
    best = np.zeros((arrays["first_stretches"][-1], 3), np.int32)
    if len(arrays["postings"]):
        cell = STRETCHED_CELL if slack else STEADY_CELL
        _vote(asked, middle, arrays["buckets"], arrays["postings"], pitches, slack, cell, best)
    return best


@numba.njit(cache=True, nogil=True)
def _vote(
    asked: Ints, middle: int, buckets: Ints, postings: Ints, pitches: Floats, slack: float,
    cell: int, best: Ints,
) -> None:  # fmt: skip
    counts = np.empty((len(best) * STRETCH >> cell) + 2, np.uint16)
    for which, pitch in enumerate(pitches):
        counts[:] = 0
        for frame, anchor, leap, gap in asked:
            low, high = track_bin(anchor, pitch), track_bin(anchor + leap, pitch)
            if not 0 <= low < BINS or abs(high - low) > WIDEST_LEAP:
                continue
            bucket = low * LEAPS + high - low + WIDEST_LEAP
            found = postings[buckets[bucket] : buckets[bucket + 1]]
            reach = max(1, round(gap * slack))
            first = np.searchsorted(found, gap - reach << GAP_SHIFT)
            for posting in found[first : first + COMMON_PAIR]:
                if posting >> GAP_SHIFT > gap + reach:
                    break
                place = (posting & (1 << GAP_SHIFT) - 1) - frame + middle
                at = (place >> cell) + 1
                counts[at] += 1
                # With the fuller cell beside it, in case the truth lies between them.
                votes, stretch = counts[at] + max(counts[at - 1], counts[at + 1]), place // STRETCH
                if votes > best[stretch, 0]:
                    best[stretch, 0], best[stretch, 1], best[stretch, 2] = votes, place, which


@numba.njit(cache=True, nogil=True)
def track_bin(query_bin: int, pitch: float) -> int:
    return round((query_bin + FIRST_BIN) / pitch) - FIRST_BIN
