"""What the benchmarks share: arguments, commands under a stopwatch, peers, and made audio."""

import argparse
import csv
import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from songsearch import Library
from songsearch._symbolic_search.matching import Shelf
from songsearch._transcribe.audio import read_audio
from songsearch._transcribe.notes import Floats
from songsearch.synthesis import write_wav

SONGSEARCH = [sys.executable, Path(__file__).parents[1] / "cli.py"]
PEER_PACKAGES = {
    "basic-pitch": ["basic-pitch", "onnxruntime", "numpy<2", "setuptools<80"],
    "essentia": ["essentia", "librosa"],
    "audfprint": ["audfprint2"],
    "schemathesis": ["schemathesis"],
    "as-seg": [
        *("librosa", "scikit-learn", "tensorly", "mir_eval", "mirdata", "smart_open", "IPython"),
        *("matplotlib", "pandas", "--no-deps as-seg base_audio"),  # only what segmenting needs
    ],
}
UNSEEN_SOUNDFONT = "/usr/share/sounds/sf2/sf_GMbank.sf2"  # Debian's csound-soundfont


class Run(NamedTuple):
    out: str
    seconds: float
    cpu_seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path

    def folder(self, name: str) -> Path:
        (self.work / name).mkdir(parents=True, exist_ok=True)
        return self.work / name

    def command(self, *arguments: object, db: str = "none") -> Run:
        env = {
            "SONGSEARCH_DB": f"{self.work / db}.db",
            "SONGSEARCH_CACHE": str(self.work / "cache"),
        }
        return timed([*SONGSEARCH, *arguments], env)

    def library(self, db: str, *music: Path, fingerprints_only: bool = False) -> Library:
        library = Library(self.work / f"{db}.db", cache=self.work / "cache")
        library.add(music, fingerprints_only=fingerprints_only)
        return library

    def peer_program(self, peer: str, program: str = "python") -> Path:
        """Each peer gets an environment of its own, the first time."""
        environment = self.work / f"peer-{peer}"
        if not environment.exists():
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            plain = [name for name in PEER_PACKAGES[peer] if " " not in name]
            for some in [plain, *(name.split() for name in PEER_PACKAGES[peer] if " " in name)]:
                subprocess.run([environment / "bin/pip", "install", "-q", *some], check=True)
        return environment / "bin" / program

    def peer(self, peer: str, script: str, files: Sequence[object]) -> list[Any]:
        """What a script in peers/ says of each file."""
        run = timed([self.peer_program(peer), Path(__file__).with_name("peers") / script, *files])
        return [json.loads(line) for line in run.out.splitlines() if line.startswith("{")]


def timed(command: Sequence[object], env: dict[str, str] | None = None) -> Run:
    """Under GNU time, since our own child's peak memory would start from ours."""
    watched = ["time", "-f", "\n%e %U %S %M", *map(str, command)]
    done = subprocess.run(watched, capture_output=True, text=True, env=os.environ | (env or {}))
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(done.stderr[-2000:])
    seconds, user, system, kilobytes = map(float, done.stderr.split()[-4:])
    return Run(done.stdout, seconds, user + system, kilobytes / 1024)


def shelves_of(index_name: str, *libraries: Library) -> list[Shelf]:
    """For the scripts that drive a matcher directly."""
    return [shelf for library in libraries for shelf in library._shelves(None)(index_name)]


def stems_of(*libraries: Library) -> dict[str, str]:
    """Each track's file stem, by its id."""
    return {t.id: Path(t.paths[-1]).stem for library in libraries for t in library.tracks()}


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load(path: Path) -> Floats:
    return np.concatenate(list(read_audio(path)))


def mixed(path: Path, signal: Floats, other: Floats, snr_db: float) -> Path:
    other = np.resize(other, len(signal))
    mix = signal / signal.std() + other / other.std() * 10 ** (-snr_db / 20)
    return write_wav(path, 0.9 * mix / np.abs(mix).max())


def rendered(midi: Path, folder: Path | None = None) -> Path:
    """Through a soundfont that training never saw. One in a `folder` is kept for the next run."""
    wav = (folder or midi.parent) / f"{midi.stem}.wav"
    if folder and wav.exists():
        return wav
    timed(["fluidsynth", "-ni", "-q", "-g", 0.4, "-r", 22050, "-F", wav, UNSEEN_SOUNDFONT, midi])
    return wav


def report(name: str, **figures: Any) -> None:
    values = (f"{key.replace('_', ' ')} {np.mean(value):.3f}" for key, value in figures.items())
    print(f"{name}: {', '.join(values)}", flush=True)


def main(*parts: Callable[[Bench], None]) -> None:
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("work", type=Path, help="for catalogues, made audio and peers")
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        named[name](Bench(args.data.absolute(), args.work.absolute()))
