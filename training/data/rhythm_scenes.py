"""Training examples for drums, beats and metre: bands, drummers, folk sessions and soloists."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE, SAMPLE_RATE
from songsearch._transcribe.core.beats import DOTTED_QUARTER, Beats, Music, main_metre
from songsearch._transcribe.core.instruments import DRUM_OF_KEY, VOICE
from songsearch._transcribe.core.notes import Floats, Notes, join_notes, make_notes
from songsearch._transcribe.models.heads import BEAT, DOWNBEAT, FORCES, HITS
from training.data import compose, sessions, vocals
from training.data.bank import PERCUSSION
from training.data.degrade import compressed, degrade, produced, unit_level
from training.data.folk_tunes import Tune, load_tunes
from training.data.grooves import random_groove
from training.data.labels import UNKNOWN, edge
from training.data.lead_backings import BackingStudio
from training.data.performances import (
    in_threes,
    played_arrangement,
    played_tune,
    with_true_beats,
)
from training.data.recorded_beats import RecordedSong, load_recorded_beats
from training.data.scenes import CHOIR, MASTERING_CHANCE, Scene

SECONDS = 14.0
WALTZ_WEIGHT = 5  # the arrangements have few
TERNARY_WEIGHT = 2  # and few beats in three
KIND_SHARES = {
    "band": 0.24,
    "drumless_band": 0.07,
    "piano": 0.09,
    "drummer": 0.23,
    "drummer_over_strangers": 0.08,
    "session": 0.11,
    "folk_song": 0.04,
    "recorded_song": 0.14,
}
MIN_DRUM_HITS = 10
PIANO_WITH_DRUMS_CHANCE = 0.25
SYNTHETIC_SINGER_CHANCE = 0.15
REAL_SOLOIST_CHANCE = 0.35  # who keeps another time, and is only in the way
SOLOIST_SHARES = {"karaoke": 0.6, "makam": 0.1, "pjs": 0.1, "players": 0.2}
MAX_BAND_PARTS = 8
TUNE_CHORDS_CHANCE = 0.45
FOOT_TAPPING_CHANCE = 0.2
SESSION_PROGRAMS = (40, 40, 40, 110, 110, 73, 73, 72, 74, 78, 21, 21, 22, 23, 111, 105, 25, 46)
SONG_PROGRAMS = (0, 0, 0, 24, 40, 42, 56, 65, 68, 71, 73, VOICE.program)
WHISTLES = (72, 74, 78)  # sound an octave above the others
CHORD_PROGRAMS = (24, 25, 25, 0, 0, 21)
FOOT_KEY = 76  # a wood block, which is none of the five drums


@dataclass
class RhythmScene(Scene):
    has_drum_labels: bool = True


class RhythmStudio(BackingStudio):
    """Makes an endless, seeded supply of scenes. Each of KIND_SHARES is a method."""

    def __init__(self, folder: Path, rng: np.random.Generator) -> None:
        super().__init__(folder, rng)
        self.folder = folder
        self.tunes = {is_dance: _by_metre(folder, is_dance) for is_dance in (False, True)}
        self.pieces = list(filter(None, map(with_true_beats, self.pieces)))
        waltzes, ternary = (list(filter(test, self.pieces)) for test in (_is_waltz, in_threes))
        self.pieces += waltzes * (WALTZ_WEIGHT - 1) + ternary * (TERNARY_WEIGHT - 1)

    @cached_property
    def recorded_songs(self) -> list[RecordedSong]:
        return load_recorded_beats(self.folder)

    def rhythm_scene(self, kind: str | None = None, seconds: float = SECONDS) -> RhythmScene:
        rng = self.rng
        kind = kind or compose.choose(KIND_SHARES, rng)
        scene = RhythmScene(np.zeros(int(seconds * SAMPLE_RATE), "f"), tuning=rng.normal(0, 0.15))
        getattr(self, kind)(scene)
        if rng.random() < MASTERING_CHANCE:
            scene.audio = compressed(scene.audio, rng)
        quiet_chance = 0.7 if kind == "drummer" else 0.45
        scene.audio = degrade(scene.audio, self.speech, rng, quiet=rng.random() < quiet_chance)
        return scene

    def band(self, scene: RhythmScene) -> None:
        notes = self._arrangement(scene, rubato=False)
        self._accompany(scene, notes)
        self._add_drums(scene, notes, groove_chance=0.25)

    def drumless_band(self, scene: RhythmScene) -> None:
        self._accompany(scene, self._arrangement(scene, rubato=True))

    def piano(self, scene: RhythmScene) -> None:
        rng = self.rng
        has_drums = rng.random() < PIANO_WITH_DRUMS_CHANCE
        notes = self._arrangement(scene, rubato=not has_drums)
        parts = compose.parts(notes[~notes["is_drum"]])
        played = join_notes([parts[i] for i in rng.permutation(len(parts))[:4]])
        played = compose.humanise(played, rng.uniform(0.003, 0.02), rng)
        self._add(scene, compose.pedal(played, rng) if rng.random() < 0.4 else played, 0)
        if has_drums:
            self._add_drums(scene, notes, groove_chance=0.25)

    def drummer(self, scene: RhythmScene) -> None:
        self._add_drums(scene, self._arrangement(scene, rubato=False), groove_chance=0.8)
        if not len(scene.notes):
            self.drummer(scene)

    def drummer_over_strangers(self, scene: RhythmScene) -> None:
        """Music in another time says nothing of when a drum is hit."""
        if self.rng.random() < 0.6:
            piano = compose.piano_piece(scene.seconds, self.rng)
            self._add(scene, compose.humanise(join_notes(list(piano)), 0.01, self.rng), 0)
        else:
            for voice in compose.chorale(scene.seconds, self.rng):
                self._play(scene, voice, int(self.rng.choice(SONG_PROGRAMS[4:-1])), -4)
        self._add_drums(scene, self._arrangement(scene, rubato=False), groove_chance=0.8)
        scene.beats = scene.beats[:0]

    def session(self, scene: RhythmScene) -> None:
        """A dance tune, by one player or several in loose unison."""
        rng = self.rng
        tune = self._tune(scene, is_dance=True)
        looseness = rng.uniform(0.004, 0.02)
        for program in rng.choice(SESSION_PROGRAMS, rng.choice((1, 1, 1, 2, 2, 3, 4))).tolist():
            version = sessions.players_version(tune, looseness, rng)
            version["pitch"] += 12 if program in WHISTLES else 0
            self._play(scene, version, program, rng.normal(0, 2))
        if rng.random() < FOOT_TAPPING_CHANCE:
            taps = make_notes(times := scene.beats["time"], times + 0.1, FOOT_KEY, is_drum=True)
            self._add(scene, taps[times > 0], PERCUSSION, rng.uniform(-25, -10))

    def folk_song(self, scene: RhythmScene) -> None:
        rng = self.rng
        tune = compose.humanise(self._tune(scene, is_dance=False), rng.uniform(0.005, 0.025), rng)
        tune["offset"] -= (tune["offset"] - tune["onset"]) * rng.uniform(0, 0.25)
        self._add(scene, tune, self._available(int(rng.choice(SONG_PROGRAMS))))

    def recorded_song(self, scene: RhythmScene) -> None:
        rng = self.rng
        song = self.recorded_songs[rng.integers(len(self.recorded_songs))]
        semitones = rng.uniform(-3, 3)
        speed, frames = 2 ** (semitones / 12), round(scene.seconds * FRAME_RATE)
        first, last = song.beats["time"][[0, -1]] * FRAME_RATE
        start = int(rng.uniform(first, last - frames * speed))
        scene.mix_in(vocals.played_back(song.backing, start, frames, semitones), 0)
        if song.voice is None:
            self._add_real_soloist(scene)
        else:
            voice = vocals.played_back(song.voice, start, frames, semitones)
            scene.mix_in(voice, rng.uniform(-4, 8))
        scene.beats = song.beats.copy()
        scene.beats["time"] = (song.beats["time"] - start / FRAME_RATE) / speed
        scene.has_drum_labels = False

    def _arrangement(self, scene: Scene, *, rubato: bool) -> Notes:
        notes, scene.beats = played_arrangement(self.pieces, scene.seconds, self.rng, rubato=rubato)
        return notes

    def _tune(self, scene: Scene, *, is_dance: bool) -> Notes:
        """Sets the scene's beats, and may play chords. The tune itself is left to play."""
        rng = self.rng
        metres = self.tunes[is_dance]
        shares = np.sqrt([len(tunes) for tunes in metres])  # so that rare metres are heard too
        tunes = metres[rng.choice(len(metres), p=shares / shares.sum())]
        notes, scene.beats = played_tune(tunes[rng.integers(len(tunes))], scene.seconds, rng)
        if rng.random() < TUNE_CHORDS_CHANCE:
            chords = compose.humanise(notes[notes["instrument"] == 1], 0.008, rng)
            self._play(scene, chords, int(rng.choice(CHORD_PROGRAMS)), rng.uniform(-10, 2))
        return notes[notes["instrument"] == 0]

    def _accompany(self, scene: Scene, notes: Notes) -> None:
        rng = self.rng
        parts = compose.parts(notes[~notes["is_drum"]])
        parts.sort(key=lambda part: compose.tunefulness(part[part["onset"] < 7]), reverse=True)
        if len(parts[0]) > 5 and len(parts) > 1 and rng.random() < SYNTHETIC_SINGER_CHANCE:
            sung = compose.humanise(parts.pop(0), 0.03, rng)
            self._add(scene, sung, VOICE.program, rng.uniform(0, 8))
        else:
            self._add_real_soloist(scene)
        for i in rng.permutation(len(parts))[: rng.integers(2, MAX_BAND_PARTS + 1)]:
            program = self._available(int(parts[i]["program"][0]))
            part = compose.humanise(parts[i], rng.uniform(0, 0.018), rng)
            self._add(
                scene, part, CHOIR if program == VOICE.program else program, rng.normal(-2, 4)
            )

    def _add_real_soloist(self, scene: Scene) -> None:
        rng = self.rng
        if rng.random() < REAL_SOLOIST_CHANCE:
            solos = self.solos[compose.choose(SOLOIST_SHARES, rng)]
            solo, frames = solos[rng.integers(len(solos))], round(scene.seconds * FRAME_RATE)
            start = int(rng.integers(max(len(solo.pitch) - frames, 1)))
            line = vocals.played_back(solo.audio, start, frames, rng.uniform(-2, 3))
            scene.mix_in(produced(unit_level(line), rng), rng.uniform(-3, 6))

    def _add_drums(self, scene: Scene, notes: Notes, groove_chance: float) -> None:
        rng, drums = self.rng, notes[notes["is_drum"]]
        bars = np.flatnonzero(scene.beats["position"] == 1)
        is_even = len(set(np.diff(bars))) == 1
        if is_even and (len(drums) < MIN_DRUM_HITS or rng.random() < groove_chance):
            drums = _groove(scene.beats[bars[0] :], rng)
        if len(drums) >= MIN_DRUM_HITS:
            if rng.random() < 0.5:
                drums = compose.humanise(drums, rng.uniform(0, 0.01), rng)
            self._add(scene, drums, PERCUSSION, rng.uniform(-5, 8))


