"""Play notes with samples from the bank, adding the expression that soundfonts lack."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.instruments import FAMILIES, FAMILY_OF_PROGRAM
from songsearch._transcribe.core.notes import Floats, Ints, Notes
from training.data.bank import SAMPLE_LEVEL, Bank

FIXED_PITCH = {"piano", "mallets", "organ", "guitar", "bass"}
FONT_WEIGHTS = {"OPL-3": 0.3, "formu": 0.25, "MuseS": 1.5, "Salam": 1.2}  # by name's start
VIBRATO_CHANCE = 0.6
GLIDE_CHANCE = 0.3  # of a slurred note
SLUR_GAP_SECONDS = 0.05
MAX_GLIDE_SEMITONES = 2
MAX_SHIFT_SEMITONES = 3  # from the nearest sample
VELOCITIES_PER_SEMITONE = 20  # in choosing the nearest sample
MIN_NOTE_SECONDS = 0.045
LOUDNESS_EXPONENT = 1.7  # of velocity
BLOCK_SAMPLES = 32  # over which pitch and level stay the same
FADE_SAMPLES = 1500  # at the end of a sample
SCOOP_SECONDS = 0.035


class Performance(NamedTuple):
    audio: Floats
    notes: Notes  # as they really sounded


def play(
    bank: Bank, notes: Notes, program: int, seconds: float, tuning: float, rng: Generator
) -> Performance:
    """One part on a random font's patch, `tuning` semitones sharp."""
    fonts = bank.patches[program]
    weights = np.array([FONT_WEIGHTS.get(font[:5], 1) for font in fonts])
    samples = list(fonts.values())[rng.choice(len(fonts), p=weights / weights.sum())]
    keys = np.array([sample.pitch for sample in samples])
    velocities = np.array([sample.velocity for sample in samples])
    expressive = FAMILIES[FAMILY_OF_PROGRAM[program]].name not in FIXED_PITCH
    notes = _playable(notes, keys)
    notes = notes[notes["onset"] < seconds]

    audio = np.zeros(int(seconds * SAMPLE_RATE), np.float32)
    # How much of a wind or string player's freedom is used. The same is drawn for every family.
    freedom = 1.0 if expressive else 0.0
    release = rng.uniform(0.015, 0.05 if expressive else 0.1)
    vibrates = rng.random() < VIBRATO_CHANCE
    vibrato = freedom * rng.uniform(0.05, 0.35)
    legato = freedom * rng.uniform(0, 0.9)
    timbre_shift = rng.uniform(-2, 2)
    for i, note in enumerate(notes):
        misfit = np.abs(keys - note["pitch"] + timbre_shift) * VELOCITIES_PER_SEMITONE
        sample = samples[np.argmin(misfit + np.abs(velocities - int(note["velocity"])))]
        before = notes[i - 1]
        slurred = abs(before["offset"] - note["onset"]) < SLUR_GAP_SECONDS and rng.random() < legato
        slurred &= before["pitch"] != note["pitch"]
        attack_samples = min(int(rng.uniform(0.05, 0.25) * SAMPLE_RATE), sample.length // 4)
        skip = np.where(slurred, attack_samples, 0)
        shift = note["pitch"] - sample.pitch + tuning + rng.normal(0, 0.1 if expressive else 0.025)
        available = (sample.length - skip) / SAMPLE_RATE / 2 ** (shift / 12)
        held = min(note["offset"] - note["onset"], available)
        note["offset"] = note["onset"] + held
        glides = rng.random() < GLIDE_CHANCE and slurred
        leap = np.clip(before["pitch"] - note["pitch"], -MAX_GLIDE_SEMITONES, MAX_GLIDE_SEMITONES)
        glide = leap if glides else np.float32(0)
        _add_note(
            audio[int(note["onset"] * SAMPLE_RATE) :],
            bank.audio[sample.start + skip : sample.start + sample.length],
            gain=(note["velocity"] / 100) ** LOUDNESS_EXPONENT / SAMPLE_LEVEL,
            shift=float(shift),
            scoop=float(glide + freedom * rng.normal(0, 0.15)),
            vibrato=vibrato if vibrates else 0.0,
            vibrato_hz=rng.uniform(4.5, 7),
            attack=rng.uniform(0.01, 0.06) if slurred else 0.001 + freedom * rng.uniform(0, 0.03),
            held=float(held),
            release=release,
            swell=freedom * rng.normal(0, 0.4),
        )
    return Performance(audio, notes)


def _playable(notes: Notes, keys: Ints) -> Notes:
    """Notes that the patch has samples for, with each key sounding once at a time."""
    notes = notes[np.abs(notes["pitch"][:, None] - keys).min(axis=1) <= MAX_SHIFT_SEMITONES]
    notes = notes[np.lexsort((notes["onset"], notes["pitch"]))]
    struck_again = np.where(np.diff(notes["pitch"]) == 0, notes["onset"][1:], np.inf)
    notes["offset"][:-1] = np.minimum(notes["offset"][:-1], struck_again)
    notes = notes[notes["offset"] - notes["onset"] > MIN_NOTE_SECONDS]
    return notes[np.argsort(notes["onset"])]


@numba.njit(cache=True, fastmath=True)
def _add_note(
    out: Floats, sample: Ints, gain: float, shift: float, scoop: float, vibrato: float,
    vibrato_hz: float, attack: float, held: float, release: float, swell: float,
) -> None:  # fmt: skip
    """Pitches are in semitones and times in seconds; `swell` is in nepers a second."""
    position = 1.0
    end = min(len(out), int((held + 6 * release) * SAMPLE_RATE))
    for block in range(0, end - BLOCK_SAMPLES, BLOCK_SAMPLES):
        t = block / SAMPLE_RATE
        wobble = vibrato * min(1.0, 4 * t) * np.sin(2 * np.pi * vibrato_hz * t)
        step = 2 ** ((shift + scoop * np.exp(-t / SCOOP_SECONDS) + wobble) / 12)
        level = gain * np.exp(swell * min(t, 1.5) - max(0.0, t - held) / release)
        level *= min(1.0, (t + 0.002) / attack) * min(1.0, (len(sample) - position) / FADE_SAMPLES)
        if position + BLOCK_SAMPLES * step + 3 >= len(sample):
            return
        for i in range(block, block + BLOCK_SAMPLES):
            k = int(position)
            x = position - k
            a, b, c, d = sample[k - 1], sample[k], sample[k + 1], sample[k + 2]
            bend = 2.0 * a - 5.0 * b + 4.0 * c - d + x * (3.0 * (b - c) + d - a)
            out[i] += level * (b + 0.5 * x * (c - a + x * bend))  # Catmull-Rom
            position += step
