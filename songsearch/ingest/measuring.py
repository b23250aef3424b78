"""A track's tempo and key, from its stored notes and beats."""

import numpy as np

from songsearch._db import MeasuredDocument
from songsearch._transcribe.core.keys import find_key
from songsearch._transcribe.core.written import written_tags
from songsearch.features.packing import unpack_music

STEADY_SHARE = 0.1  # by which a beat may differ from the median one, and count for the tempo


def measure(packed: bytes) -> MeasuredDocument:
    """The usual tempo in beats a minute, and the written key or else the likeliest.

    Raises one of UNPACK_ERRORS if the features are damaged.
    """
    music = unpack_music(packed)
    measured: MeasuredDocument = {}
    periods = np.diff(music.beats["time"])
    if len(periods := periods[periods > 0]):
        # Beats are heard on a grid of frames, so one period alone is too coarse.
        median = np.sort(periods)[len(periods) // 2]
        measured["tempo"] = round(60 / periods[abs(periods / median - 1) <= STEADY_SHARE].mean())
    if not music.notes["is_drum"].all():
        written = written_tags(music.written, music.notes).get("key")
        measured["key"] = written or find_key(music.notes).name
    return measured
