"""Small synthesisers: for the demo, and to hear a score."""

import io
import wave
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats, Notes, midi_to_hz

RINGING = 4.0  # seconds after which a struck note is too faint to matter
MOST_NOTES = 10_000  # in one excerpt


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
    for pitch in np.unique(notes["pitch"]):
        own, hz = notes[notes["pitch"] == pitch], float(midi_to_hz(pitch))
        helds = np.minimum(own["offset"] - own["onset"], RINGING)
        t = np.arange(int((helds.max() + 0.2) * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
        k = np.arange(1, min(10, SAMPLE_RATE / 2 // hz), dtype=np.float32)[:, None]
        tone = (np.sin(2 * np.pi * hz * k * t) * np.exp(-t * (1 + k / 2)) / k).sum(axis=0)
        tone *= np.minimum(t / 0.003, 1)
        for note, held in zip(own, helds.tolist(), strict=True):
            start, size = int(note["onset"] * SAMPLE_RATE), int((held + 0.2) * SAMPLE_RATE)
            damper = np.exp(-np.maximum(t[:size] - held, 0) / 0.03)
            audio[start : start + size] += tone[:size] * damper * note["velocity"]
    return 0.7 * audio / (np.abs(audio).max() + 1e-9)


def played(notes: Notes, start: float, end: float) -> Floats:
    """The pitched notes between two seconds of a piece."""
    sound = np.zeros(max(round((end - start) * SAMPLE_RATE), 0))
    notes = notes[~notes["is_drum"] & (notes["offset"] > start + 0.05) & (notes["onset"] < end)]
    notes, early = notes[:MOST_NOTES], min(start, RINGING)  # so that held notes are not struck anew
    for edge in ("onset", "offset"):
        notes[edge] = np.clip(notes[edge] - start + early, 0, end - start + early)
    if len(notes):
        struck = strike(notes)[round(early * SAMPLE_RATE) :][: len(sound)]
        sound[: len(struck)] = struck
    return sound


def wav_bytes(audio: Floats, rate: int = SAMPLE_RATE) -> bytes:
    """`audio` is mono, or has a column for each channel."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((audio.shape[1] if audio.ndim > 1 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes((np.clip(audio, -1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def write_wav(path: Path, audio: Floats, rate: int = SAMPLE_RATE) -> Path:
    path.write_bytes(wav_bytes(audio, rate))
    return path
