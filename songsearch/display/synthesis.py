"""Small synthesisers: for the demo, and to hear a score. Audio is mono, at SAMPLE_RATE."""

import io
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.instruments import DRUM_OF_KEY, DRUMS
from songsearch._transcribe.core.notes import Floats, Notes, midi_to_hz

NYQUIST_HZ = SAMPLE_RATE / 2
MAX_EXCERPT_NOTES = 10_000
MIN_HEARD_SECONDS = 0.05  # of a note that an excerpt starts in

HUM_LEVEL = 0.3
HUM_NOISE_LEVEL = 0.002
HUM_ROLL_OFF = 1.5  # the power of a harmonic's number by which it is weaker
HUM_TUNING_SEMITONES = 0.12  # standard deviation
HUM_SLIDE_SECONDS = 0.015
HUM_ATTACK_SECONDS = 0.03
HUM_RELEASE_SECONDS = 0.04
HUM_GAP_SECONDS = 0.02  # of silence that end each note
HUM_TAIL_SECONDS = 0.3
VIBRATO_HZ = 5.5
VIBRATO_SEMITONES = 0.15

STRING_PEAK = 0.7
STRING_HARMONICS = 9
STRING_ATTACK_SECONDS = 0.003
STRING_RINGING_SECONDS = 4.0  # after which a struck note is too faint to matter
DAMPER_SECONDS = 0.03  # its time constant
DAMPED_SECONDS = 0.2  # that a note lasts after its release
STRING_TAIL_SECONDS = 0.5

DRUM_PEAK = 0.3
DRUM_DECAYS = 6  # time constants that a hit lasts


class DrumSound(NamedTuple):
    hz: float
    noise_share: float
    decay_seconds: float


DRUM_SOUNDS = {
    "kick": DrumSound(60, 0.02, 0.08),
    "snare": DrumSound(190, 0.5, 0.06),
    "hihat": DrumSound(6000, 0.9, 0.015),
    "tom": DrumSound(120, 0.05, 0.12),
    "cymbal": DrumSound(5000, 0.9, 0.2),
}
OTHER_DRUM_SOUND = DrumSound(800, 0.3, 0.02)


def hum(notes: Notes, seed: int = 0, harmonics: int = 6) -> Floats:
    """One voice, a little out of tune, that slides between notes and has vibrato."""
    rng = np.random.default_rng(seed)
    t = np.arange(int((notes["offset"].max() + HUM_TAIL_SECONDS) * SAMPLE_RATE)) / SAMPLE_RATE
    which = np.maximum(np.searchsorted(notes["onset"], t, side="right") - 1, 0)
    since = t - notes["onset"][which]
    left = notes["offset"][which] - t
    target = notes["pitch"] + rng.normal(0, HUM_TUNING_SEMITONES, len(notes))
    slide = -np.diff(target, prepend=target[0])[which] * np.exp(-np.abs(since) / HUM_SLIDE_SECONDS)
    pitch = target[which] + slide + VIBRATO_SEMITONES * np.sin(2 * np.pi * VIBRATO_HZ * t)
    phase = 2 * np.pi * np.cumsum(midi_to_hz(pitch)) / SAMPLE_RATE
    level = np.clip(since / HUM_ATTACK_SECONDS, 0, 1)
    level *= np.clip((left - HUM_GAP_SECONDS) / HUM_RELEASE_SECONDS, 0, 1)
    tone = np.sum([np.sin(k * phase) / k**HUM_ROLL_OFF for k in range(1, harmonics + 1)], axis=0)
    return HUM_LEVEL * level * tone + rng.normal(0, HUM_NOISE_LEVEL, len(t))


