"""What the networks hear in a recording, cached in WORK until a network changes."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.spectrogram import spectrogram_blocks
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.models.manifests import digest, manifest, network_digests
from songsearch._transcribe.pitch.polyphonic import Polyphony, transcribe_polyphony
from songsearch._transcribe.rhythm.drums_and_beats import RhythmListener, reduced
from training.data.workspace import Workspace

Kept = TypeVar("Kept")


def cached(workspace: Workspace, folder: str, name: str, make: Callable[[], Kept]) -> Kept:
    file = workspace.folder(folder) / f"{name}.pickle"
    if not file.exists():
        file.with_suffix(".partial").write_bytes(pickle.dumps(make()))
        file.with_suffix(".partial").replace(file)
    return pickle.loads(file.read_bytes())


def heard_rhythm(workspace: Workspace, audio: Path) -> RhythmListener:
    def reduction() -> Floats:
        blocks = map(reduced, spectrogram_blocks(read_audio(audio)))
        return np.concatenate(list(blocks), dtype=np.float16)

    def listen() -> RhythmListener:
        return RhythmListener.of(cached(workspace, "reductions", _name(audio), reduction))

    folder = f"rhythm-{digest(manifest('rhythm')['sha256'])}"
    return cached(workspace, folder, _name(audio), listen)


def heard_polyphony(workspace: Workspace, audio: Path) -> Polyphony:
    others = {name: made for name, made in network_digests().items() if name != "rhythm"}
    folder = f"polyphony-{digest(others)}"
    return cached(workspace, folder, _name(audio), lambda: transcribe_polyphony(read_audio(audio)))


def _name(audio: Path) -> str:
    return f"{audio.parent.name}-{audio.stem}"
