"""Build all the training material: `python -m training.data.prepare DATA SOURCES WORK`.

docs/models.md says what SOURCES must hold, and which packages must be installed.
"""

import argparse
import pickle
import tarfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.midi import read_midi
from training.data.bank import build_bank
from training.data.folk_tunes import build_tunes
from training.data.kits import build_kits
from training.data.lead_pool import build_pool
from training.data.recorded_bank import build_recorded_bank
from training.data.recorded_beats import build_recorded_beats
from training.data.recordings import build_recordings
from training.data.singer import build_singers

MIN_ARRANGEMENT_NOTES = 200
MULTITRACK_KIT = "DrumGizmo.MuldjordKit/DrumGizmo/MuldjordKit/Samples"


def build_arrangements(folder: Path, archive: Path) -> None:
    pieces = {}
    with tarfile.open(archive) as files:
        for member in files:
            if member.name.endswith(".mid") and (file := files.extractfile(member)):
                with suppress(UnreadableError):
                    pieces[member.name] = read_midi(file.read())
    in_order = (pieces[name] for name in sorted(pieces))
    kept = [music for music in in_order if (~music.notes["is_drum"]).sum() > MIN_ARRANGEMENT_NOTES]
    (folder / "arrangements.pickle").write_bytes(pickle.dumps(kept))


def main() -> None:
    # In order: a step reads what the earlier ones wrote.
    steps: dict[str, Callable[[], None]] = {
        "arrangements": lambda: build_arrangements(
            args.work, args.data / "training-midi/lakh.tar.xz"
        ),
        "singers": lambda: build_singers(args.work, np.random.default_rng(0)),
        "bank": lambda: build_bank(
            args.work,
            args.share / "sounds/sf2",
            args.sources / "salamander",
            np.random.default_rng(0),
        ),
        "kits": lambda: build_kits(
            args.work, args.share / "hydrogen", args.sources / MULTITRACK_KIT
        ),
        "tunes": lambda: build_tunes(args.work),
        "recorded-bank": lambda: build_recorded_bank(args.work, args.sources),
        "recordings": lambda: build_recordings(args.work, args.data, args.sources, args.share),
        "recorded-beats": lambda: build_recorded_beats(args.work),
        "lead-scenes": lambda: build_pool(args.work, args.hours, args.seed),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("sources", type=Path, help="the folder of checked-out sources")
    parser.add_argument("work", type=Path, help="the folder to fill")
    parser.add_argument("--share", type=Path, default=Path("/usr/share"), help="packages' data")
    parser.add_argument("--hours", type=int, default=10, help="of scenes for the lead to add")
    parser.add_argument("--seed", type=int, default=0, help="of those scenes")
    parser.add_argument("--only", nargs="+", choices=steps, default=list(steps))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name, step in steps.items():
        if name in args.only:
            print(name, flush=True)
            step()


if __name__ == "__main__":
    main()
