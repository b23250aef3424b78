"""Recordings that are the same from end to end, found without searching the catalogue for each.

Twins have about one length, and their peaks fall in the same frequency bins about as often.
"""

from collections.abc import Iterator

import numpy as np

from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe
from songsearch._symbolic_search.fingerprint.hashes import STRETCH, landmarks_on, origin_on
from songsearch._symbolic_search.matching import IndexSegment, Sound
from songsearch._transcribe.core.landmarks import BINS, LANDMARK_RATE, Landmarks, spectrogram_of
from songsearch._transcribe.core.notes import Floats, Ints

SLACK = round(5 * LANDMARK_RATE)  # frames by which twins may differ, in length and at their start
CHECKED = 3  # of the tracks whose bins are most alike
SAMPLE_FRAMES, SAMPLED_AT = 160, (0.2, 0.8)  # of a recording: what is laid over them, and where
SAME_SOUND = 14.0  # strength


def find_duplicates(segments: list[IndexSegment], new: list[str]) -> Iterator[tuple[str, str]]:
    """Ids from `new`, each with that of a twin which is older, or earlier in `new`."""
    order = {track_id: i for i, track_id in enumerate(new)}
    tracks = [(segment, t) for segment in segments for t in np.flatnonzero(segment.mask).tolist()]
    lengths = np.concatenate([np.zeros(0, int), *map(_lengths, segments)])
    tracks, lengths = [tracks[i] for i in np.argsort(lengths)], np.sort(lengths)
    ids = [str(segment.ids[t]) for segment, t in tracks]
    ages = np.array([order.get(track_id, -1) for track_id in ids], int)
    profiles, profiled = np.zeros((len(tracks), BINS), np.float32), 0
    for i in np.flatnonzero(ages >= 0).tolist():
        first, last = np.searchsorted(lengths, [lengths[i] - SLACK, lengths[i] + SLACK + 1])
        for j in range(max(first, profiled), last):
            profiles[j] = _profile(landmarks_on(*tracks[j]))
        profiled, older = last, np.flatnonzero(ages[first:last] < ages[i])
        alike = (profiles[first:last] @ profiles[i])[older]
        probes = _probes(landmarks_on(*tracks[i]))
        for j in first + older[np.argsort(-alike)[:CHECKED]]:
            if _is_duplicate(*probes, *tracks[j]):
                yield ids[i], ids[j]
                break


def _lengths(segment: IndexSegment) -> Ints:
    """Up to each wanted track's last peak."""
    edges, frames = segment.arrays["first_stretches"] * STRETCH, segment.arrays["frames"]
    starts, ends = edges[:-1][segment.mask], edges[1:][segment.mask].astype(np.int32)
    return frames[np.searchsorted(frames, ends) - 1] - starts


def _profile(peaks: Landmarks) -> Floats:
    counts = np.sqrt(np.bincount(peaks["bin"], minlength=BINS))
    detail = counts - np.convolve(counts, np.full(15, 1 / 15), "same")
    return detail / (np.linalg.norm(detail) + 1e-9)


def _probes(peaks: Landmarks) -> tuple[Probe, Probe]:
    firsts = (int(at * max(peaks["frame"][-1] - SAMPLE_FRAMES, 0)) for at in SAMPLED_AT)
    early, late = (
        Sound(spectrogram_of(peaks, f, SAMPLE_FRAMES), f / LANDMARK_RATE) for f in firsts
    )
    return Probe(early), Probe(late)


def _is_duplicate(early: Probe, late: Probe, segment: IndexSegment, track: int) -> bool:
    place = origin_on(segment, track) + early.sound.start * LANDMARK_RATE + early.middle
    overlay = Overlay(early, segment, track, place).best_of(np.ones(1), np.ones(1), 2 * SLACK)
    return overlay.z_score >= SAME_SOUND and overlay.carried_to(late).z_score >= SAME_SOUND
