"""Training examples: a few seconds of rendered, degraded music with its true notes."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Beats, make_beats
from songsearch._transcribe.core.instruments import FAMILIES, FAMILY_OF_PROGRAM, VOICE
from songsearch._transcribe.core.notes import Floats, Notes, join_notes, make_notes
from training.data import compose
from training.data.bank import PERCUSSION, Bank
from training.data.degrade import compressed, degrade, noise, produced, unit_level
from training.data.grooves import random_groove
from training.data.kits import play_kit
from training.data.sampler import play
from training.data.singer import sing

SECONDS = 7.0
ELECTRIC_GUITARS = (27, 28, 29, 30)
HIGH_WINDS_AND_STRINGS = (40, 40, 40, 41, 56, 64, 65, 68, 71, 71, 73, 110, 52, 21, 48)
LOW_WINDS_AND_STRINGS = (42, 42, 41, 57, 60, 65, 66, 66, 67, 70, 70, 71, 52, 19, 48)
WHISTLES = (78, 79)
WHISTLE_WEIGHT = 6  # how much more often a soloist is one of these than another instrument
PIANO = FAMILIES[FAMILY_OF_PROGRAM[0]]
CHOIR = 52
DETUNED_CHANCE = 0.25
STUDIO_VOICE_CHANCE = 0.5
DISTORTION_CHANCE = 0.4  # of an electric guitar
COMPOSED_PIANO_CHANCE = 0.5  # or else it plays parts of an arrangement
PEDAL_CHANCE = 0.55
SUNG_BAND_CHANCE = 0.85
SUNG_SOLO_CHANCE = 0.65
DOUBLED_MELODY_CHANCE = 0.3
DRUMS_CHANCE = 0.85
MASTERING_CHANCE = 0.5
LOWEST_HIGH_PART_PITCH = 62
LOUD_QUARTER_SECONDS = 7  # a part's level is that of this many, its loudest


@dataclass
class Scene:
    audio: Floats = field(default_factory=lambda: np.zeros(int(SECONDS * SAMPLE_RATE), "f"))
    notes: Notes = field(default_factory=make_notes)
    lead: Notes | None = None  # None when nobody can say what the melody is
    tuning: float = 0
    beats: Beats = field(default_factory=make_beats)  # position 0 where the bars are not known

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE

    def mix_in(self, audio: Floats, level_db: float) -> None:
        """Add a part, at a level measured while it plays."""
        power = (audio.reshape(-1, SAMPLE_RATE // 4) ** 2).mean(axis=1)
        level = np.sqrt(np.sort(power)[-LOUD_QUARTER_SECONDS:].mean()) + 1e-9
        self.audio += audio * np.float32(10 ** (level_db / 20) / level)


class Studio:
    """Makes an endless, seeded supply of scenes."""

    def __init__(self, folder: Path, rng: np.random.Generator) -> None:
        self.rng = rng
        self.bank = Bank(folder)
        self.pieces = pickle.loads((folder / "arrangements.pickle").read_bytes())
        self.singers = pickle.loads((folder / "singers.pickle").read_bytes())
        self.kits = pickle.loads((folder / "kits.pickle").read_bytes())
        self.speech = np.load(folder / "speech.npy")
        self.programs = sorted(set(self.bank.patches) - {PERCUSSION})

    def scene(self, kind: Callable[[Scene], None] | None = None) -> Scene:
        """A scene of one `kind`, which is a method here, or of any."""
        rng = self.rng
        shares: dict[Callable[[Scene], None], float] = {
            self._piano: 0.32,
            self._ensemble: 0.16,
            self._band: 0.39,
            self.solo: 0.07,
            self._chords: 0.03,
            self._no_music: 0.03,
        }
        detuned = rng.random() < DETUNED_CHANCE
        scene = Scene(tuning=rng.uniform(-0.4, 0.4) if detuned else rng.normal(0, 0.07))
        (kind or compose.choose(shares, rng))(scene)
        scene.audio = degrade(scene.audio, self.speech, rng)
        return scene

    def _add(self, scene: Scene, notes: Notes, program: int, level_db: float = 0) -> Notes:
        """Mix a part in, at a level measured while it plays. Returns what sounded."""
        rng = self.rng
        if program == VOICE.program:
            notes = compose.one_at_a_time(notes[notes["onset"] < scene.seconds])
            notes["offset"] = np.minimum(notes["offset"], scene.seconds + 0.5)
            notes["pitch"] -= 12 * np.round((np.median(notes["pitch"]) - rng.uniform(52, 70)) / 12)
            sung = notes.copy()
            sung["pitch"] += scene.tuning + rng.normal(0, 0.13, len(notes))
            singer = self.singers[rng.integers(len(self.singers))]
            audio = sing(sung, scene.seconds, singer, rng).audio
            audio = produced(audio, rng) if rng.random() < STUDIO_VOICE_CHANCE else audio
        elif program == PERCUSSION:
            audio, notes = play_kit(self.kits, notes, scene.seconds, not len(scene.notes), rng)
        else:
            audio, notes = play(self.bank, notes, program, scene.seconds, scene.tuning, rng)
            if program in ELECTRIC_GUITARS and len(notes) and rng.random() < DISTORTION_CHANCE:
                audio = np.tanh(unit_level(audio) * np.float32(rng.uniform(1, 5)))
        if len(notes):
            scene.mix_in(audio, level_db)
            notes["program"] = program
            scene.notes = join_notes([scene.notes, notes])
        return notes

    def _piano(self, scene: Scene) -> None:
        rng, melody = self.rng, None
        if rng.random() < COMPOSED_PIANO_CHANCE:
            melody, notes = compose.piano_piece(SECONDS, rng)
            melody["velocity"], melody["instrument"] = rng.integers(80, 115), 1
            notes = join_notes([melody, notes])
        else:
            notes = compose.excerpt(self.pieces, SECONDS, rng)
            parts = compose.parts(notes[~notes["is_drum"]])
            parts.sort(key=lambda part: (part["program"][0] not in PIANO.members, rng.random()))
            notes = join_notes(parts[: rng.integers(1, 4)])
        notes = compose.humanise(notes, rng.uniform(0.002, 0.015), rng)
        if melody is not None:
            scene.lead = compose.one_at_a_time(notes[notes["instrument"] == 1])
        if rng.random() < PEDAL_CHANCE:
            notes = compose.pedal(notes, rng)
        self._add(scene, notes, int(rng.choice((0, 0, 0, 0, 0, 0, 0, 0, 1, 2))))

    def _ensemble(self, scene: Scene) -> None:
        rng = self.rng
        for i, voice in enumerate(compose.chorale(SECONDS, rng)):
            high = np.median(voice["pitch"]) > LOWEST_HIGH_PART_PITCH
            program = int(rng.choice(HIGH_WINDS_AND_STRINGS if high else LOW_WINDS_AND_STRINGS))
            voice = compose.one_at_a_time(compose.humanise(voice, rng.uniform(0.005, 0.035), rng))
            played = self._add(scene, voice, self._available(program), rng.normal(0, 2.5))
            if i == 0:
                scene.lead = played

    def _band(self, scene: Scene) -> None:
        rng = self.rng
        parts = compose.parts(compose.excerpt(self.pieces, SECONDS, rng))
        parts.sort(key=compose.tunefulness, reverse=True)
        if compose.tunefulness(parts[0]) > 0:
            melody = parts.pop(0)
            line = compose.one_at_a_time(compose.humanise(melody, 0.015, rng))
            program = (
                VOICE.program if rng.random() < SUNG_BAND_CHANCE else int(melody["program"][0])
            )
            scene.lead = self._add(scene, line, self._available(program), rng.uniform(-2, 7))
            parts = self._accompanying(parts)
        elif rng.random() < 0.5:
            scene.lead = make_notes()
        drums = [part for part in parts if part["is_drum"][0]]
        pitched = [part for part in parts if not part["is_drum"][0]]
        for i in rng.permutation(len(pitched))[: rng.integers(2, 6)]:
            program = self._available(int(pitched[i]["program"][0]))
            part = compose.humanise(pitched[i], rng.uniform(0, 0.012), rng)
            self._add(
                scene, part, CHOIR if program == VOICE.program else program, rng.normal(-2, 3)
            )
        if drums and rng.random() < DRUMS_CHANCE:
            self._add(scene, join_notes(drums), PERCUSSION, rng.uniform(-8, 3))
        if rng.random() < MASTERING_CHANCE:
            scene.audio = compressed(scene.audio, rng)

    def _accompanying(self, parts: list[Notes]) -> list[Notes]:
        """Arrangements often double the melody, which recordings seldom do."""
        return [
            part
            for part in parts
            if compose.tunefulness(part) <= 0 or self.rng.random() < DOUBLED_MELODY_CHANCE
        ]

    def solo(self, scene: Scene) -> None:
        """One singer or player alone."""
        rng = self.rng
        sung = rng.random() < SUNG_SOLO_CHANCE
        program = (
            VOICE.program if sung else int(rng.choice([*self.programs, *WHISTLES * WHISTLE_WEIGHT]))
        )
        centre = rng.integers(76, 98) if program in WHISTLES else rng.integers(48, 80)
        line = compose.tune(SECONDS, int(centre), rng.uniform(0.13, 0.3), rng)
        line = compose.one_at_a_time(compose.humanise(line, 0.015, rng))
        scene.lead = self._add(scene, line, self._available(program))

    def _chords(self, scene: Scene) -> None:
        notes = compose.humanise(compose.random_chords(SECONDS, self.rng), 0.01, self.rng)
        program = int(self.rng.choice(self.programs))
        if self.rng.random() >= 0.5 or program == VOICE.program:
            program = PIANO.program
        self._add(scene, notes, program)

    def _no_music(self, scene: Scene) -> None:
        scene.audio += unit_level(noise(len(scene.audio), self.speech, self.rng))
        if self.rng.random() < 0.5:
            self._add(
                scene, random_groove(np.arange(0, SECONDS + 1, 0.5), self.rng), PERCUSSION, 20
            )
        scene.lead = make_notes()

    def _available(self, program: int) -> int:
        known = program in self.bank.patches and program in FAMILY_OF_PROGRAM
        return program if known or program == VOICE.program else int(self.rng.choice(self.programs))
