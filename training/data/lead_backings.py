"""Backings for a soloist, recorded or rendered, in the soloist's key and tuning."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.axes import FRAME_RATE, HOP
from songsearch._transcribe.core.instruments import VOICE
from songsearch._transcribe.core.notes import Floats, Notes, join_notes, make_notes
from training.data import compose, recorded_bank, sessions, vocals
from training.data.bank import PERCUSSION, Bank
from training.data.compose import choose
from training.data.degrade import coloured, unit_level
from training.data.recordings import CHROMA_HOP, load_recordings
from training.data.sampler import play
from training.data.scenes import (
    CHOIR,
    DRUMS_CHANCE,
    ELECTRIC_GUITARS,
    SECONDS,
    Scene,
    Studio,
)
from training.data.vocals import Line

FRAMES = int(SECONDS * FRAME_RATE)
# Shares of scenes.
BACKING_SHARES = {
    "karaoke": 0.30,
    "produced": 0.03,
    "games": 0.12,
    "bands": 0.10,
    "arrangement": 0.30,
    "strummed": 0.15,
}
BACKING_CANDIDATES = 40  # of which the one most in harmony with the soloist is taken
STRUMMED_PROGRAMS = (24, 25, 25, 25, 27, 28, 29, 30, 30, 0)
STRUMMED_BAND_CHANCE = 0.65  # that an arrangement plays along with the chords
REVERB_CHANCE = 0.5
RECORDED_SAMPLES_CHANCE = 0.5
DISTORTION_CHANCE = 0.5  # of an electric guitar


class Accompaniment(NamedTuple):
    audio: Floats
    key_profile: Floats  # how much each pitch class sounds


class BackingStudio(Studio):
    def __init__(self, folder: Path, rng: Generator) -> None:
        super().__init__(folder, rng)
        self.solos, self.backings = load_recordings(folder)
        self.recorded_bank = Bank(folder / recorded_bank.FOLDER)

    def _accompaniment(self, line: Line) -> Accompaniment:
        """Music in the line's key and tuning, since a singer shares overtones with the band."""
        rng = self.rng
        tuning = vocals.tuning_of(line)
        keys = np.round(line.notes()[line.voiced] - tuning).astype(int)
        sung = make_notes(line.voiced / FRAME_RATE, (line.voiced + 1) / FRAME_RATE, keys)
        source = choose(BACKING_SHARES, rng)
        if source in self.backings:
            return self._recorded_backing(source, sung, tuning)
        parts = compose.parts(compose.excerpt(self.pieces, SECONDS, rng))
        parts = self._accompanying(parts)
        _transpose_to_fit(parts, sung)
        if source == "arrangement" and parts:
            return self._rendered(parts, tuning)
        chords = sessions.strummed_chords(sung, SECONDS, rng)
        scene = Scene(tuning=tuning)
        for program in rng.choice(STRUMMED_PROGRAMS, rng.integers(1, 3)):
            self._play(scene, compose.humanise(chords, 0.003, rng), int(program), rng.normal(0, 2))
        if parts and rng.random() < STRUMMED_BAND_CHANCE:
            scene.audio += self._rendered(parts, tuning).audio * np.float32(rng.uniform(0.5, 1.5))
        return Accompaniment(scene.audio, _key_profile(chords))

    def _recorded_backing(self, source: str, sung: Notes, tuning: float) -> Accompaniment:
        rng = self.rng
        backing = self.backings[source][rng.integers(len(self.backings[source]))]
        frames_per_chroma = CHROMA_HOP // HOP
        semitones = rng.integers(-3, 4, (BACKING_CANDIDATES, 1))
        last_start = len(backing.chroma) - 2 * FRAMES // frames_per_chroma
        starts = rng.integers(last_start, size=(BACKING_CANDIDATES, 1))
        steps = sung["onset"] * FRAME_RATE / frames_per_chroma * 2 ** ((semitones + tuning) / 12)
        classes = (sung["pitch"].astype(int) - semitones) % 12
        best = backing.chroma[starts + steps.astype(int), classes].sum(axis=1).argmax()
        start, shift = starts[best, 0], semitones[best, 0]
        audio = vocals.played_back(backing.audio, start * frames_per_chroma, FRAMES, shift + tuning)
        profile = backing.chroma[start:][: FRAMES // frames_per_chroma].sum(axis=0)
        return Accompaniment(audio, np.roll(profile, shift))

    def _rendered(self, parts: list[Notes], tuning: float) -> Accompaniment:
        rng = self.rng
        scene = Scene(tuning=tuning)
        pitched = [part for part in parts if not part["is_drum"][0]]
        for i in rng.permutation(len(pitched))[: rng.integers(2, 7)]:
            part = compose.humanise(pitched[i], rng.uniform(0, 0.012), rng)
            program = int(part["program"][0])
            self._play(
                scene, part, CHOIR if program in VOICE.members else program, rng.normal(-2, 3)
            )
        drums = join_notes([part for part in parts if part["is_drum"][0]])
        if len(drums) and rng.random() < DRUMS_CHANCE:
            self._add(scene, drums, PERCUSSION, rng.uniform(-6, 4))
        if rng.random() < REVERB_CHANCE:
            scene.audio = vocals.reverberated(scene.audio, rng)
        return Accompaniment(unit_level(scene.audio), _key_profile(join_notes(pitched)))

    def _play(self, scene: Scene, notes: Notes, program: int, level_db: float) -> Notes:
        """As `_add`, but never sung, and often on real players' samples."""
        rng = self.rng
        recorded = program in self.recorded_bank.patches and rng.random() < RECORDED_SAMPLES_CHANCE
        if not recorded and program not in self.bank.patches:
            program = int(rng.choice(self.programs))
        bank = self.recorded_bank if recorded else self.bank
        audio, notes = play(bank, notes, program, scene.seconds, scene.tuning, rng)
        if program in ELECTRIC_GUITARS and rng.random() < DISTORTION_CHANCE:
            audio = coloured(np.tanh(unit_level(audio) * rng.uniform(1, 8)), 0.4, rng)
        scene.mix_in(audio, level_db)
        return notes


def _key_profile(notes: Notes) -> Floats:
    seconds = np.minimum(notes["offset"] - notes["onset"], SECONDS)
    return np.bincount(notes["pitch"].astype(int) % 12, seconds, 12).astype(np.float64)


def _transpose_to_fit(parts: list[Notes], sung: Notes) -> None:
    pitched = [part for part in parts if not part["is_drum"][0]]
    band, voice = _key_profile(join_notes(pitched)), _key_profile(sung)
    shift = max(range(-5, 7), key=lambda semitones: np.roll(band, semitones) @ voice)
    for part in pitched:
        part["pitch"] += shift
