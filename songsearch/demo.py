"""The demo's music: public-domain tunes, a recording made from one, and queries of both."""

import shutil
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import join_notes, make_notes
from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc
from songsearch.display.synthesis import hum, strike, write_wav

TUNES = Path(__file__).with_name("demo.abc")
MINUET_BASS = (55, 59, 60, 59, 57, 55, 50, 50, 59, 55, 60, 59, 57, 55, 50, 43)  # a note a bar


def make_demo(folder: Path) -> tuple[Path, dict[str, Path]]:
    """Write a folder of music and some queries. Returns the folder, and each query by its story."""
    music = folder / "music"
    music.mkdir(parents=True)
    shutil.copy(TUNES, music / "tunes.abc")
    tunes = {tune.tags["title"]: tune for tune in map(read_abc, abc_tunes(TUNES.read_bytes()))}

    minuet = tunes["Minuet in G"]
    bars = minuet.beats["time"][minuet.beats["position"] == 1]
    bass = make_notes(bars, bars + 1.4, MINUET_BASS)
    recording = strike(join_notes([minuet.notes, bass]))
    write_wav(music / "Minuet in G, played.wav", recording)
    clip = recording[5 * SAMPLE_RATE : 13 * SAMPLE_RATE]
    clip = clip + np.random.default_rng(0).normal(0, clip.std() / 2, len(clip))

    sung = tunes["Greensleeves"].notes[:19].copy()
    sung["pitch"] -= 15
    for edge in ("onset", "offset"):
        sung[edge] = 0.3 + sung[edge] / 1.15
    return music, {
        "Greensleeves, hummed lower and faster": write_wav(folder / "hum.wav", hum(sung)),
        "The minuet recording from 0:05, in noise": write_wav(folder / "clip.wav", clip),
    }
