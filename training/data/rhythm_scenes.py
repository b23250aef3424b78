"""Training examples for drums and beats: longer scenes, played with human timing."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from songsearch._transcribe.core.axes import FRAME_RATE, SAMPLE_RATE
from songsearch._transcribe.core.beats import Beats, Music, make_beats
from songsearch._transcribe.core.instruments import DRUM_OF_KEY, VOICE
from songsearch._transcribe.core.notes import Floats, Notes, join_notes
from songsearch._transcribe.models.heads import BEAT, DOWNBEAT, FORCES
from training.data import compose
from training.data.bank import PERCUSSION
from training.data.degrade import compressed, degrade
from training.data.grooves import random_groove
from training.data.labels import UNKNOWN, edge
from training.data.scenes import CHOIR, MASTERING_CHANCE, Scene, Studio

SECONDS = 14.0
TRIPLE_TIME_WEIGHT = 4  # the arrangements have few waltzes
KIND_SHARES = {"band": 0.32, "no drums": 0.09, "piano": 0.13, "drums": 0.46}
MIN_BEATS = 64
MIN_BEAT_SECONDS = 0.3
MAX_BEAT_SECONDS = 1.0
MIN_ON_BEAT_SHARE = 0.3  # of the notes, by length
ON_BEAT_LEAD = 1.2  # the least ratio of the beat's weight to that of any other twelfth of it
DOWNBEAT_LEAD = 1.1  # and of the downbeat's to any other beat's
MAX_BAR_BEATS = 6
MIN_DRUM_HITS = 10
PIANO_WITH_DRUMS_CHANCE = 0.35
TEMPO_CHANGE_CHANCE = 0.08
SWING_CHANCE = 0.1
SINGER_CHANCE = 0.4


class Performance(NamedTuple):
    notes: Notes
    beats: Beats


def with_true_beats(piece: Music) -> Music | None:
    """None if the notes ignore the file's beats; positions of 0 if they ignore its bars."""
    notes, beats = piece.notes, piece.beats
    if len(beats) < MIN_BEATS:
        return None
    if not MIN_BEAT_SECONDS < np.median(np.diff(beats["time"])) < MAX_BEAT_SECONDS:
        return None
    place = np.interp(notes["onset"], beats["time"], np.arange(len(beats)))
    weight = np.minimum(notes["offset"] - notes["onset"], 2) + 0.1
    twelfths = np.bincount(np.round(12 * place).astype(int) % 12, weight, 12)
    if twelfths[0] < max(MIN_ON_BEAT_SHARE * twelfths.sum(), ON_BEAT_LEAD * twelfths[1:].max()):
        return None
    by_position = np.bincount(beats["position"][np.round(place).astype(int)], weight, 3)
    if (
        by_position[1] < DOWNBEAT_LEAD * by_position[2:].max()
        or len(by_position) - 1 > MAX_BAR_BEATS
    ):
        beats = make_beats(beats["time"], 0)
    return Music(notes, beats)


