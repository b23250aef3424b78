"""Training examples for the lead: real and synthetic soloists over real and rendered backings."""

from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE, HOP
from songsearch._transcribe.core.notes import Floats, Notes
from training.data import compose, sessions, singer, vocals
from training.data.bank import PERCUSSION
from training.data.compose import choose
from training.data.degrade import coloured, compressed, degrade, stored, unit_level
from training.data.grooves import random_groove
from training.data.lead_backings import FRAMES, Accompaniment, BackingStudio
from training.data.lead_labels import PLAYED, SUNG, note_labels, solo_labels, unsung_labels
from training.data.recordings import Solo
from training.data.scenes import MASTERING_CHANCE, SECONDS, Scene
from training.data.vocals import Line

MIN_VOICED_FRAMES = 20
# Each table gives the share of scenes.
KIND_SHARES = {
    "remixed_song": 0.47,
    "original_song": 0.10,
    "synthetic_song": 0.03,
    "unsung": 0.11,
    "real_player": 0.04,
    "band_solo": 0.07,
    "session": 0.15,
    "other_music": 0.03,
}
SINGER_SHARES = {
    "karaoke": 0.48,
    "produced": 0.02,
    "pjs": 0.11,
    "makam": 0.11,
    "sight-singing": 0.06,
    "hums": 0.22,
}
ORIGINAL_SHARES = {"karaoke": 0.95, "produced": 0.05}
PSOLA_CHANCE = 0.55  # or else a singer is only played back at another speed
PITCH_CORRECTION_CHANCE = 0.65  # of those
LOG_PACE_RANGE = (-0.45, 0.6)  # of those; most of the recordings are of slow songs
LOW_VOICE_PITCH = 57  # a lower voice is raised further
STUDIO_CHANCE = 0.7
NEARLY_ALONE_CHANCE = 0.06
SOLOIST_LEVEL_DB = -1.0  # over the backing, while the soloist sounds
SOLOIST_LEVEL_SPREAD_DB = 3.5
ROOM_CHANCE = 0.15
SESSION_CHORDS_CHANCE = 0.5
SESSION_DRUMS_CHANCE = 0.25
SOLO_PROGRAMS = (0, 4, 11, 16, 22, 25, 26, 27, 29, 29, 30, 30, 40, 56, 57, 65, 66, 71, 73, 80, 81)
SESSION_PROGRAMS = (40, 40, 110, 110, 73, 73, 72, 74, 78, 21, 21, 22, 23, 111, 105, 25, 46)
WHISTLES = (72, 74, 78)  # sound an octave above the others
PLUCKED = (105, 25, 46)  # may sound an octave below


class LeadScene(NamedTuple):
    audio: Floats
    labels: Floats  # as in lead_labels


