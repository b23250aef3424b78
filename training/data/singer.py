"""A synthetic singer: syllables of synthetic speech, stretched and re-pitched by a vocoder."""

import io
import pickle
import subprocess
import wave
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyworld
import soundfile
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks, resample_poly

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats, Notes, midi_to_hz

RATE = 100  # vocoder frames a second
FFT_SIZE = 512
ESPEAK_VOICES = ("en+m1", "en+f2", "it+m3", "it+f4", "de+m7", "es+f1", "fr+m2", "sw+f5")
PIPER_VOICES = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
WORDS = (
    "la", "la", "love", "you", "me", "my", "no", "now", "day", "go", "oh", "we", "see", "so", "far",
    "away", "night", "light", "time", "moon", "river", "do", "re", "mi", "fa", "sol", "ti", "da",
    "na", "ma", "baby", "home", "heart", "sky", "blue", "shine", "never", "morning", "yellow",
    "hello", "wander", "true", "calling", "dream", "fire", "she", "the", "and", "over", "under",
    "joy", "cherry", "garden", "summer", "rolling", "where", "how",
)  # fmt: skip
MIN_NOTE_FRAMES = 4
MAX_LEAD_IN_FRAMES = 10  # of consonant before a note's onset
ONE_SYLLABLE_CHANCE = 0.25  # throughout, as in "da da da"
SLUR_CHANCE = 0.25
CODA_CHANCE = 0.6
SCOOP_CHANCE = 0.5
FALL_CHANCE = 0.2
HUM_CHANCE = 0.12


class Syllable(NamedTuple):
    envelope: Floats  # log power, (frames, bins)
    aperiodicity: Floats
    voiced: Floats
    vowel: int  # the frame where the vowel starts: the note's onset
    nucleus: int  # the frame that a singer holds


class Take(NamedTuple):
    audio: Floats
    pitch: Floats  # MIDI, RATE frames a second; 0 where it is unvoiced


def build_singers(folder: Path, rng: np.random.Generator) -> None:
    singers: dict[str, list[Syllable]] = {}
    speech = []
    for voice, audio in _speech(rng):
        singers.setdefault(voice, []).extend(_syllables(audio))
        speech.append((audio / audio.std()).astype(np.float32))
    (folder / "singers.pickle").write_bytes(pickle.dumps(list(singers.values())))
    np.save(folder / "speech.npy", np.concatenate(speech))