class RhythmStudio(Studio):
    def __init__(self, folder: Path, rng: np.random.Generator) -> None:
        super().__init__(folder, rng)
        self.pieces = list(filter(None, map(with_true_beats, self.pieces)))
        waltzes = [piece for piece in self.pieces if np.mean(piece.beats["position"] == 4) < 0.05]
        self.pieces += [p for p in waltzes if 3 in p.beats["position"]] * (TRIPLE_TIME_WEIGHT - 1)

    def rhythm_scene(self) -> Scene:
        rng = self.rng
        kind = compose.choose(KIND_SHARES, rng)
        notes, beats = self.performance(rubato=kind in ("no drums", "piano"), seconds=SECONDS)
        scene = Scene(
            np.zeros(int(SECONDS * SAMPLE_RATE), "f"), tuning=rng.normal(0, 0.15), beats=beats
        )
        drums, parts = notes[notes["is_drum"]], compose.parts(notes[~notes["is_drum"]])
        bars = np.flatnonzero(beats["position"] == 1)
        in_four = len(bars) > 1 and (np.diff(bars) == 4).all()
        groove_chance = 0.75 if kind == "drums" else 0.25
        if in_four and (len(drums) < MIN_DRUM_HITS or rng.random() < groove_chance):
            drums = random_groove(beats["time"][bars[0] :], rng)
            drums = drums[drums["onset"] > 0]
        if kind == "piano" and rng.random() < PIANO_WITH_DRUMS_CHANCE:
            kind = "band"  # of a piano and drums
            self._add(scene, compose.pedal(join_notes(parts[:3]), rng), 0)
        elif kind == "piano":
            played = join_notes([parts[i] for i in rng.permutation(len(parts))[:4]])
            self._add(scene, compose.humanise(played, rng.uniform(0.003, 0.02), rng), 0)
        elif kind != "drums" or len(drums) < MIN_DRUM_HITS:
            self._accompany(scene, parts)
        if kind in ("band", "drums") and len(drums):
            if rng.random() < 0.5:
                drums = compose.humanise(drums, rng.uniform(0, 0.01), rng)
            self._add(scene, drums, PERCUSSION, rng.uniform(-5, 8))
        if rng.random() < MASTERING_CHANCE:
            scene.audio = compressed(scene.audio, rng)
        quiet_chance = 0.7 if kind == "drums" else 0.4
        scene.audio = degrade(scene.audio, self.speech, rng, quiet=rng.random() < quiet_chance)
        return scene

    def performance(self, *, rubato: bool, seconds: float) -> Performance:
        """A stretch of a piece at a tempo that wanders, and perhaps swings or changes."""
        rng = self.rng
        while True:
            piece = self.pieces[rng.integers(len(self.pieces))]
            first = rng.integers(len(piece.beats) - 20)
            written = piece.beats[first : first + int(seconds / 0.27) + 8]
            periods, count = np.diff(written["time"]), len(written) - 1
            wander = gaussian_filter1d(rng.normal(size=count), rng.uniform(0.5, 4))
            wander *= rng.uniform(0, 0.16 if rubato else 0.04)
            change_at = rng.integers(count)
            changes = rng.random() < TEMPO_CHANGE_CHANCE
            change = rng.normal(0, 0.2)
            if changes:
                wander[change_at:] += change
            usual = np.clip(np.median(periods) * np.exp(rng.normal(0, 0.12)), 0.29, 1.05)
            periods = periods * np.exp(wander) * usual / np.median(periods)
            times = np.cumsum([-rng.uniform(0, 4) * usual, *periods])
            swing = rng.uniform(0.55, 0.68) if rng.random() < SWING_CHANCE else 0.5
            source = np.sort(
                np.append(written["time"], written["time"][:-1] + np.diff(written["time"]) / 2)
            )
            played = np.sort(np.append(times, times[:-1] + periods * swing))
            notes = piece.notes[
                (piece.notes["onset"] >= source[0]) & (piece.notes["onset"] < source[-1])
            ]
            for side in ("onset", "offset"):
                notes[side] = np.interp(notes[side], source, played)
            notes = notes[(notes["onset"] >= 0) & (notes["onset"] < seconds)]
            notes["pitch"][~notes["is_drum"]] += rng.integers(-5, 6)
            if (~notes["is_drum"]).sum() >= 2 * seconds and times[-1] > seconds:
                return Performance(notes, make_beats(times, written["position"]))

    def _accompany(self, scene: Scene, parts: list[Notes]) -> None:
        rng = self.rng
        parts.sort(key=lambda part: compose.tunefulness(part[part["onset"] < 7]), reverse=True)
        if len(parts[0]) > 5 and len(parts) > 1 and rng.random() < SINGER_CHANCE:
            self._add(
                scene, compose.humanise(parts.pop(0), 0.03, rng), VOICE.program, rng.uniform(0, 8)
            )
        for i in rng.permutation(len(parts))[: rng.integers(2, 7)]:
            program = self._available(int(parts[i]["program"][0]))
            part = compose.humanise(parts[i], rng.uniform(0, 0.018), rng)
            self._add(
                scene, part, CHOIR if program == VOICE.program else program, rng.normal(-2, 4)
            )


def rhythm_labels(scene: Scene, frames: int) -> Floats:
    """Shape (frames, DOWNBEAT + 1)."""
    out = np.zeros((frames, DOWNBEAT + 1), np.float16)
    for note in scene.notes[scene.notes["is_drum"]]:
        if (drum := DRUM_OF_KEY.get(int(note["pitch"]))) is not None:
            under = edge(out[:, drum], note["onset"] * FRAME_RATE)
            out[under, FORCES.start + drum] = note["velocity"] / 127
    for time, position in scene.beats[scene.beats["time"] >= 0].tolist():
        edge(out[:, BEAT], time * FRAME_RATE, width=3)
        if position == 1:
            edge(out[:, DOWNBEAT], time * FRAME_RATE, width=3)
    if not scene.beats["position"].any():
        out[:, DOWNBEAT] = UNKNOWN
    return out