def _by_metre(folder: Path, is_dance: bool) -> list[list[Tune]]:
    metres = defaultdict(list)
    for tune in load_tunes(folder):
        if tune.is_dance == is_dance:
            metres[main_metre(tune.music)].append(tune)
    return list(metres.values())


def _is_waltz(piece: Music) -> bool:
    return bool(np.mean(piece.beats["position"] == 4) < 0.05 and 3 in piece.beats["position"])


def _groove(beats: Beats, rng: np.random.Generator) -> Notes:
    is_ternary = beats["swing"][0] or beats["quarters"][0] == DOTTED_QUARTER
    drums = random_groove(
        beats["time"],
        rng,
        bar_beats=int(beats["position"].max()),
        is_ternary=bool(is_ternary),
    )
    return drums[drums["onset"] > 0]


def rhythm_labels(scene: RhythmScene, frames: int) -> Floats:
    """Shape (frames, DOWNBEAT + 1)."""
    out = np.zeros((frames, DOWNBEAT + 1), np.float16)
    for note in scene.notes[scene.notes["is_drum"]]:
        if (drum := DRUM_OF_KEY.get(int(note["pitch"]))) is not None:
            under = edge(out[:, drum], note["onset"] * FRAME_RATE)
            out[under, FORCES.start + drum] = note["velocity"] / 127
    for time, position in scene.beats[scene.beats["time"] >= 0][["time", "position"]].tolist():
        edge(out[:, BEAT], time * FRAME_RATE, width=3)
        if position == 1:
            edge(out[:, DOWNBEAT], time * FRAME_RATE, width=3)
    if not scene.has_drum_labels:
        out[:, HITS] = UNKNOWN
    if not len(scene.beats):
        out[:, BEAT] = UNKNOWN
    if not scene.beats["position"].any():
        out[:, DOWNBEAT] = UNKNOWN
    return out
