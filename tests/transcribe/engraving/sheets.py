"""Small pieces, and sheets as short text."""

from dataclasses import replace

import numpy as np

from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.notes import make_notes
from songsearch._transcribe.engraving.abc_writer import to_abc
from songsearch._transcribe.engraving.layout import Source, lay_out
from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc

FLUTE = 73
BEAT_SECONDS = 0.6


def score(body, metre="4/4", key="C"):
    return read(f"X:1\nM:{metre}\nL:1/8\nK:{key}\n{body}\n")


def read(text):
    return read_abc(abc_tunes(text.encode())[0])


def played(starts, lengths, pitches, *, bar=4, program=FLUTE, velocity=80, **beat):
    """Times are in beats."""
    onset = BEAT_SECONDS * np.array(starts, float)
    offset = onset + BEAT_SECONDS * np.array(lengths)
    count = np.arange(int(max(starts)) + bar + 1)
    return Music(
        make_notes(onset, offset, pitches, program=program, velocity=velocity),
        make_beats(BEAT_SECONDS * count, count % bar + 1, **beat),
    )


def in_key(music, key):
    return replace(music, written=replace(music.written, keys={0.0: key}))


def music_lines(music, **options):
    """The ABC after the header, on one line."""
    text = to_abc(lay_out(Source(music, **options)))
    lines = text.partition("\nK:")[2].splitlines()[1:]
    return " ".join(line for line in lines if not line.startswith("%"))
