"""Whether a changed file still holds the same music, and whether a new one is a known one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from db import Store
from songsearch.features import UNPACK_ERRORS, unpack
from songsearch.phrasing import phrases
from songsearch.results import CONFIDENT, Duplicate, Track
from symbolic_search.fingerprints import first_look
from symbolic_search.landmark_pairs import STRETCH, landmarks_on
from symbolic_search.landmark_sweep import Probe
from symbolic_search.lines import tunefulness
from symbolic_search.matchers import MATCHERS
from symbolic_search.matching import Melody, Query, Shelf, Sound, shelf_of
from transcribe.landmarks import LANDMARK_RATE, Landmarks, picture_of

SAMPLE_FRAMES, SAMPLED_AT = 160, (0.2, 0.8)  # of a recording: what is looked for, and where
SAME_SOUND = 14.0  # strength
SLACK = 5.0  # seconds by which two encodings may differ, in length and at their start


def same_music(old: bytes, new: bytes) -> bool:
    """Would a search with the new features find the old?"""
    try:
        before, after = unpack(old), unpack(new)
    except UNPACK_ERRORS:
        return False
    lines = phrases(max(after.lines, key=tunefulness)) if after.lines else []
    frames = int(after.landmarks["frame"].max(initial=0))
    sound = Sound(picture_of(after.landmarks, max(frames - STRETCH, 0) // 2, STRETCH))
    query = Query(tuple(Melody((line,)) for line in lines), after.notes, (sound,) * (frames > 0))
    for matcher in MATCHERS.values():
        shelves = [shelf for shelf in [shelf_of(matcher, {"old": before})] if shelf.wanted.any()]
        matches = matcher.score(query, matcher.shortlist(query, shelves)) if shelves else []
        if any(match.confidence >= CONFIDENT for match in matches):
            return True
    return False


def duplicates(store: Store, shelves: list[Shelf], new: list[str]) -> list[Duplicate]:
    """New recordings that are, from end to end, an older one or one earlier in `new`."""
    order, found = {track_id: i for i, track_id in enumerate(new)}, []
    ages = [np.array([order.get(i, -1) for i in shelf.ids.tolist()]) for shelf in shelves]
    for shelf, own_ages in zip(shelves, ages, strict=True):
        for track in np.flatnonzero((own_ages >= 0) & shelf.wanted).tolist():
            older = [
                replace(other, wanted=other.wanted & (age < own_ages[track]))
                for other, age in zip(shelves, ages, strict=True)
            ]
            for twin in _twins(landmarks_on(shelf, track), older):
                pair = [Track.of(d) for d in map(store.track, (shelf.ids[track], twin)) if d]
                if len(pair) == 2 and abs(pair[0].duration - pair[1].duration) < SLACK:
                    found.append(Duplicate(pair[0].id, pair[0].path, pair[1].id, pair[1].path))
                    break
    return found


def _twins(landmarks: Landmarks, shelves: list[Shelf]) -> Iterator[str]:
    firsts = [int(at * max(landmarks["frame"][-1] - SAMPLE_FRAMES, 0)) for at in SAMPLED_AT]
    early, late = (
        Sound(picture_of(landmarks, first, SAMPLE_FRAMES), first / LANDMARK_RATE)
        for first in firsts
    )
    for overlay in first_look(Probe(early), shelves, 6):
        in_step = overlay.strength >= SAME_SOUND and abs(overlay.start) < SLACK
        if in_step and overlay.carried_to(Probe(late)).strength >= SAME_SOUND:
            yield str(overlay.shelf.ids[overlay.track])
