"""Recordings that are the same from end to end, found without searching the catalogue for each.

Twins have about one length, and their peaks fall in the same frequency bins about as often.
"""

from collections.abc import Iterator

import numpy as np

from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe
from songsearch._symbolic_search.fingerprint.hashes import STRETCH, landmarks_on, origin_on
from songsearch._symbolic_search.matching import Shelf, Sound
from songsearch._transcribe.core.landmarks import BINS, LANDMARK_RATE, Landmarks, picture_of
from songsearch._transcribe.core.notes import Floats, Ints

SLACK = round(5 * LANDMARK_RATE)  # frames by which twins may differ, in length and at their start
CHECKED = 3  # of the tracks whose bins are most alike
SAMPLE_FRAMES, SAMPLED_AT = 160, (0.2, 0.8)  # of a recording: what is laid over them, and where
SAME_SOUND = 14.0  # strength


def find_twins(shelves: list[Shelf], new: list[str]) -> Iterator[tuple[str, str]]:
    """Ids from `new`, each with that of a twin which is older, or earlier in `new`."""
    order = {track_id: i for i, track_id in enumerate(new)}
    tracks = [(shelf, t) for shelf in shelves for t in np.flatnonzero(shelf.wanted).tolist()]
    lengths = np.concatenate([np.zeros(0, int), *map(_lengths, shelves)])
    tracks, lengths = [tracks[i] for i in np.argsort(lengths)], np.sort(lengths)
    ids = [str(shelf.ids[t]) for shelf, t in tracks]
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
            if _is_twin(*probes, *tracks[j]):
                yield ids[i], ids[j]
                break


def _lengths(shelf: Shelf) -> Ints:
    """Up to each wanted track's last peak."""
    edges, frames = shelf.arrays["first_stretches"] * STRETCH, shelf.arrays["frames"]
    starts, ends = edges[:-1][shelf.wanted], edges[1:][shelf.wanted].astype(np.int32)
    return frames[np.searchsorted(frames, ends) - 1] - starts


def _profile(peaks: Landmarks) -> Floats:
    counts = np.sqrt(np.bincount(peaks["bin"], minlength=BINS))
    detail = counts - np.convolve(counts, np.full(15, 1 / 15), "same")
    return detail / (np.linalg.norm(detail) + 1e-9)


def _probes(peaks: Landmarks) -> tuple[Probe, Probe]:
    firsts = (int(at * max(peaks["frame"][-1] - SAMPLE_FRAMES, 0)) for at in SAMPLED_AT)
    early, late = (Sound(picture_of(peaks, f, SAMPLE_FRAMES), f / LANDMARK_RATE) for f in firsts)
    return Probe(early), Probe(late)


def _is_twin(early: Probe, late: Probe, shelf: Shelf, track: int) -> bool:
    place = origin_on(shelf, track) + early.sound.start * LANDMARK_RATE + early.middle
    overlay = Overlay(early, shelf, track, place).best_of(np.ones(1), np.ones(1), 2 * SLACK)
    return overlay.strength >= SAME_SOUND and overlay.carried_to(late).strength >= SAME_SOUND
