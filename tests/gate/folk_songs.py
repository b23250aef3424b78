"""Folk songs from music21's corpus, and passages that only one of them holds."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from rapidfuzz import fuzz, process

from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc

BOOKS = ("altdeu10", "boehme10", "erk10", "fink0", "kinder0", "lux", "zuccal0")
MIN_SONG_NOTES = 24
# A song is a variant of a passage if it has this share of the passage's intervals, in order.
VARIANT_PERCENT = 80


@dataclass(frozen=True)
class Song:
    name: str  # its title in the catalogue
    abc: str
    notes: np.ndarray
    intervals: str


def interval_string(notes):
    """A character for each interval. Variants differ in their repeated notes, so those go."""
    steps = np.diff(notes["pitch"]).round().astype(int)
    return "".join(chr(128 + step) for step in steps if step)


def shuffled_songs(rng):
    """About 3,000 songs of the Essen collection, no two with the same intervals."""
    songs = {}
    for book in BOOKS:
        data = (files("music21") / "corpus" / "essenFolksong" / f"{book}.abc").read_bytes()
        for number, abc in enumerate(abc_tunes(data)):
            notes = read_abc(abc).notes
            if len(notes) >= MIN_SONG_NOTES:
                song = Song(f"{book} {number}", abc, notes, interval_string(notes))
                songs.setdefault(song.intervals, song)
    found = list(songs.values())
    return [found[i] for i in rng.permutation(len(found))]


def write_book(path, songs):
    tunes = [f"X:{number}\nT:{song.name}\n{song.abc}" for number, song in enumerate(songs, 1)]
    path.write_text("\n".join(tunes), encoding="utf-8")
    return path


def passage_of(song, length, rng):
    """The opening half of the time, as people hum; else from anywhere."""
    first = 0 if rng.random() < 0.5 else rng.integers(len(song.notes) - length + 1)
    return song.notes[first : first + length]


def has_variant(passage, songs):
    """Judged without the matchers, so that a change to them cannot change the queries."""
    best = process.extractOne(
        interval_string(passage),
        [song.intervals for song in songs],
        scorer=fuzz.partial_ratio,
        score_cutoff=VARIANT_PERCENT,
    )
    return best is not None
