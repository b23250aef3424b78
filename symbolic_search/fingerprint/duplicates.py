"""Recordings that share their sound.

Those that are the same from end to end are found without searching the catalogue for each: they
have about one length, and their peaks fall in the same frequency bins about as often. To find a
shorter edit takes a search.
"""

from collections.abc import Iterator

import numpy as np

from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe
from songsearch._symbolic_search.fingerprint.hashes import (
    FAN_OUT,
    STRETCH_FRAMES,
    pairs,
    track_landmarks,
    track_origin,
    vote,
)
from songsearch._symbolic_search.query import Sound
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.landmarks import BINS, LANDMARK_RATE, Landmarks, spectrogram_of
from songsearch._transcribe.core.notes import Floats, Ints

SLACK_FRAMES = round(5 * LANDMARK_RATE)  # by which duplicates may differ, in length and in start
SMOOTHING_BINS = 15  # of a histogram of bins, whose broad shape is much the same in all music
CHECKED_TRACKS = 3  # those whose histograms are most alike
SAMPLE_FRAMES = 160  # of a recording, which are correlated with those tracks
SAMPLE_POSITIONS = (0.2, 0.8)  # shares of its length
SAME_SOUND_Z_SCORE = 14.0
OLD = -1  # the order of arrival of every track that is not new
VOTING_FRAMES = 256  # of a recording, whose pairs of peaks vote for the tracks that may hold it
VOTING_POSITIONS = (0.3, 0.7)  # shares of its peaks
MIN_VOTE_SHARE = 0.1  # of the votes that it gives itself
MAX_PROPOSED_TRACKS = 8


def find_duplicates(segments: list[IndexSegment], new: list[str]) -> Iterator[tuple[str, str]]:
    """Ids from `new`, each with that of a duplicate which is older, or earlier in `new`.

    `segments` are those of the "landmarks" index, and hold the new tracks too.
    """
    tracks = [(segment, t) for segment in segments for t in np.flatnonzero(segment.mask).tolist()]
    lengths = np.concatenate([np.zeros(0, int), *map(_lengths, segments)])
    tracks, lengths = [tracks[i] for i in np.argsort(lengths)], np.sort(lengths)
    ids = [str(segment.ids[t]) for segment, t in tracks]
    place_in_new = {track_id: i for i, track_id in enumerate(new)}
    arrivals = np.array([place_in_new.get(track_id, OLD) for track_id in ids], int)

    histograms = np.zeros((len(tracks), BINS), np.float32)
    computed_until = 0
    for i in np.flatnonzero(arrivals != OLD).tolist():
        first = np.searchsorted(lengths, lengths[i] - SLACK_FRAMES)
        stop = int(np.searchsorted(lengths, lengths[i] + SLACK_FRAMES, side="right"))
        for j in range(max(int(first), computed_until), stop):
            histograms[j] = _bin_histogram(track_landmarks(*tracks[j]))
        computed_until = stop
        older = np.flatnonzero(arrivals[first:stop] < arrivals[i])
        cosines = (histograms[first:stop] @ histograms[i])[older]
        early, late = _probes(track_landmarks(*tracks[i]))
        for j in first + older[np.argsort(-cosines)[:CHECKED_TRACKS]]:
            if _is_duplicate(early, late, *tracks[j]):
                yield ids[i], ids[j]
                break


def containing_tracks(peaks: Landmarks, segments: list[IndexSegment]) -> list[str]:
    """The ids of tracks that may hold the sound of an indexed recording, its own among them."""
    votes: dict[str, int] = {}
    for position in VOTING_POSITIONS:
        first = max(int(peaks["frame"][int(position * len(peaks))]) - VOTING_FRAMES // 2, 0)
        window = peaks[
            slice(*np.searchsorted(peaks["frame"], [first, first + VOTING_FRAMES]))
        ].copy()
        window["frame"] -= first
        hashed, found = pairs(window, 2 * FAN_OUT), {}
        for segment in segments:
            counts = vote(hashed, VOTING_FRAMES // 2, segment.arrays, np.ones(1), 0.0)["count"]
            tracks = np.flatnonzero(np.diff(segment.arrays["first_stretches"]))
            best = np.maximum.reduceat(counts, segment.arrays["first_stretches"][tracks])
            best *= segment.mask[tracks]
            for i in np.argsort(-best)[:MAX_PROPOSED_TRACKS].tolist():
                found[str(segment.ids[tracks[i]])] = int(best[i])
        least = max(MIN_VOTE_SHARE * max(found.values()), 1)
        votes |= {i: max(n, votes.get(i, 0)) for i, n in found.items() if n >= least}
    return sorted(votes, key=lambda track_id: -votes[track_id])[:MAX_PROPOSED_TRACKS]


def _lengths(segment: IndexSegment) -> Ints:
    """Frames up to the last peak of each track in the mask."""
    edges, frames = segment.arrays["first_stretches"] * STRETCH_FRAMES, segment.arrays["frames"]
    starts, ends = edges[:-1][segment.mask], edges[1:][segment.mask].astype(np.int32)
    return frames[np.searchsorted(frames, ends) - 1] - starts


def _bin_histogram(peaks: Landmarks) -> Floats:
    """Its fine detail, as a unit vector."""
    counts = np.sqrt(np.bincount(peaks["bin"], minlength=BINS))
    detail = counts - np.convolve(counts, np.full(SMOOTHING_BINS, 1 / SMOOTHING_BINS), "same")
    return detail / (np.linalg.norm(detail) + 1e-9)


def _probes(peaks: Landmarks) -> Iterator[Probe]:
    for position in SAMPLE_POSITIONS:
        first = int(position * max(peaks["frame"][-1] - SAMPLE_FRAMES, 0))
        yield Probe(Sound(spectrogram_of(peaks, first, SAMPLE_FRAMES), first / LANDMARK_RATE))


def _is_duplicate(early: Probe, late: Probe, segment: IndexSegment, track: int) -> bool:
    place = track_origin(segment, track) + early.sound.start * LANDMARK_RATE + early.middle
    same = np.ones(1)
    overlay = Overlay(early, segment, track, place).grid_search(same, same, 2 * SLACK_FRAMES)
    if overlay.z_score < SAME_SOUND_Z_SCORE:
        return False
    return overlay.carried_to(late).z_score >= SAME_SOUND_Z_SCORE
