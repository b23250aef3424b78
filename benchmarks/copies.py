"""Fill a catalogue with perturbed copies of stored features, to spare analysing that much audio."""

import secrets
from itertools import cycle, islice

import numpy as np
from numpy.random import Generator

from songsearch import Library
from songsearch._db import (
    TrackDocument,
)
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, PITCH
from songsearch._symbolic_search.segments import TrackFeatures
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.landmarks import BINS
from songsearch._transcribe.core.notes import make_notes
from songsearch.catalogue.documents import new_id, new_stamp, now
from songsearch.features.packing import Reading, pack, unpack

PACE_RANGE = (0.8, 1.25)
MAX_MOVE_SEMITONES = 2
BIN_SHIFTS = 8


def add_copies(source: Library, target: Library, count: int, chroma_only: bool = False) -> None:
    """Each has the statistics of its original, but is another piece."""
    store, rng = source._store, np.random.default_rng(len(target))
    headings = {track["stamp"]: track for track in store.tracks()}
    originals = [(headings[stamp], unpack(packed)) for stamp, packed in store.features(headings)]
    if chroma_only:
        originals = [
            (heading, TrackFeatures(make_notes(), [], is_recording=True, chroma=features.chroma))
            for heading, features in originals
        ]
    for heading, features in islice(cycle(originals), count):
        name = f"copy {new_id()}"
        track: TrackDocument = heading | {"id": new_id(), "stamp": new_stamp(), "added": now()}
        track |= {"content_hash": secrets.token_hex(), "files": [{"path": name, "place": None}]}
        track |= {"tags": {}, "metadata": {"title": name}, "strings": [], "sections": []}
        target._store.insert_track(track, pack(_perturbed(features, rng)))


def _perturbed(features: TrackFeatures, rng: Generator) -> Reading:
    classes, pace = rng.permutation(12), rng.uniform(*PACE_RANGE)
    moves = rng.integers(-MAX_MOVE_SEMITONES, MAX_MOVE_SEMITONES + 1, 128)  # for each pitch
    notes = features.notes.copy()
    notes["pitch"] += moves[notes["pitch"].astype(int)]
    lines = [
        make_notes(
            x[:, ONSET], x[:, ONSET] + x[:, DURATION], x[:, PITCH] + moves[x[:, PITCH].astype(int)]
        )
        for x in features.lines
    ]
    for part in (notes, *lines):
        part["onset"] *= pace
        part["offset"] *= pace
    peaks = features.landmarks.copy()
    peaks["frame"] = peaks["frame"].max(initial=0) - peaks["frame"]
    peaks["bin"] = (peaks["bin"] * pace + rng.integers(BIN_SHIFTS)).astype(int) % BINS
    model = "poly" if features.is_recording else None
    chroma = features.chroma[::-1, :, classes]
    return Reading(Music(notes), lines, 0, model, landmarks=peaks[::-1], chroma=chroma)
