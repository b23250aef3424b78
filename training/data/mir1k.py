"""MIR-1K (Hsu and Jang): karaoke clips with the voice and the backing apart, and the sung pitch."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import wavfile

from songsearch._transcribe.core.axes import HOP
from songsearch._transcribe.core.notes import Floats

FOLDER = Path("music-source-separation/dataset/mir-1k")  # among the checked-out sources
TUNING_SINGERS = ("annar", "khair")
HELD_OUT_SINGERS = ("fdps", "titon")
# Two or three people sang each of these, which makes them a test of search.
SHARED_SONGS = {
    "Ani_2", "Kenshin_5", "abjones_2", "amy_6", "amy_7", "annar_2", "annar_4", "ariel_1", "bobon_3",
    "davidson_2", "fdps_2", "fdps_3", "fdps_4", "fdps_5", "geniusturtle_4", "heycat_1", "heycat_4",
    "khair_2", "khair_5", "leon_1", "leon_2", "leon_3", "leon_5", "stool_3", "stool_4", "tammy_1",
    "titon_1", "titon_2", "yifen_2",
}  # fmt: skip


class Clip(NamedTuple):
    song: str  # the singer's name and a number
    voice: Floats
    backing: Floats
    pitch: Floats  # MIDI, one for each HOP samples; 0 where nobody sings


def may_train_on(song: str) -> bool:
    return _singer(song) not in TUNING_SINGERS + HELD_OUT_SINGERS and song not in SHARED_SONGS


def clips_of(sources: Path, singers: tuple[str, ...]) -> list[Clip]:
    """Every clip of these singers, at 16 kHz."""
    return [_read(path) for path in _paths(sources) if _singer(_song(path)) in singers]


def training_songs(sources: Path) -> Iterator[Clip]:
    """Each song that a network may hear, its clips end to end."""
    for song, paths in groupby(_paths(sources), _song):
        if may_train_on(song):
            clips = [_read(path) for path in paths]
            yield Clip(
                song,
                np.concatenate([clip.voice for clip in clips]),
                np.concatenate([clip.backing for clip in clips]),
                np.concatenate([clip.pitch for clip in clips]),
            )


def _paths(sources: Path) -> list[Path]:
    return sorted(
        path for path in (sources / FOLDER / "Wavfile").iterdir() if path.suffix == ".wav"
    )


def _song(path: Path) -> str:
    return path.stem.rpartition("_")[0]


def _singer(song: str) -> str:
    return song.partition("_")[0]


def _read(path: Path) -> Clip:
    stereo = wavfile.read(path)[1] / np.float32(2**15)
    labelled = np.loadtxt(path.parents[1] / "PitchLabel" / f"{path.stem}.pv", np.float32)
    pitch = np.append(labelled[:1], labelled)  # the labels start at the second frame
    frames = min(len(pitch), len(stereo) // HOP)
    backing, voice = stereo[: frames * HOP].T
    return Clip(_song(path), voice, backing, pitch[:frames])
