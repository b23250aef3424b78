"""Gather the training material.

`python -m training.data.prepare WORK --midi DIR --salamander DIR`.
"""

import argparse
import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.midi import read_midi
from training.data.bank import build_bank
from training.data.kits import build_kits
from training.data.singer import build_singers


def build_arrangements(folder: Path, midi: Path) -> None:
    pieces = []
    for path in sorted(midi.rglob("*.mid")):
        with suppress(UnreadableError):
            music = read_midi(path.read_bytes())
            if (~music.notes["is_drum"]).sum() > 200:
                pieces.append(music)
    (folder / "arrangements.pickle").write_bytes(pickle.dumps(pieces))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--midi", type=Path, required=True, help="folder of arrangements")
    parser.add_argument("--salamander", type=Path, required=True, help="folder of piano samples")
    parser.add_argument("--soundfonts", type=Path, default=Path("/usr/share/sounds/sf2"))
    parser.add_argument("--hydrogen", type=Path, default=Path("/usr/share/hydrogen"))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    build_arrangements(args.work, args.midi)
    build_singers(args.work, np.random.default_rng(0))
    build_bank(args.work, args.soundfonts, args.salamander, np.random.default_rng(0))
    build_kits(args.work, args.hydrogen)


if __name__ == "__main__":
    main()
