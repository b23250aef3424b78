"""What the benchmarks share: arguments, commands under a stopwatch, and the peers' environments."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from training.data.workspace import Workspace

SONGSEARCH = [sys.executable, Path(__file__).parents[1] / "cli.py"]
PEER_PACKAGES = {
    "basic-pitch": ["basic-pitch", "onnxruntime", "numpy<2", "setuptools<80"],
    "essentia": ["essentia", "librosa"],
    "audfprint": ["audfprint2"],
    "partitura": ["partitura"],
    "schemathesis": ["schemathesis"],
    "as-seg": [
        *("librosa", "scikit-learn", "tensorly", "mir_eval", "mirdata", "smart_open", "IPython"),
        *("matplotlib", "pandas", "--no-deps as-seg base_audio"),  # only what segmenting needs
    ],
}


class Run(NamedTuple):
    out: str
    seconds: float
    cpu_seconds: float
    peak_mb: float


@dataclass(frozen=True)
class Bench(Workspace):
    def command(self, *arguments: object, db: str = "none") -> Run:
        """Run songsearch in a new process, on the catalogue `db` of the work folder."""
        env = {
            "SONGSEARCH_DB": f"{self.work / db}.db",
            "SONGSEARCH_CACHE": str(self.work / "cache"),
        }
        return timed([*SONGSEARCH, *arguments], env)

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
