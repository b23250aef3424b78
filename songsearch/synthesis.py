"""Small synthesisers, enough for the demo to make its own audio."""

import wave
from pathlib import Path

import numpy as np

from transcribe.notes import Floats, Notes, midi_to_hz
from transcribe.spectrum import SAMPLE_RATE


def hum(notes: Notes, seed: int = 0, harmonics: int = 6) -> Floats:
    """One voice, a little out of tune, that slides between notes and has vibrato."""
    rng = np.random.default_rng(seed)
    t = np.arange(int((notes["offset"].max() + 0.3) * SAMPLE_RATE)) / SAMPLE_RATE
    which = np.maximum(np.searchsorted(notes["onset"], t, side="right") - 1, 0)
    since, left = t - notes["onset"][which], notes["offset"][which] - t
    target = notes["pitch"] + rng.normal(0, 0.12, len(notes))
    slide = -np.diff(target, prepend=target[0])[which] * np.exp(-np.abs(since) / 0.015)
    pitch = target[which] + slide + 0.15 * np.sin(2 * np.pi * 5.5 * t)
    phase = 2 * np.pi * np.cumsum(midi_to_hz(pitch)) / SAMPLE_RATE
    level = np.clip(since / 0.03, 0, 1) * np.clip((left - 0.02) / 0.04, 0, 1)
    tone = np.sum([np.sin(k * phase) / k**1.5 for k in range(1, harmonics + 1)], axis=0)
    return 0.3 * level * tone + rng.normal(0, 0.002, len(t))


def strike(notes: Notes) -> Floats:
    """Struck strings, something like a piano."""
    audio = np.zeros(int((notes["offset"].max() + 0.5) * SAMPLE_RATE))
    for note in notes:
        held, hz = note["offset"] - note["onset"], float(midi_to_hz(note["pitch"]))
        t = np.arange(int((held + 0.2) * SAMPLE_RATE)) / SAMPLE_RATE
        k = np.arange(1, min(10, SAMPLE_RATE / 2 // hz))[:, None]
        tone = (np.sin(2 * np.pi * hz * k * t) * np.exp(-t * (1 + k / 2)) / k).sum(axis=0)
        damper = np.minimum(t / 0.003, 1) * np.exp(-np.maximum(t - held, 0) / 0.03)
        start = int(note["onset"] * SAMPLE_RATE)
        audio[start : start + len(t)] += tone * damper * note["velocity"]
    return 0.7 * audio / np.abs(audio).max()


def write_wav(path: Path, audio: Floats, rate: int = SAMPLE_RATE) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((np.clip(audio, -1, 1) * 32767).astype("<i2").tobytes())
    return path
