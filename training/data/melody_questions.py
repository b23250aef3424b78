"""Real melodies with their answers, where a recording is on one side or the other.

The files are made in WORK from `melody-songs`, MIR-1K and the Wellington recordings. Each source
lies in one of two folds, and only the first chooses the alignment's constants.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy.signal import fftconvolve, resample_poly

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch.display.synthesis import write_wav
from training.data.collections import SAME_KARAOKE_SONG, irish_tunes, karaoke_clips
from training.data.note_scores import read_truth
from training.data.note_sets import recordings
from training.data.workspace import Workspace, load, mixed

PHRASE_NOTES = 16
PHRASES_PER_SONG = 16
MOST_LOG_PACE = 0.25
EXCERPT_SECONDS = 12
RESTAURANT_SNR_DB = 5


@dataclass(frozen=True)
class LabelledQuery:
    path: Path
    targets: list[str]  # named as in collections.py
    fold: int
    own_recording: str | None = None  # which the query was cut from, and must be left out


def chart_phrases(workspace: Workspace, seed: int) -> Iterator[LabelledQuery]:
    """From the karaoke charts, as MIDI in another key and tempo."""
    rng, folder = np.random.default_rng(seed), workspace.folder(f"phrases-{seed}")
    for number, song in enumerate(recordings(workspace, "melody-songs")):
        chart = read_truth(song)
        for first in rng.permutation(len(chart) - PHRASE_NOTES)[:PHRASES_PER_SONG]:
            notes = chart[first : first + PHRASE_NOTES].copy()
            start, pace = notes["onset"][0], np.exp(rng.uniform(-MOST_LOG_PACE, MOST_LOG_PACE))
            notes["pitch"] += rng.integers(-5, 7)
            for edge in ("onset", "offset"):
                notes[edge] = (notes[edge] - start) * pace
            save_midi(Music(notes), path := folder / f"{song.stem}-{first}.mid")
            yield LabelledQuery(path, [f"charted/{song.stem}"], number % 2)


def sung_queries(workspace: Workspace) -> Iterator[LabelledQuery]:
    """The voice of each MIR-1K clip whose song somebody else sang too."""
    clips = karaoke_clips(workspace)
    for number, songs in enumerate(map(str.split, SAME_KARAOKE_SONG)):
        for song in songs:
            others = [f"karaoke/{other}" for other in songs if other != song]
            for clip in clips[song]:
                if not (path := workspace.folder("sung") / clip.name).exists():
                    write_wav(path, soundfile.read(clip)[0][:, 1])
                yield LabelledQuery(path, others, number % 2, f"karaoke/{song}")


def irish_excerpts(workspace: Workspace, kind: str, place: float = 0.5) -> Iterator[LabelledQuery]:
    """Of each Wellington recording. `kind` is "plain", "transposed" or "noisy".

    `place` is the share of the rest of the recording that comes before the excerpt.
    """
    rng, length = np.random.default_rng(0), EXCERPT_SECONDS * SAMPLE_RATE
    for title, recording in irish_tunes(workspace).items():
        if recording:
            path, own_rng = (
                workspace.folder(f"irish-{kind}-{place}") / f"{title}.wav",
                rng.spawn(1)[0],
            )
            if not path.exists():
                sound = load(recording)
                excerpt = sound[int(max(len(sound) - length, 0) * place) :][:length]
                _write_altered(workspace, path, excerpt, kind, own_rng)
            yield LabelledQuery(path, [f"irish-tunes/{title}"], zlib.crc32(title.encode()) % 2)


def _write_altered(
    workspace: Workspace, path: Path, sound: Floats, kind: str, rng: Generator
) -> None:
    if kind == "noisy":
        rooms = sorted((workspace.data / "rooms").glob("*.flac"))
        wet = fftconvolve(sound, load(rooms[rng.integers(len(rooms))]))[: len(sound)]
        noise = load(workspace.data / "noise" / "restaurant.opus")
        mixed(path, wet, np.roll(noise, rng.integers(len(noise))), RESTAURANT_SNR_DB)
    elif kind == "transposed":  # as a tape is, so the tempo changes too
        speed = 2 ** (rng.choice((-3, -2, -1, 1, 2, 3)) / 12)
        write_wav(path, resample_poly(sound, 200, round(200 * speed)))
    else:
        write_wav(path, sound)
