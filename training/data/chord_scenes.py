"""Excerpts of POP909's arrangements, played on the training instruments, with their chords."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Beats, Music
from songsearch._transcribe.core.instruments import VOICE
from songsearch.display.synthesis import write_wav
from training.data import compose
from training.data.bank import PERCUSSION
from training.data.chord_sets import Labels, arrangement, training_songs, true_chords
from training.data.degrade import degrade
from training.data.grooves import random_groove
from training.data.hearings import cached
from training.data.scenes import Scene, Studio
from training.data.workspace import Workspace

SECONDS = 24
EXCERPTS_PER_SONG = 3
BAND_CHANCE = 0.45  # or else a piano plays every part
BAND_PROGRAMS = (0, 4, 16, 24, 25, 25, 27, 29, 48)
QUIET_CHANCE = 0.8


class ChordScene(NamedTuple):
    audio: Path
    beats: Beats
    chords: Labels


class ChordStudio(Studio):
    def played(self, music: Music) -> Scene:
        """The first SECONDS of an arrangement whose first part is the melody."""
        rng = self.rng
        scene = Scene(np.zeros(SECONDS * SAMPLE_RATE, "f"), tuning=rng.normal(0, 0.1))
        if rng.random() >= BAND_CHANCE:
            self._add(scene, music.notes, 0)
        else:
            melody, *others = compose.parts(music.notes)
            if others and len(melody) > compose.MIN_MELODY_NOTES:
                self._add(scene, melody, VOICE.program, rng.uniform(0, 6))
            for part in others or [melody]:
                self._add(scene, part, self._available(int(rng.choice(BAND_PROGRAMS))))
            times = music.beats["time"][music.beats["time"] > 0]
            self._add(scene, random_groove(times, rng), PERCUSSION, rng.uniform(-6, 4))
        quiet = rng.random() < QUIET_CHANCE
        scene.audio = degrade(scene.audio, self.speech, rng, quiet=quiet)
        return scene


def chord_scenes(workspace: Workspace) -> list[ChordScene]:
    """WORK must hold what `training.data.prepare` makes."""

    def render() -> list[ChordScene]:
        rng = np.random.default_rng(0)
        studio, scenes = ChordStudio(workspace.work, rng), []
        for number, song in enumerate(training_songs(workspace) * EXCERPTS_PER_SONG):
            music, chords = arrangement(workspace, song), true_chords(workspace, song)
            notes, beats = music.notes, music.beats
            start = rng.uniform(notes["onset"][0], notes["onset"][-1] - SECONDS)
            for times in (notes["onset"], notes["offset"], beats["time"], chords.intervals):
                times -= start
            notes = notes[(notes["onset"] >= 0) & (notes["onset"] < SECONDS)]
            audio = studio.played(Music(notes, beats[beats["time"] < SECONDS + 2])).audio
            path = write_wav(workspace.folder("chord-scenes") / f"{number}.wav", audio)
            scenes.append(ChordScene(path, beats[beats["time"] > 0], chords))
        return scenes

    return cached(workspace, "chord-scenes", "labels", render)
