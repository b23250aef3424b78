"""Traditional dance tunes and songs from music21's corpus, and what accompanists play under them.

The arrangements have almost no compound time, and no tune played alone.
"""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.beats import (
    DOTTED_QUARTER,
    HALF,
    QUARTER,
    Music,
    beat_unit,
    make_beats,
)
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.notes import Notes, join_notes, make_notes
from songsearch._transcribe.io.sources import list_pieces

FILE = "tunes.pickle"
DANCE_BOOKS = ("ryansMammoth/*.abc", "oneills1850/*.abc")
# The benchmark of note values plays the book "kinder0".
SONG_BOOKS = ("essenFolksong/erk[12]0.abc", "essenFolksong/boehme10.abc", "essenFolksong/irl.abc")
METRES = ((2, 2), (2, 4), (3, 4), (4, 4), (6, 8), (9, 8), (12, 8))
RUNNING_NOTES_PER_BAR = 6  # from which a duple dance is a reel or a hornpipe
MIN_BARS = 8
MIN_TUNE_BEATS = 120  # a shorter tune is played again
LOWEST_CHORD_PITCH = 50
HIGHEST_CHORD_PITCH = 68
LOWEST_BASS_PITCH = 38
SCALE_NOTES = 7


class Tune(NamedTuple):
    music: Music  # each beat lasts a second
    is_dance: bool


def build_tunes(folder: Path) -> None:
    tunes = [*_tunes(DANCE_BOOKS, is_dance=True), *_tunes(SONG_BOOKS, is_dance=False)]
    (folder / FILE).write_bytes(pickle.dumps(tunes))


def load_tunes(folder: Path) -> list[Tune]:
    return pickle.loads((folder / FILE).read_bytes())


def _tunes(books: tuple[str, ...], *, is_dance: bool) -> Iterator[Tune]:
    corpus = Path(str(files("music21")), "corpus")
    for path in (path for book in books for path in sorted(corpus.glob(book))):
        for piece in list_pieces(path):
            with suppress(InputError):
                if piece.read_score and (music := _in_beats(piece.read_score(), is_dance)):
                    yield Tune(music, is_dance)


def _in_beats(score: Music, is_dance: bool) -> Music | None:
    """Its whole bars, repeated. None unless they are even and in one of METRES."""
    metres = set(score.written.metres.values())
    downbeats = score.beats["time"][score.beats["position"] == 1]
    if len(metres) != 1 or not metres <= set(METRES) or len(downbeats) < MIN_BARS:
        return None
    if not np.allclose(np.diff(downbeats), downbeats[1] - downbeats[0], rtol=0.01):
        return None
    quarters, count = beat_unit(*metres.pop())
    is_running = len(score.notes) / len(downbeats) >= RUNNING_NOTES_PER_BAR
    if is_dance and is_running and quarters != DOTTED_QUARTER and count != 3:
        quarters, count = HALF, 2
    elif quarters == HALF:
        quarters, count = QUARTER, 4
    notes = score.notes.copy()
    for edge in ("onset", "offset"):
        notes[edge] = count * (notes[edge] - downbeats[0]) / (downbeats[1] - downbeats[0])
    length = count * len(downbeats)
    rounds = []
    for start in range(0, MIN_TUNE_BEATS, length):
        rounds.append(notes.copy())
        rounds[-1]["onset"] += start
        rounds[-1]["offset"] += start
    steps = np.arange(length * len(rounds))
    return Music(join_notes(rounds), make_beats(steps, steps % count + 1, quarters=quarters))


def accompaniment(tune: Music, rng: Generator) -> Notes:
    """Strummed, vamped or held: the triads of the tune's scale that hold most of it, in beats."""
    count, quarters = int(tune.beats["position"].max()), float(tune.beats["quarters"][0])
    span = count if count == 3 or rng.random() < 0.6 else count // 2
    steps = round(2 * quarters) if rng.random() < 0.7 else 1
    struck = rng.random(span * steps) < rng.uniform(0.2, 1.2)
    struck[::steps] |= rng.random() < 0.7
    struck[0] = True
    is_vamped = rng.random() < 0.4  # a bass note, and then chords
    notes, classes = tune.notes, tune.notes["pitch"].round().astype(int) % 12
    scale = np.sort(np.bincount(classes, minlength=12).argsort()[-SCALE_NOTES:])
    triads = np.array([np.roll(scale, -degree)[[0, 2, 4]] for degree in range(SCALE_NOTES)])
    keys = np.arange(LOWEST_CHORD_PITCH, HIGHEST_CHORD_PITCH)
    rows = []
    for start in tune.beats["time"][(tune.beats["position"] - 1) % span == 0]:
        heard = np.minimum(notes["offset"], start + span) - np.maximum(notes["onset"], start)
        held = np.bincount(classes, heard.clip(0), 12) + rng.uniform(0, 0.1, 12)
        triad = triads[(held[triads] @ (1.2, 1, 1)).argmax()]
        bass = LOWEST_BASS_PITCH + (triad[0] - LOWEST_BASS_PITCH) % 12
        chord = keys[np.isin(keys % 12, triad)].tolist()
        for step in np.flatnonzero(struck):
            onset, on_beat = start + step / steps, step % steps == 0
            if is_vamped:
                has_bass = step == 0 or (on_beat and steps > 1)
                pitches, offset = [bass] if has_bass else chord, onset + 0.8 / steps
            else:
                pitches, offset = [bass, *chord], start + span
            rows += [(onset, offset, pitch, 85 if on_beat else 65) for pitch in pitches]
    onset, offset, pitch, velocity = np.array(rows).T
    return make_notes(onset, offset, pitch, velocity=velocity, instrument=1)
