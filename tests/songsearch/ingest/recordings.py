"""Short recordings and tune books, for tests of what `add` makes of changed files."""

from functools import cache

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from tests.music import audio_file, band, random_piece

SECONDS = 10
CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "mp3", ".m4a": "aac", ".ogg": "libopus"}


@cache
def sound(seed):
    return band(random_piece(seed, SECONDS), seed)[: SECONDS * SAMPLE_RATE]


def record(path, seed, start=0, end=SECONDS, gain=1.0, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = gain * sound(seed)[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
    return audio_file(path, samples, CODECS[path.suffix], **tags)


def add(library, paths, **options):
    return library.add(paths, fingerprints_only=True, jobs=1, **options)


def reel(seed):
    """Eight bars that wander by steps, so that any two reels are somewhat alike."""
    steps = np.random.default_rng(seed).choice([-2, -1, -1, 1, 1, 2], 64)
    letters = ["DEFGABcdedcBAGFE"[degree % 16] for degree in np.cumsum(steps)]
    return "|".join("".join(letters[i : i + 8]) for i in range(0, 64, 8)) + "|"


def corrected(notes, at=0):
    return notes[:at] + "g" + notes[at + 1 :]


def book(path, tunes, header=""):
    """`tunes` are pairs of a title and notes."""
    texts = (f"X:{i}\nT:{title}\nK:D\n{notes}\n" for i, (title, notes) in enumerate(tunes, 1))
    path.write_text("\n".join([f"{header}\n", *texts]), "utf-8")
    return path