def _speech(rng: np.random.Generator) -> Iterator[tuple[str, Floats]]:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    def text(words: int) -> str:
        return ". ".join(" ".join(rng.choice(WORDS, 8)) for _ in range(words // 8))

    def decoded(wav: bytes) -> Floats:
        audio, rate = soundfile.read(io.BytesIO(wav))
        return resample_poly(audio, SAMPLE_RATE, rate)

    for voice in ESPEAK_VOICES:
        command = ["espeak-ng", "-v", voice, "-s", "140", "-p", "70", "--stdout", text(32)]
        yield "espeak " + voice, decoded(subprocess.check_output(command))
    for voice in PIPER_VOICES:
        stem = "/".join(["en", *voice.split("-"), voice])
        hf_hub_download("rhasspy/piper-voices", stem + ".onnx.json")
        speaker = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", stem + ".onnx"))
        for take in range(4):
            buffer = io.BytesIO()
            with wave.open(buffer, "wb") as file:
                speaker.synthesize_wav(text(32), file)
            yield f"{voice} {take}", decoded(buffer.getvalue())


def _syllables(audio: Floats) -> Iterator[Syllable]:
    f0, times = pyworld.dio(audio, SAMPLE_RATE, frame_period=1000 / RATE)
    f0 = pyworld.stonemask(audio, f0, times, SAMPLE_RATE)
    power = pyworld.cheaptrick(audio, f0, times, SAMPLE_RATE)[:, ::2] + 1e-12
    aperiodicity = pyworld.d4c(audio, f0, times, SAMPLE_RATE)[:, ::2]
    level = gaussian_filter1d(10 * np.log10(power[:, 12:90].sum(axis=1)), 1.0)
    nuclei = find_peaks(level, height=level.max() - 20, prominence=4, distance=10)[0]
    cuts = [a + np.argmin(level[a:b]) for a, b in zip(nuclei, nuclei[1:], strict=False)]
    for start, nucleus, end in zip(cuts, nuclei[1:], cuts[1:], strict=False):
        start, end = max(start - 3, nucleus - 18), min(end, nucleus + 14)
        if f0[nucleus - 1 : nucleus + 2].all() and aperiodicity[nucleus, 20] < 0.3:
            loud = (level[start:end] > level[nucleus] - 7) & (f0[start:end] > 0)
            quiet = np.flatnonzero(~loud[: nucleus - start])
            yield Syllable(
                np.log(power[start:end] / power[nucleus].sum()).astype(np.float32),
                aperiodicity[start:end].astype(np.float32),
                f0[start:end] > 0,
                int(quiet[-1] + 1 if len(quiet) else 0),
                int(nucleus - start),
            )


def sing(line: Notes, seconds: float, syllables: list[Syllable], rng: np.random.Generator) -> Take:
    """Sing a line that has one note at a time, with scoops, vibrato and drift."""
    frames, bins = int(seconds * RATE) + 100, FFT_SIZE // 2 + 1
    envelope, aperiodicity = np.full((frames, bins), -25.0), np.ones((frames, bins))
    pitch, voiced = np.full(frames, float(line["pitch"][0])), np.zeros(frames, bool)
    ornament = np.zeros(frames)
    depth, speed = rng.uniform(0, 0.9) ** 2, rng.uniform(4.5, 7)
    if rng.random() < ONE_SYLLABLE_CHANCE:
        syllables = [syllables[rng.integers(len(syllables))]]
    previous, previous_end = None, -1
    for note in line:
        start, end = round(note["onset"] * RATE), round(note["offset"] * RATE)
        if end - start < MIN_NOTE_FRAMES or end > frames:
            continue
        joined = start - previous_end < 3 and note["pitch"] != pitch[start]
        slurred = joined and rng.random() < SLUR_CHANCE
        syllable = previous if previous and slurred else syllables[rng.integers(len(syllables))]
        lead_in = 0 if slurred else min(syllable.vowel, start, MAX_LEAD_IN_FRAMES)
        length, last = end - start, len(syllable.voiced) - 1
        coda = min(last - syllable.nucleus, length // 3) if rng.random() < CODA_CHANCE else 0
        first = syllable.nucleus if slurred else syllable.vowel
        held = np.minimum(first + np.arange(length - coda), syllable.nucleus)
        closing = np.linspace(syllable.nucleus, last, coda).astype(int)
        source = np.concatenate([np.arange(first - lead_in, first), held, closing])
        span = slice(start - lead_in, end)
        envelope[span] = syllable.envelope[source] + 2 * np.log(note["velocity"] / 100)
        envelope[start:end] += np.linspace(0, rng.normal(-0.4, 0.7), length)[:, None]
        aperiodicity[span], voiced[span] = syllable.aperiodicity[source], syllable.voiced[source]
        voiced[start : end - coda] = True
        pitch[start - lead_in // 2 :] = note["pitch"]
        t = np.arange(length) / RATE
        ornament[start:end] = depth * np.sin(2 * np.pi * speed * t) * np.clip(3 * t - 0.3, 0, 1)
        scoop_semitones = rng.normal(-0.8, 0.9)
        scoops = rng.random() < SCOOP_CHANCE
        scoop = scoop_semitones * np.exp(-t / rng.uniform(0.02, 0.07))
        falls = rng.random() < FALL_CHANCE
        fall = np.exp((t - t[-1]) / 0.04) * rng.uniform(0, 2)
        if scoops:
            ornament[start:end] += scoop
        if falls:
            ornament[start:end] -= fall
        previous, previous_end = syllable, end

    def wander(smoothness: float) -> Floats:
        return gaussian_filter1d(rng.normal(size=frames), smoothness) * np.sqrt(3.5 * smoothness)

    pitch = gaussian_filter1d(pitch, rng.uniform(1, 4)) + gaussian_filter1d(ornament, 1)
    pitch += wander(12) * rng.uniform(0.03, 0.2) + wander(1.5) * rng.uniform(0.02, 0.08)
    tract = np.minimum(np.arange(bins) * rng.uniform(0.82, 1.12), bins - 1).astype(int)
    colour = np.interp(np.arange(bins), np.linspace(0, bins, 12), rng.normal(0, 1, 12))
    if rng.random() < HUM_CHANCE:  # closed lips
        colour -= np.minimum(np.arange(bins) / 5, 7)
    envelope = gaussian_filter1d(envelope[:, tract], 0.7, axis=0) + colour
    audio = pyworld.synthesize(
        np.where(voiced, midi_to_hz(pitch), 0),
        np.ascontiguousarray(np.exp(envelope + wander(5)[:, None] * 0.25)),
        aperiodicity ** rng.uniform(0.6, 1.5),
        SAMPLE_RATE,
        1000 / RATE,
    )
    return Take(audio[: int(seconds * SAMPLE_RATE)].astype(np.float32), np.where(voiced, pitch, 0))
