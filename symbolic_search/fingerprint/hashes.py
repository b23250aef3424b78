"""Hashes of landmark pairs, which vote on where in a segment a sound may be.

A segment's recordings lie end to end on one timeline of frames, which is cut in stretches. A place
is the frame of that timeline under the query's middle.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from songsearch._symbolic_search.segments import Arrays, IndexSegment, starts_of
from songsearch._transcribe.core.landmarks import BINS, FIRST_BIN, LANDMARK, Landmarks, no_landmarks
from songsearch._transcribe.core.notes import Floats, Ints

STRETCH_FRAMES = 512  # also the longest query, so each track has half of it spare at either end
PADDING_STRETCHES = 2  # beyond a track's whole ones: its last part, and the two spare halves
HASHED_RANKS = 20  # the strongest peaks of a block, which are paired
FAN_OUT = 4  # pairs for each anchor
# The target zone: how far a pair's second peak may lie from its anchor.
MAX_BIN_STEP = 31
MIN_GAP_FRAMES = 2
MAX_GAP_FRAMES = 31
# A pair's bucket is its anchor's bin and its bin step. Its posting is its gap above its frame.
BUCKETS_PER_BIN = 2 * MAX_BIN_STEP + 2
FRAME_BITS = 27
POSTING_BITS = 32
MAX_POSTINGS = 400  # that one pair of the query votes for: a more common pair is no clue
# Votes are counted in cells of 2 ** this many frames, at the track's own tempo and at any.
STEADY_CELL_BITS = 1
STRETCHED_CELL_BITS = 4

Pairs = NDArray[np.void]
PAIR = np.dtype([(name, np.int32) for name in ("frame", "bin", "bin_step", "gap")], align=True)
StretchVotes = NDArray[np.void]
STRETCH_VOTE = np.dtype([(name, np.int32) for name in ("count", "place", "pitch")], align=True)


def index_landmarks(tracks: list[Landmarks]) -> Arrays:
    """Every peak on the timeline, and an inverted index of the pairs of the strongest."""
    first_stretches = starts_of([_stretch_count(peaks) for peaks in tracks])
    peaks = np.concatenate([no_landmarks(), *tracks])
    origins = first_stretches[:-1] * STRETCH_FRAMES + STRETCH_FRAMES // 2
    peaks["frame"] += np.repeat(origins, [len(track) for track in tracks]).astype(np.int32)
    hashed = pairs(peaks[peaks["rank"] < HASHED_RANKS], FAN_OUT)
    buckets = hashed["bin"].astype(np.int64) * BUCKETS_PER_BIN + hashed["bin_step"] + MAX_BIN_STEP
    postings = hashed["gap"].astype(np.int64) << FRAME_BITS | hashed["frame"]
    table = np.sort(buckets << POSTING_BITS | postings)
    every_bucket = np.arange(BINS * BUCKETS_PER_BIN + 1 if len(table) else 0)
    return {
        "frames": peaks["frame"].copy(),
        "bins": peaks["bin"].copy(),
        "first_stretches": first_stretches,
        "buckets": np.searchsorted(table, every_bucket << POSTING_BITS).astype(np.int32),
        "postings": table.astype(np.uint32),
    }


def _stretch_count(peaks: Landmarks) -> int:
    return int(peaks["frame"][-1]) // STRETCH_FRAMES + PADDING_STRETCHES if len(peaks) else 0


def track_peaks(segment: IndexSegment, track: int) -> tuple[Ints, Ints]:
    """One track's peaks: their frames on the segment's timeline, and their bins."""
    ends = (segment.arrays["first_stretches"][track : track + 2] * STRETCH_FRAMES).astype(np.int32)
    own = slice(*np.searchsorted(segment.arrays["frames"], ends))
    return segment.arrays["frames"][own], segment.arrays["bins"][own]


def track_origin(segment: IndexSegment, track: int) -> int:
    """The place of a track's first frame."""
    return int(segment.arrays["first_stretches"][track]) * STRETCH_FRAMES + STRETCH_FRAMES // 2