class LeadStudio(BackingStudio):
    """Makes an endless, seeded supply of scenes. Each of KIND_SHARES is a method."""

    def lead_scene(self) -> LeadScene:
        return getattr(self, choose(KIND_SHARES, self.rng))()

    def remixed_song(self) -> LeadScene:
        """A real singer, at another pitch and pace, over music that they never heard."""
        return self._song(self._sung_line(choose(SINGER_SHARES, self.rng)))

    def original_song(self) -> LeadScene:
        """A real singer over their own backing."""
        rng = self.rng
        solo = self._solo(choose(ORIGINAL_SHARES, rng))
        assert solo.backing is not None
        start = int(rng.integers(len(solo.pitch) - FRAMES))
        semitones = rng.uniform(-3, 3)
        line = vocals.cut(solo, start, FRAMES, semitones)
        backing = vocals.played_back(solo.backing, start, FRAMES, semitones)
        mix = line.audio / solo.audio[::16].std() * 10 ** (rng.normal(-2, 3) / 20)
        mix += backing / solo.backing[::16].std()
        return LeadScene(self._released(mix), solo_labels(line.pitch, SUNG))

    def synthetic_song(self) -> LeadScene:
        """The vocoder sings an arrangement's own melody, in time with its band."""
        rng = self.rng
        melody, others = self._melody_and_band()
        melody["offset"] = np.minimum(melody["offset"], SECONDS + 0.5)
        melody["pitch"] -= 12 * np.round((np.median(melody["pitch"]) - rng.uniform(52, 70)) / 12)
        melody["pitch"] += rng.normal(0, 0.13, len(melody))
        take = singer.sing(melody, SECONDS, self.singers[rng.integers(len(self.singers))], rng)
        line = Line(take.audio, take.pitch[:: singer.RATE // FRAME_RATE][:FRAMES])
        if len(line.voiced) < MIN_VOICED_FRAMES:
            return self.synthetic_song()
        return self._song(line, self._rendered(others, 0))

    def unsung(self) -> LeadScene:
        backing = self._accompaniment(self._sung_line("karaoke"))
        return LeadScene(self._released(backing.audio), unsung_labels(FRAMES))

    def real_player(self) -> LeadScene:
        """A recorded phrase, treated as a singer is, so that only its sound tells it from one."""
        return self._song(self._line("players", FRAMES, self.rng.uniform(-3, 6)), kind=PLAYED)

    def band_solo(self) -> LeadScene:
        rng = self.rng
        melody, others = self._melody_and_band()
        scene = Scene(tuning=rng.normal(0, 0.1))
        lead = self._play(scene, melody, int(rng.choice(SOLO_PROGRAMS)), rng.uniform(-3, 6))
        audio = vocals.reverberated(scene.audio, rng) + self._rendered(others, scene.tuning).audio
        return LeadScene(self._released(audio), note_labels(lead, scene.tuning, FRAMES))

    def session(self) -> LeadScene:
        """Up to six players in loose unison in a room. The label is the plain tune."""
        rng = self.rng
        tune = sessions.dance_tune(SECONDS, rng)
        tuning, looseness = rng.normal(0, 0.15), rng.uniform(0.004, 0.022)
        programs = rng.choice(SESSION_PROGRAMS, rng.choice((1, 1, 2, 2, 3, 4, 6))).tolist()
        octaves = [self._session_octave(program) for program in programs]
        scene = Scene()
        for program, octave in zip(programs, octaves, strict=True):
            version = sessions.players_version(tune, looseness, rng)
            version["pitch"] += 12 * octave
            scene.tuning = tuning + rng.normal(0, 0.08)
            self._play(scene, version, program, rng.normal(0, 2))
        scene.tuning = tuning
        if rng.random() < SESSION_CHORDS_CHANCE:
            chords = sessions.strummed_chords(tune, SECONDS, rng)
            self._play(scene, chords, int(rng.choice((24, 25, 25, 0))), rng.uniform(-9, 2))
        if rng.random() < SESSION_DRUMS_CHANCE:
            beats = np.arange(0, SECONDS + 3, rng.uniform(0.45, 0.6))
            self._add(scene, random_groove(beats, rng), PERCUSSION, rng.uniform(-14, -3))
        tune["pitch"] += 12 * min(octaves, key=abs)
        return LeadScene(degrade(scene.audio, self.speech, rng), note_labels(tune, tuning, FRAMES))

    def other_music(self) -> LeadScene:
        """The pitched network's pianos, ensembles and noises."""
        kinds = (self._piano, self._piano, self._ensemble, self._no_music)
        scene = self.scene(kinds[self.rng.integers(len(kinds))])
        if scene.lead is None:
            return LeadScene(scene.audio, unsung_labels(FRAMES))
        return LeadScene(scene.audio, note_labels(scene.lead, scene.tuning, FRAMES))

    def _song(
        self, line: Line, backing: Accompaniment | None = None, kind: int = SUNG
    ) -> LeadScene:
        rng = self.rng
        backing = backing or self._accompaniment(line)
        in_studio = rng.random() < STUDIO_CHANCE
        audio = vocals.studio_vocal(line, backing.key_profile, rng) if in_studio else line.audio
        level = audio.reshape(FRAMES, HOP)[line.voiced].std() + 1e-9
        level_db = rng.normal(SOLOIST_LEVEL_DB, SOLOIST_LEVEL_SPREAD_DB)
        if rng.random() < NEARLY_ALONE_CHANCE:
            level_db = rng.uniform(8, 40)
        mix = audio / level * 10 ** (level_db / 20) + unit_level(backing.audio)
        return LeadScene(self._released(mix), solo_labels(line.pitch, kind))

    def _released(self, mix: Floats) -> Floats:
        """Mastered and perhaps encoded, or else heard in a room."""
        rng = self.rng
        if rng.random() < ROOM_CHANCE:
            return degrade(unit_level(mix), self.speech, rng)
        mix = unit_level(coloured(mix, rng.uniform(0.05, 0.4), rng))
        if rng.random() < MASTERING_CHANCE:
            mix = np.tanh(compressed(mix, rng) / np.float32(rng.uniform(2, 6)))
        return stored(mix, rng)

    def _sung_line(self, source: str) -> Line:
        rng = self.rng
        if rng.random() >= PSOLA_CHANCE:
            return self._line(source, FRAMES, rng.uniform(-3, 4))
        pace = np.exp(rng.uniform(*LOG_PACE_RANGE))
        line = self._line(source, int(FRAMES * pace) + 1, rng.uniform(-2, 2))
        source_frames = np.arange(FRAMES) * pace
        is_low = line.notes().mean() < LOW_VOICE_PITCH
        semitones = np.full(FRAMES, rng.integers(-2, 8 if is_low else 3), float)
        if rng.random() < PITCH_CORRECTION_CHANCE:
            semitones += vocals.pitch_correction(line, rng)[source_frames.astype(int)]
        line = vocals.resung(line, source_frames, semitones)
        return line if len(line.voiced) >= MIN_VOICED_FRAMES else self._sung_line(source)

    def _line(self, source: str, frames: int, semitones: float) -> Line:
        """A stretch in which the soloist is heard, though perhaps not from the start."""
        while True:
            solo = self._solo(source)
            start = int(self.rng.integers(-frames // 3, max(len(solo.pitch) - frames // 2, 1)))
            line = vocals.cut(solo, start, frames, semitones)
            if len(line.voiced) >= MIN_VOICED_FRAMES:
                return line

    def _solo(self, source: str) -> Solo:
        return self.solos[source][self.rng.integers(len(self.solos[source]))]

    def _melody_and_band(self) -> tuple[Notes, list[Notes]]:
        while True:
            parts = compose.parts(compose.excerpt(self.pieces, SECONDS, self.rng))
            melody, *others = sorted(parts, key=compose.tunefulness, reverse=True)
            others = [part for part in others if compose.tunefulness(part) <= 0]
            if compose.tunefulness(melody) > 0 and others:
                return compose.one_at_a_time(compose.humanise(melody, 0.015, self.rng)), others

    def _session_octave(self, program: int) -> int:
        if program in WHISTLES:
            return 1
        return -1 if program in PLUCKED and self.rng.random() < 0.5 else 0
