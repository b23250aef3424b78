"""Queries for the clip matchers, made from the data sets and kept in WORK."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import fftconvolve

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats
from songsearch.display.synthesis import write_wav
from training.data.degrade import through_opus, unit_level
from training.data.workspace import Workspace, load, read_rows

CUTS, ALTERED, STRANGERS = 200, 200, 1000


class Clip(NamedTuple):
    path: Path
    targets: list[str]  # none for a sound that is not in the catalogue
    start: float = np.nan
    tempo: float = 1
    pitch: float = 1


def real_clips(workspace: Workspace) -> list[Clip]:
    folder = workspace.data / "clips-gtzan"
    rows = read_rows(folder / "queries.csv")
    return [Clip(folder / row["query"], row["targets"].split("|")) for row in rows]


def is_fitted(clip: Clip) -> bool:
    """Whether a real query was used to choose constants: those of even-numbered clips were."""
    return int(clip.targets[0][-1]) % 2 == 0


def noisy_cuts(workspace: Workspace, seconds: int, seed: int) -> list[Clip]:
    """Through a room, with noise at 0 dB, and Opus."""

    def make(folder: Path, rng: Generator) -> Iterator[Clip]:
        for i, (cut, targets, start) in enumerate(_cuts(workspace, CUTS, seconds, rng)):
            yield Clip(
                write_wav(folder / f"{i}.wav", _spoiled(workspace, cut, rng)), targets, start
            )

    return _kept(workspace, f"noisy-{seconds}", seed, make)


def altered_cuts(workspace: Workspace, seed: int) -> list[Clip]:
    """Clean; in turn the speed, the tempo alone, the pitch alone, and both apart."""

    def make(folder: Path, rng: Generator) -> Iterator[Clip]:
        for i, (cut, targets, start) in enumerate(_cuts(workspace, ALTERED, 10, rng)):
            a, b = rng.uniform(0.9, 1.1, 2).round(3)
            tempo, pitch = ((a, a), (a, 1), (1, a), (a, b))[i % 4]
            filters = f"asetrate={SAMPLE_RATE * pitch:.0f},aresample={SAMPLE_RATE}"
            filters += f",atempo={tempo / pitch}" * int(tempo != pitch)
            source, path = write_wav(folder / "source.wav", cut), folder / f"{i}.wav"
            command = ["ffmpeg", "-v", "error", "-y", "-i", source, "-af", filters, path]
            subprocess.run(list(map(str, command)), check=True)
            yield Clip(path, targets, start, float(tempo), float(pitch))

    return _kept(workspace, "altered", seed, make)


def absent_songs(workspace: Workspace) -> list[Path]:
    """Those of `covers80` whose title GTZAN does not have: it has some of the very recordings."""

    def plain(title: str) -> str:
        return re.sub("[^a-z]", "", title.lower())

    titles = {
        plain(row["title"]) for row in read_rows(workspace.data / "clips-gtzan" / "tracks.csv")
    }
    rows = read_rows(workspace.data / "covers80" / "versions.csv")
    return sorted(
        workspace.data / "covers80" / r["file"] for r in rows if plain(r["work"]) not in titles
    )


def strangers(workspace: Workspace, seed: int) -> list[Clip]:
    """Cuts of `covers80`, half of them spoiled; every tenth is noise, every hundredth silence."""

    def make(folder: Path, rng: Generator) -> Iterator[Clip]:
        songs = absent_songs(workspace)[seed % 2 :: 2]
        for share, song in zip(np.array_split(range(STRANGERS), len(songs)), songs, strict=True):
            sound = load(song)
            for i in share:
                length = int(rng.choice((2, 5, 10, 10)) * SAMPLE_RATE)
                cut = sound[rng.integers(len(sound) - length) :][:length]
                cut = _spoiled(workspace, cut, rng) if i % 2 else cut
                if i % 10 == 0:
                    cut = 0.1 * _noise(workspace, length, rng) * (i % 100 > 0)
                yield Clip(write_wav(folder / f"{i}.wav", cut), [])

    return _kept(workspace, "strangers", seed, make)


def _kept(
    workspace: Workspace, name: str, seed: int, make: Callable[[Path, Generator], Iterator[Clip]]
) -> list[Clip]:
    folder = workspace.folder(f"{name}-{seed}")
    if not (listing := folder / "clips.json").exists():
        rng = np.random.default_rng([seed, *name.encode()])
        listing.write_text(json.dumps(list(make(folder, rng)), default=str))
    return [Clip(Path(path), *rest) for path, *rest in json.loads(listing.read_text())]


def _cuts(
    workspace: Workspace, count: int, seconds: int, rng: Generator
) -> Iterator[tuple[Floats, list[str], float]]:
    tracks = read_rows(workspace.data / "clips-gtzan" / "tracks.csv")
    for track in (tracks[i] for i in rng.permutation(len(tracks))[:count]):
        sound = load(workspace.data / "clips-gtzan" / track["file"])
        start = int(rng.integers(len(sound) - seconds * SAMPLE_RATE))
        own = Path(track["file"]).stem
        targets = [own, *(stem for stem in track["same_recording"].split("|") if stem != own)]
        yield sound[start : start + seconds * SAMPLE_RATE], targets, start / SAMPLE_RATE


def _noise(workspace: Workspace, length: int, rng: Generator) -> Floats:
    files = sorted((workspace.data / "noise").glob("*.opus"))
    return unit_level(np.resize(load(files[rng.integers(len(files))]), length))


def _spoiled(workspace: Workspace, cut: Floats, rng: Generator) -> Floats:
    rooms = sorted((workspace.data / "rooms").glob("*.flac"))
    heard = unit_level(fftconvolve(cut, load(rooms[rng.integers(len(rooms))]))[: len(cut)])
    heard = heard + _noise(workspace, len(cut), rng)
    return through_opus(0.8 * heard / np.abs(heard).max(), 16_000)
