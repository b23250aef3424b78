"""The lead's scenes, mixed ahead of training so that several runs can share them.

An hour takes 160 MB. Training draws on every hour in WORK/lead-scenes.
"""

from pathlib import Path

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.spectrogram import CHANNELS, SEMITONES, spectrogram
from training.data.lead_backings import FRAMES
from training.data.lead_labels import COLUMNS
from training.data.lead_scenes import LeadStudio
from training.data.scenes import SECONDS

FOLDER = "lead-scenes"
SCENES_PER_HOUR = round(3600 / SECONDS)
LEVELS = 230  # of a byte, for a spectrogram's 1; each is a quarter of a decibel
STORED_SCENE = np.dtype(
    [("spectrogram", "u1", (FRAMES, SEMITONES, CHANNELS)), ("labels", "f4", (FRAMES, COLUMNS))]
)


def build_pool(work: Path, hours: int, seed: int) -> None:
    """Write a file for each hour."""
    (work / FOLDER).mkdir(exist_ok=True)
    studio = LeadStudio(work, np.random.default_rng(seed))
    for hour in range(hours):
        stored = np.zeros(SCENES_PER_HOUR, STORED_SCENE)
        for row in stored:
            scene = studio.lead_scene()
            row["spectrogram"] = np.minimum(spectrogram(scene.audio) * LEVELS + 0.5, 255)
            row["labels"] = scene.labels
        np.save(work / "lead-partial.npy", stored)
        (work / "lead-partial.npy").replace(work / FOLDER / f"{seed}-{hour}.npy")


class Pool:
    def __init__(self, work: Path) -> None:
        self.hours = [np.load(path, "r") for path in sorted((work / FOLDER).iterdir())]

    def crop(self, frames: int, rng: Generator) -> tuple[Floats, Floats]:
        """The spectrogram and the labels of a random stretch of a random scene."""
        scene = self.hours[rng.integers(len(self.hours))][rng.integers(SCENES_PER_HOUR)]
        start = rng.integers(FRAMES - frames + 1)
        span = slice(start, start + frames)
        return scene["spectrogram"][span] / np.float32(LEVELS), scene["labels"][span]
