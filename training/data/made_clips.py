"""Queries for the clip matchers: the real ones, and synthetic ones that are kept in WORK."""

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

NOISY_CUTS = 200
ALTERED_CUTS = 200
ALTERED_SECONDS = 10
ALTERED_RATIOS = (0.9, 1.1)  # the range of tempo and of pitch
NEGATIVES = 1000
NEGATIVE_SECONDS = (2, 5, 10, 10)
NOISE_EVERY = 10  # negatives
SILENCE_EVERY = 100
NOISE_LEVEL = 0.1
DEGRADED_PEAK = 0.8
OPUS_BITS_PER_SECOND = 16_000


class Clip(NamedTuple):
    path: Path
    targets: list[str]  # none for a sound that is not in the catalogue
    start: float = np.nan  # seconds into its first target, if known
    tempo: float = 1  # ratios to its target's
    pitch: float = 1


class _Cut(NamedTuple):
    sound: Floats
    targets: list[str]  # its own track first
    start: float  # seconds


def real_clips(workspace: Workspace) -> list[Clip]:
    """Noisy recordings of some of GTZAN's clips."""
    folder = workspace.data / "clips-gtzan"
    rows = read_rows(folder / "queries.csv")
    return [Clip(folder / row["query"], row["targets"].split("|")) for row in rows]


def is_fitted(clip: Clip) -> bool:
    """Whether a real query was used to choose constants: those of even-numbered clips were."""
    return int(clip.targets[0][-1]) % 2 == 0


def noisy_cuts(workspace: Workspace, seconds: int, seed: int) -> list[Clip]:
    """Through a room, with noise at 0 dB, and Opus."""

    def make(folder: Path, rng: Generator) -> Iterator[Clip]:
        for i, cut in enumerate(_cuts(workspace, NOISY_CUTS, seconds, rng)):
            path = write_wav(folder / f"{i}.wav", _degraded(workspace, cut.sound, rng))
            yield Clip(path, cut.targets, cut.start)

    return _cached(workspace, f"noisy-{seconds}", seed, make)


def altered_cuts(workspace: Workspace, seed: int) -> list[Clip]:
    """Clean; in turn the speed, the tempo alone, the pitch alone, and both apart."""

    def make(folder: Path, rng: Generator) -> Iterator[Clip]:
        for i, cut in enumerate(_cuts(workspace, ALTERED_CUTS, ALTERED_SECONDS, rng)):
            a, b = rng.uniform(*ALTERED_RATIOS, size=2).round(3)
            tempo, pitch = ((a, a), (a, 1), (1, a), (a, b))[i % 4]
            filters = f"asetrate={SAMPLE_RATE * pitch:.0f},aresample={SAMPLE_RATE}"
            if tempo != pitch:
                filters += f",atempo={tempo / pitch}"
            source, path = write_wav(folder / "source.wav", cut.sound), folder / f"{i}.wav"
            command = ["ffmpeg", "-v", "error", "-y", "-i", source, "-af", filters, path]
            subprocess.run(list(map(str, command)), check=True)
            yield Clip(path, cut.targets, cut.start, float(tempo), float(pitch))

    return _cached(workspace, "altered", seed, make)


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


def negatives(workspace: Workspace, seed: int) -> list[Clip]:
    """What GTZAN lacks: cuts of `covers80`, half of them degraded, and some noise and silence."""

    def make(folder: Path, rng: Generator) -> Iterator[Clip]:
        songs = absent_songs(workspace)[seed % 2 :: 2]
        for share, song in zip(np.array_split(range(NEGATIVES), len(songs)), songs, strict=True):
            sound = load(song)
            for i in share:
                length = int(rng.choice(NEGATIVE_SECONDS) * SAMPLE_RATE)
                cut = sound[rng.integers(len(sound) - length) :][:length]
                cut = _degraded(workspace, cut, rng) if i % 2 else cut
                if i % NOISE_EVERY == 0:
                    cut = NOISE_LEVEL * _noise(workspace, length, rng)
                if i % SILENCE_EVERY == 0:
                    cut = np.zeros(length)
                yield Clip(write_wav(folder / f"{i}.wav", cut), [])

    return _cached(workspace, "strangers", seed, make)


def _cached(
    workspace: Workspace, name: str, seed: int, make: Callable[[Path, Generator], Iterator[Clip]]
) -> list[Clip]:
    """The name is part of the seed, so another name gives other clips."""
    folder = workspace.folder(f"{name}-{seed}")
    if not (listing := folder / "clips.json").exists():
        rng = np.random.default_rng([seed, *name.encode()])
        listing.write_text(json.dumps(list(make(folder, rng)), default=str))
    return [Clip(Path(path), *rest) for path, *rest in json.loads(listing.read_text())]


def _cuts(workspace: Workspace, count: int, seconds: int, rng: Generator) -> Iterator[_Cut]:
    tracks = read_rows(workspace.data / "clips-gtzan" / "tracks.csv")
    for track in (tracks[i] for i in rng.permutation(len(tracks))[:count]):
        sound = load(workspace.data / "clips-gtzan" / track["file"])
        start = int(rng.integers(len(sound) - seconds * SAMPLE_RATE))
        own = Path(track["file"]).stem
        targets = [own, *(stem for stem in track["same_recording"].split("|") if stem != own)]
        yield _Cut(sound[start : start + seconds * SAMPLE_RATE], targets, start / SAMPLE_RATE)


def _noise(workspace: Workspace, length: int, rng: Generator) -> Floats:
    files = sorted((workspace.data / "noise").glob("*.opus"))
    return unit_level(np.resize(load(files[rng.integers(len(files))]), length))


def _degraded(workspace: Workspace, cut: Floats, rng: Generator) -> Floats:
    rooms = sorted((workspace.data / "rooms").glob("*.flac"))
    heard = unit_level(fftconvolve(cut, load(rooms[rng.integers(len(rooms))]))[: len(cut)])
    heard = heard + _noise(workspace, len(cut), rng)
    return through_opus(DEGRADED_PEAK * heard / np.abs(heard).max(), OPUS_BITS_PER_SECOND)
