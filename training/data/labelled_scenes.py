"""A fixed set of rendered scenes with their notes and beats, for the fits of metre and chords."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch.display.synthesis import write_wav
from training.data import compose
from training.data.degrade import degrade
from training.data.hearings import cached
from training.data.performances import played_score
from training.data.piano_scores import kern_pianos
from training.data.rhythm_scenes import RhythmStudio
from training.data.scenes import Scene, Studio
from training.data.workspace import Workspace

SECONDS = 20
KIND_COUNTS = {"band": 220, "drumless_band": 90, "piano": 140, "session": 310, "folk_song": 180}
EXCERPTS_PER_SCORE = 2
PEDAL_CHANCE = 0.25


class LabelledScene(NamedTuple):
    kind: str
    audio: Path
    music: Music  # a tune's players are left out of its notes


def labelled_scenes(workspace: Workspace) -> list[LabelledScene]:
    """WORK must hold what `training.data.prepare` makes."""

    def render() -> list[LabelledScene]:
        studio = RhythmStudio(workspace.work, np.random.default_rng(0))
        scenes = []
        for kind, count in KIND_COUNTS.items():
            for number in range(count):
                scene = studio.rhythm_scene(kind, SECONDS)
                audio = write_wav(workspace.folder("scenes") / f"{kind}-{number}.wav", scene.audio)
                scenes.append(LabelledScene(kind, audio, Music(scene.notes, scene.beats)))
        return scenes

    return cached(workspace, "scenes", "labels", render)


class Recital(Studio):
    def played(self, notes: Notes) -> Floats:
        rng = self.rng
        scene = Scene(np.zeros(SECONDS * SAMPLE_RATE, "f"))
        notes = compose.humanise(notes, rng.uniform(0.003, 0.015), rng)
        self._add(scene, compose.pedal(notes, rng) if rng.random() < PEDAL_CHANCE else notes, 0)
        return degrade(scene.audio, self.speech, rng, quiet=True)


def piano_scenes(workspace: Workspace) -> list[LabelledScene]:
    """Excerpts of the kern scores that are for fitting. No network trains on them."""

    def render() -> list[LabelledScene]:
        rng = np.random.default_rng(0)
        recital = Recital(workspace.work, rng)
        scenes: list[LabelledScene] = []
        for _, score in kern_pianos(workspace, held_out=False):
            for _ in range(EXCERPTS_PER_SCORE):
                if played := played_score(score, SECONDS, rng):
                    path = workspace.folder("piano-scenes") / f"{len(scenes)}.wav"
                    audio = write_wav(path, recital.played(played.notes))
                    scenes.append(LabelledScene("score", audio, Music(*played)))
        return scenes

    return cached(workspace, "piano-scenes", "labels", render)
