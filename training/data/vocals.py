"""A recorded line, cut and re-pitched, and what a studio adds to a singer."""

from typing import NamedTuple

import numpy as np
import soxr
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.signal import butter, fftconvolve, sosfilt

from songsearch._transcribe.core import notes as core_notes
from songsearch._transcribe.core.axes import FRAME_RATE, HOP, SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats, Ints
from training.data.degrade import coloured, compressed, unit_level
from training.data.psola import psola
from training.data.recordings import Solo

NOTE_FRAMES = 9  # the median over these is the note that the singer means
HARMONY_SEMITONES = ((3, 4, 5), (3, 4, 5), (-3, -4, -5), (-8, -9, -7), (7, 8, 9), (12,), (-12,))
VIBRATO_CHANCE = 0.15
DOUBLING_CHANCE = 0.3
HARMONY_CHANCE = 0.3
SATURATION_CHANCE = 0.2
ECHO_CHANCE = 0.2
REVERB_CHANCE = 0.7


class Line(NamedTuple):
    audio: Floats  # HOP samples for each frame
    pitch: Floats  # MIDI; 0 in a rest, NaN where it is not known

    @property
    def voiced(self) -> Ints:
        """The frames that have a pitch."""
        return np.flatnonzero(self.pitch > 0)

    def unbroken_pitch(self) -> Floats:
        return np.interp(np.arange(len(self.pitch)), self.voiced, self.pitch[self.voiced])

    def notes(self) -> Floats:
        """The pitch without vibrato or scoops."""
        return median_filter(self.unbroken_pitch(), NOTE_FRAMES, mode="nearest")


def played_back(audio: Ints, start: int, frames: int, semitones: float) -> Floats:
    """`frames` from frame `start` on, as a tape at another speed. Silent beyond its ends."""
    speed = 2 ** (semitones / 12)
    tape = np.zeros(int((frames + 1) * HOP * speed), np.float32)
    lead_in = max(-start * HOP, 0)
    some = audio[max(start * HOP, 0) :][: max(len(tape) - lead_in, 0)]
    tape[lead_in : lead_in + len(some)] = some
    return soxr.resample(tape, speed, 1, "MQ")[: frames * HOP]


def cut(solo: Solo, start: int, frames: int, semitones: float) -> Line:
    """A line played back at another speed, which moves its formants with its pitch."""
    places = start + np.arange(frames) * 2 ** (semitones / 12)
    pitch = pitch_at(solo.pitch, places)
    return Line(played_back(solo.audio, start, frames, semitones), _moved(pitch, semitones))


def pitch_at(pitch: Floats, places: Floats) -> Floats:
    """Labels at fractional frames. Rests, and the frames beyond the ends, stay 0."""
    frames = np.arange(len(pitch))
    between = np.interp(places, frames, np.where(pitch > 0, pitch, np.nan))
    nearest = np.pad(pitch, 1)[np.clip(np.round(places).astype(int) + 1, 0, len(pitch) + 1)]
    return np.where((nearest > 0) & (np.abs(between - nearest) < 1), between, nearest)


def tuning_of(line: Line) -> float:
    """How far the notes lie from equal temperament, from -0.5 to 0.5 semitones."""
    return core_notes.tuning_of(line.notes()[line.voiced], np.ones(len(line.voiced)))


def resung(line: Line, source_frames: Floats, semitones: Floats) -> Line:
    """The sound of `source_frames`, each moved by its own `semitones`, with the same formants."""
    pitch = line.unbroken_pitch()
    labels = pitch_at(line.pitch, source_frames)
    frames = np.arange(len(pitch))
    new_pitch = np.interp(source_frames, frames, pitch) + semitones
    return Line(psola(line.audio, pitch, source_frames, new_pitch), _moved(labels, semitones))