def track_landmarks(segment: IndexSegment, track: int) -> Landmarks:
    """As the track has them, though without their ranks."""
    frames, bins = track_peaks(segment, track)
    peaks = np.zeros(len(frames), LANDMARK)
    peaks["frame"] = frames - track_origin(segment, track)
    peaks["bin"] = bins
    return peaks


def pairs(peaks: Landmarks, fan_out: int) -> Pairs:
    """Each peak as an anchor, with the first `fan_out` peaks in its target zone."""
    found = np.empty(len(peaks) * fan_out, PAIR)
    return found[: _fill_pairs(peaks["frame"].copy(), peaks["bin"].copy(), fan_out, found)]


@numba.njit(cache=True, nogil=True)
def _fill_pairs(frames: Ints, bins: Ints, fan_out: int, found: Pairs) -> int:
    count = 0
    for i in range(len(frames)):
        full = count + fan_out
        for j in range(i + 1, len(frames)):
            gap, bin_step = frames[j] - frames[i], bins[j] - bins[i]
            if gap > MAX_GAP_FRAMES or count == full:
                break
            if gap >= MIN_GAP_FRAMES and abs(bin_step) <= MAX_BIN_STEP:
                pair = found[count]
                pair["frame"] = frames[i]
                pair["bin"] = bins[i]
                pair["bin_step"] = bin_step
                pair["gap"] = gap
                count += 1
    return count


def vote(query: Pairs, middle: int, arrays: Arrays, pitches: Floats, slack: float) -> StretchVotes:
    """For each stretch, the peak of its offset histogram: its count, place and index in `pitches`.

    `middle` is the query's middle frame, `pitches` are frequency ratios of the query to the track,
    and `slack` is the share by which their tempos may differ.
    """
    best = np.zeros(arrays["first_stretches"][-1], STRETCH_VOTE)
    if len(arrays["postings"]):
        bits = STRETCHED_CELL_BITS if slack else STEADY_CELL_BITS
        _vote(query, middle, arrays["buckets"], arrays["postings"], pitches, slack, bits, best)
    return best


@numba.njit(cache=True, nogil=True)
def _vote(
    query: Pairs, middle: int, buckets: Ints, postings: Ints, pitches: Floats, slack: float,
    cell_bits: int, best: StretchVotes,
) -> None:  # fmt: skip
    counts = np.empty(
        ((len(best) * STRETCH_FRAMES) >> cell_bits) + 2, np.uint16
    )  # a spare at each end
    for pitch_number, pitch in enumerate(pitches):
        counts[:] = 0
        for pair in query:
            frame, gap = pair["frame"], pair["gap"]
            anchor = track_bin(pair["bin"], pitch)
            bin_step = track_bin(pair["bin"] + pair["bin_step"], pitch) - anchor
            if not 0 <= anchor < BINS or abs(bin_step) > MAX_BIN_STEP:
                continue
            bucket = anchor * BUCKETS_PER_BIN + bin_step + MAX_BIN_STEP
            found = postings[buckets[bucket] : buckets[bucket + 1]]
            tolerance = max(1, round(gap * slack))
            first = np.searchsorted(found, (gap - tolerance) << FRAME_BITS)
            for posting in found[first : first + MAX_POSTINGS]:
                if posting >> FRAME_BITS > gap + tolerance:
                    break
                place = (posting & ((1 << FRAME_BITS) - 1)) - frame + middle
                cell = (place >> cell_bits) + 1
                counts[cell] += 1
                # With the fuller cell beside it, in case the truth lies between them.
                count = counts[cell] + max(counts[cell - 1], counts[cell + 1])
                peak = best[place // STRETCH_FRAMES]
                if count > peak["count"]:
                    peak["count"] = count
                    peak["place"] = place
                    peak["pitch"] = pitch_number


@numba.njit(cache=True, nogil=True)
def track_bin(query_bin: int, pitch: float) -> int:
    return round((query_bin + FIRST_BIN) / pitch) - FIRST_BIN