def strike(notes: Notes) -> Floats:
    """Struck strings, something like a piano. A pitch above the Nyquist frequency is silent."""
    audio = np.zeros(int((notes["offset"].max() + STRING_TAIL_SECONDS) * SAMPLE_RATE))
    for pitch in np.unique(notes["pitch"]):
        own = notes[notes["pitch"] == pitch]
        durations = np.minimum(own["offset"] - own["onset"], STRING_RINGING_SECONDS)
        samples = int((durations.max() + DAMPED_SECONDS) * SAMPLE_RATE)
        t = np.arange(samples, dtype=np.float32) / SAMPLE_RATE
        tone = _string_tone(float(midi_to_hz(pitch)), t)
        for note, duration in zip(own, durations.tolist(), strict=True):
            start = int(note["onset"] * SAMPLE_RATE)
            size = int((duration + DAMPED_SECONDS) * SAMPLE_RATE)
            damper = np.exp(-np.maximum(t[:size] - duration, 0) / DAMPER_SECONDS)
            audio[start : start + size] += tone[:size] * damper * note["velocity"]
    return _normalised(audio, STRING_PEAK)


def _string_tone(hz: float, t: Floats) -> Floats:
    below_nyquist = int(NYQUIST_HZ // hz)
    count = min(STRING_HARMONICS, below_nyquist - 1 if below_nyquist > 1 else below_nyquist)
    k = np.arange(1, count + 1, dtype=np.float32)[:, None]
    tone = (np.sin(2 * np.pi * hz * k * t) * np.exp(-t * (1 + k / 2)) / k).sum(axis=0)
    return tone * np.minimum(t / STRING_ATTACK_SECONDS, 1)


def _normalised(audio: Floats, peak: float) -> Floats:
    return peak * audio / (np.abs(audio).max(initial=0) + 1e-9)


def played(notes: Notes, start: float, end: float) -> Floats:
    """The pitched notes between two seconds of a piece."""
    sound = np.zeros(max(round((end - start) * SAMPLE_RATE), 0))
    is_heard = (notes["offset"] > start + MIN_HEARD_SECONDS) & (notes["onset"] < end)
    notes = notes[is_heard & ~notes["is_drum"]][:MAX_EXCERPT_NOTES]
    lead_in = min(start, STRING_RINGING_SECONDS)  # so that held notes are not struck anew
    for edge in ("onset", "offset"):
        notes[edge] = np.clip(notes[edge] - start + lead_in, 0, end - start + lead_in)
    if len(notes) and len(sound):
        struck = strike(notes)[round(lead_in * SAMPLE_RATE) :][: len(sound)]
        sound[: len(struck)] = struck
    return sound


def played_with_drums(notes: Notes, start: float, end: float) -> Floats:
    """All the notes between two seconds of a piece."""
    strings = played(notes, start, end)
    drums = np.zeros(len(strings))
    hits = notes[notes["is_drum"] & (notes["onset"] >= start) & (notes["onset"] < end)]
    hits = hits[:MAX_EXCERPT_NOTES]
    for key in np.unique(hits["pitch"]).tolist():
        sound = _drum_hit(round(key))
        for hit in hits[hits["pitch"] == key]:
            span = drums[int((hit["onset"] - start) * SAMPLE_RATE) :][: len(sound)]
            span += sound[: len(span)] * hit["velocity"]
    return strings + _normalised(drums, DRUM_PEAK)


def _drum_hit(key: int) -> Floats:
    """A decaying mix of a sine and noise."""
    sound = DRUM_SOUNDS[DRUMS[DRUM_OF_KEY[key]].name] if key in DRUM_OF_KEY else OTHER_DRUM_SOUND
    t = np.arange(int(DRUM_DECAYS * sound.decay_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    noise = np.random.default_rng(key).uniform(-1, 1, len(t))
    mix = (1 - sound.noise_share) * np.sin(2 * np.pi * sound.hz * t) + sound.noise_share * noise
    return mix * np.exp(-t / sound.decay_seconds)


def wav_bytes(audio: Floats, rate: int = SAMPLE_RATE) -> bytes:
    """16-bit PCM. `audio` is from -1 to 1, and is mono or has a column for each channel."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setnchannels(audio.shape[1] if audio.ndim > 1 else 1)
        file.setsampwidth(2)
        file.setframerate(rate)
        file.writeframes((np.clip(audio, -1, 1) * 32767).astype("<i2").tobytes())
    return buffer.getvalue()


def write_wav(path: Path, audio: Floats, rate: int = SAMPLE_RATE) -> Path:
    """Write `wav_bytes` to a path, and return the path."""
    path.write_bytes(wav_bytes(audio, rate))
    return path