def pitch_correction(line: Line, rng: Generator) -> Floats:
    """Semitones for each frame that bring the notes in tune, and steady them or add vibrato."""
    tuning = tuning_of(line)
    notes = line.notes()
    keys = median_filter(np.round(notes - tuning), NOTE_FRAMES, mode="nearest")
    in_tune = gaussian_filter1d(keys - notes, rng.uniform(0.7, 2))
    # Some singers hold a note dead straight, so a wobble must not be what tells a voice.
    steadiness = min(rng.uniform(0, 1.3), 1)
    steadying = steadiness * np.clip(notes - line.unbroken_pitch(), -1, 1)
    seconds = np.arange(len(notes)) / FRAME_RATE
    depth = rng.uniform(0.1, 0.7) if rng.random() < VIBRATO_CHANCE else 0
    return in_tune + steadying + depth * np.sin(2 * np.pi * rng.uniform(4.5, 7) * seconds)


def studio_vocal(line: Line, key_profile: Floats, rng: Generator) -> Floats:
    """The line with doubles, harmonies, compression and effects.

    `key_profile` says how much the backing uses each of the 12 pitch classes.
    """
    audio = unit_level(line.audio)
    if rng.random() < DOUBLING_CHANCE:
        for _ in range(rng.integers(1, 3)):
            audio = audio + _another_take(line, np.zeros(1), rng) * _gain(-8, 0, rng)
    if rng.random() < HARMONY_CHANCE:
        for _ in range(rng.integers(1, 3)):
            harmony = _another_take(line, _harmony(line, key_profile, rng), rng)
            audio = audio + harmony * _gain(-13, -4, rng)
    high_pass = butter(2, rng.uniform(60, 260), "high", fs=SAMPLE_RATE, output="sos")
    audio = compressed(coloured(sosfilt(high_pass, audio), 0.4, rng, rng.uniform(0, 0.4)), rng)
    if rng.random() < SATURATION_CHANCE:
        audio = np.tanh(audio * rng.uniform(0.3, 1.5))
    if rng.random() < ECHO_CHANCE:
        delay = int(rng.uniform(0.08, 0.45) * SAMPLE_RATE)
        audio[delay:] += audio[:-delay] * _gain(-20, -8, rng)
    return unit_level(reverberated(audio, rng) if rng.random() < REVERB_CHANCE else audio)


def reverberated(audio: Floats, rng: Generator) -> Floats:
    """A studio's plate: late, long and quieter than the dry sound."""
    decay_seconds = rng.uniform(0.5, 2.5)
    seconds = np.arange(int(0.6 * decay_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    tail = rng.normal(size=len(seconds)) * 1000 ** (-seconds / decay_seconds)
    tail[: int(rng.uniform(0.005, 0.06) * SAMPLE_RATE)] = 0
    tail *= _gain(-20, -4, rng) / np.linalg.norm(tail)
    return audio + fftconvolve(audio, tail.astype(np.float32))[: len(audio)]


def _another_take(line: Line, semitones: Floats, rng: Generator) -> Floats:
    """The line again, never quite in time or in tune with the first."""
    frames = len(line.pitch)
    late_frames = _wander(frames, 15, rng) * rng.uniform(0.5, 1.5)
    detuning = _wander(frames, 5, rng) * rng.uniform(0.08, 0.25)
    return unit_level(resung(line, np.arange(frames) - late_frames, semitones + detuning).audio)


def _harmony(line: Line, key_profile: Floats, rng: Generator) -> Floats:
    """For each frame, the one of some neighbouring intervals that best keeps to the key."""
    intervals = np.array(HARMONY_SEMITONES[rng.integers(len(HARMONY_SEMITONES))])
    notes = np.round(line.notes()).astype(int)
    best = key_profile[(notes[:, None] + intervals) % 12].argmax(axis=1)
    return gaussian_filter1d(median_filter(intervals[best], NOTE_FRAMES).astype(float), 1)


def _moved(pitch: Floats, semitones: Floats | float) -> Floats:
    return np.where(pitch > 0, pitch + semitones, pitch)


def _wander(frames: int, smoothness_frames: float, rng: Generator) -> Floats:
    return unit_level(gaussian_filter1d(rng.normal(size=frames), smoothness_frames))


def _gain(low_db: float, high_db: float, rng: Generator) -> float:
    return 10 ** (rng.uniform(low_db, high_db) / 20)
