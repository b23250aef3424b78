"""Play notes with samples from the bank, adding the expression that soundfonts lack."""

import numba
import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.instruments import FAMILIES, FAMILY_OF_PROGRAM
from songsearch._transcribe.core.notes import Floats, Ints, Notes
from training.data.bank import Bank

FIXED_PITCH = {"piano", "mallets", "organ", "guitar", "bass"}
FONT_WEIGHTS = {"OPL-3": 0.3, "formu": 0.25, "MuseS": 1.5, "Salam": 1.2}  # by name's start


def play(
    bank: Bank, notes: Notes, program: int, seconds: float, tuning: float, rng: Generator
) -> tuple[Floats, Notes]:
    """The sound of one part, and its notes as they really sounded."""
    fonts = bank.patches[program]
    weights = np.array([FONT_WEIGHTS.get(font[:5], 1) for font in fonts])
    samples = list(fonts.values())[rng.choice(len(fonts), p=weights / weights.sum())]
    keys, velocities = np.array(samples)[:, :2].T
    expressive = FAMILIES[FAMILY_OF_PROGRAM[program]].name not in FIXED_PITCH
    notes = _playable(notes, keys)
    notes = notes[notes["onset"] < seconds]

    audio = np.zeros(int(seconds * SAMPLE_RATE), np.float32)
    release = rng.uniform(0.015, 0.05 if expressive else 0.1)
    vibrato = expressive * (rng.random() < 0.6) * rng.uniform(0.05, 0.35)
    legato, timbre_shift = expressive * rng.uniform(0, 0.9), rng.uniform(-2, 2)
    for i, note in enumerate(notes):
        misfit = np.abs(keys - note["pitch"] + timbre_shift) * 20
        sample = samples[np.argmin(misfit + np.abs(velocities - int(note["velocity"])))]
        before = notes[i - 1]
        slurred = abs(before["offset"] - note["onset"]) < 0.05 and rng.random() < legato
        slurred &= before["pitch"] != note["pitch"]
        skip = min(int(rng.uniform(0.05, 0.25) * SAMPLE_RATE), sample.length // 4) * slurred
        shift = note["pitch"] - sample.pitch + tuning + rng.normal(0, 0.1 if expressive else 0.025)
        available = (sample.length - skip) / SAMPLE_RATE / 2 ** (shift / 12)
        held = min(note["offset"] - note["onset"], available)
        note["offset"] = note["onset"] + held
        glide = np.clip(before["pitch"] - note["pitch"], -2, 2) * slurred * (rng.random() < 0.3)
        _add_note(
            audio[int(note["onset"] * SAMPLE_RATE) :],
            bank.audio[sample.start + skip : sample.start + sample.length],
            (note["velocity"] / 100) ** 1.7 / 2000,
            float(shift),
            float(glide + expressive * rng.normal(0, 0.15)),
            vibrato,
            rng.uniform(4.5, 7),
            rng.uniform(0.01, 0.06) if slurred else 0.001 + expressive * rng.uniform(0, 0.03),
            float(held),
            release,
            expressive * rng.normal(0, 0.4),
        )
    return audio, notes


def _playable(notes: Notes, keys: Ints) -> Notes:
    """Notes that the patch has samples for, with each key sounding once at a time."""
    notes = notes[np.abs(notes["pitch"][:, None] - keys).min(axis=1) <= 3]
    notes = notes[np.lexsort((notes["onset"], notes["pitch"]))]
    struck_again = np.where(np.diff(notes["pitch"]) == 0, notes["onset"][1:], np.inf)
    notes["offset"][:-1] = np.minimum(notes["offset"][:-1], struck_again)
    notes = notes[notes["offset"] - notes["onset"] > 0.045]
    return notes[np.argsort(notes["onset"])]


@numba.njit(cache=True, fastmath=True)
def _add_note(
    out: Floats, sample: Ints, gain: float, shift: float, scoop: float, vibrato: float,
    vibrato_hz: float, attack: float, held: float, release: float, swell: float,
) -> None:  # fmt: skip
    position = 1.0
    for block in range(0, min(len(out), int((held + 6 * release) * SAMPLE_RATE)) - 32, 32):
        t = block / SAMPLE_RATE
        wobble = vibrato * min(1.0, 4 * t) * np.sin(2 * np.pi * vibrato_hz * t)
        step = 2 ** ((shift + scoop * np.exp(-t / 0.035) + wobble) / 12)
        level = gain * np.exp(swell * min(t, 1.5) - max(0.0, t - held) / release)
        level *= min(1.0, (t + 0.002) / attack) * min(1.0, (len(sample) - position) / 1500)
        if position + 32 * step + 3 >= len(sample):
            return
        for i in range(block, block + 32):
            k = int(position)
            x = position - k
            a, b, c, d = sample[k - 1], sample[k], sample[k + 1], sample[k + 2]
            bend = 2.0 * a - 5.0 * b + 4.0 * c - d + x * (3.0 * (b - c) + d - a)
            out[i] += level * (b + 0.5 * x * (c - a + x * bend))  # Catmull-Rom
            position += step
