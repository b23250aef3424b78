"""What fits and benchmarks share: the data sets' folder, a scratch folder, and synthetic audio."""

import argparse
import csv
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from songsearch import Library
from songsearch._symbolic_search.segments import IndexSegment, TrackFeatures
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.audio import read_audio
from songsearch.display.synthesis import write_wav
from songsearch.features.packing import unpack

UNSEEN_SOUNDFONT = "/usr/share/sounds/sf2/sf_GMbank.sf2"  # Debian's csound-soundfont
RENDER_GAIN = 0.4
RENDER_RATE = 22050
MIX_PEAK = 0.9


@dataclass(frozen=True)
class Workspace:
    data: Path
    work: Path

    def folder(self, name: str) -> Path:
        (self.work / name).mkdir(parents=True, exist_ok=True)
        return self.work / name

    def library(self, db: str, *music: Path, fingerprints_only: bool = False) -> Library:
        """The catalogue `db` of the work folder. Only what is new or stale is analysed."""
        library = Library(self.work / f"{db}.db", cache=self.work / "cache")
        library.add(music, fingerprints_only=fingerprints_only)
        if library._index.outdated():
            library.reindex()
        return library

    def features(self, db: str, *music: Path) -> dict[str, TrackFeatures]:
        """Those of each file in that catalogue, by its stem, in the stems' order."""
        with self.library(db, *music) as library:
            files = {track["stamp"]: track["files"] for track in library._store.tracks()}
            by_stem = {
                Path(file["path"]).stem: unpack(packed)
                for stamp, packed in library._store.features(files)
                for file in files[stamp]
            }
        return {stem: by_stem[stem] for stem in sorted(by_stem)}


W = TypeVar("W", bound=Workspace)


def segments_of(index_name: str, *libraries: Library) -> list[IndexSegment]:
    """For the scripts that drive a matcher directly."""
    return [segment for library in libraries for segment in library._segments(None)(index_name)]


def stems_of(*libraries: Library) -> dict[str, str]:
    """Each track's file stem, by its id."""
    return {t.id: Path(t.paths[-1]).stem for library in libraries for t in library.tracks()}


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load(path: Path) -> Floats:
    """A whole file as mono samples at SAMPLE_RATE."""
    return np.concatenate(list(read_audio(path)))


def mixed(path: Path, signal: Floats, other: Floats, snr_db: float) -> Path:
    """Writes a WAV of `signal` over `other`, which is looped or cut to its length."""
    other = np.resize(other, len(signal))
    mix = signal / signal.std() + other / other.std() * 10 ** (-snr_db / 20)
    return write_wav(path, MIX_PEAK * mix / np.abs(mix).max())


def rendered(midi: Path, folder: Path | None = None, soundfont: str = UNSEEN_SOUNDFONT) -> Path:
    """By default through a soundfont that training never saw. One in a `folder` is kept."""
    wav = (folder or midi.parent) / f"{midi.stem}.wav"
    if folder and wav.exists():
        return wav
    options = ["-ni", "-q", "-g", str(RENDER_GAIN), "-r", str(RENDER_RATE), "-F", str(wav)]
    subprocess.run(["fluidsynth", *options, soundfont, midi], check=True, capture_output=True)
    return wav


def report(name: str, **figures: Any) -> None:
    """Prints one line with the mean of each figure."""
    values = (f"{key.replace('_', ' ')} {np.mean(value):.3f}" for key, value in figures.items())
    print(f"{name}: {', '.join(values)}", flush=True)


def run_parts(kind: type[W], *parts: Callable[[W], None]) -> None:
    """Run the parts that the command line names, or all."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("work", type=Path, help="for catalogues, synthetic audio and peers")
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        named[name](kind(args.data.absolute(), args.work.absolute()))
