"""What happens between an instrument and a file: rooms, microphones, noise and codecs."""

import av
import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import uniform_filter1d

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats

SMALL_SPEAKER_CHANCE = 0.45  # or a small microphone: no bass
LOW_PASS_CHANCE = 0.25
ROOM_CHANCE = 0.8
LOUD_NOISE_CHANCE = 0.25
OVERDRIVE_CHANCE = 0.1
OPUS_CHANCE = 0.2
DOUBLING_CHANCE = 0.4
# Each pair is a range to draw from.
LOUD_NOISE_SNR_DB = (-2, 15)
USUAL_SNR_DB = (18, 60)
QUIET_SNR_DB = (40, 70)
OPUS_BITS_PER_SECOND = (12e3, 40e3)
DOUBLE_DELAY_SAMPLES = (200, 600)
ECHO_DELAY_SAMPLES = (1500, 5000)
PEAK_LEVEL = 0.7
NOISE_KINDS = ("gusts", "clatter", "talk", "steady", "steady")
CLATTER_SAMPLES = 4000
EQUALISER_KNOTS = 16


def degrade(audio: Floats, speech: Floats, rng: Generator, quiet: bool = False) -> Floats:
    """Mono samples through a random equaliser, room, noise and codec; the length is kept.

    `speech` is a long stretch of talk at unit level, for babble. `quiet` keeps the noise low.
    """
    size = fft.next_fast_len(len(audio) + SAMPLE_RATE)
    response = _colour(size, rng.uniform(0.1, 0.8), rng)
    hz = fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32) + 1
    if rng.random() < SMALL_SPEAKER_CHANCE:
        response /= np.sqrt(1 + (rng.uniform(60, 350) / hz) ** 4)
    if rng.random() < LOW_PASS_CHANCE:
        response /= np.sqrt(1 + (hz / rng.uniform(2500, 6000)) ** rng.choice((4, 40)))
    if rng.random() < ROOM_CHANCE:
        response = response * fft.rfft(_room(rng), size)
    audio = unit_level(fft.irfft(fft.rfft(audio, size) * response, size)[: len(audio)])
    snr_db = rng.uniform(*(LOUD_NOISE_SNR_DB if rng.random() < LOUD_NOISE_CHANCE else USUAL_SNR_DB))
    if quiet:
        snr_db = rng.uniform(*QUIET_SNR_DB)
    audio = audio + noise(len(audio), speech, rng) * np.float32(10 ** (-snr_db / 20))
    if rng.random() < OVERDRIVE_CHANCE:
        audio = np.tanh(audio / rng.uniform(2, 6))
    return stored(audio, rng)


def stored(audio: Floats, rng: Generator) -> Floats:
    """At a file's level, and sometimes through a lossy codec."""
    audio = PEAK_LEVEL * audio / (np.abs(audio).max() or 1)
    if rng.random() < OPUS_CHANCE:
        return through_opus(audio, int(rng.uniform(*OPUS_BITS_PER_SECOND)))
    return audio


def unit_level(audio: Floats) -> Floats:
    """Scaled to a standard deviation of 1, as float32. Silence stays silent."""
    return (audio / (audio.std() + 1e-9)).astype(np.float32)


def compressed(audio: Floats, rng: Generator) -> Floats:
    """As records are mastered."""
    power = np.abs(uniform_filter1d(audio**2, int(rng.uniform(300, 3000))))
    return unit_level(audio / (power + 0.3 * power.mean() + 1e-9) ** rng.uniform(0.1, 0.4))


def produced(voice: Floats, rng: Generator) -> Floats:
    """As a singer is mixed: evened out, perhaps doubled or echoed."""
    voice = compressed(voice, rng)
    if rng.random() < DOUBLING_CHANCE:
        t = np.arange(len(voice))
        sway = rng.uniform(10, 50) * np.sin(t * rng.uniform(2, 8) / SAMPLE_RATE)
        doubled = rng.random() < 0.5
        delay = rng.uniform(*(DOUBLE_DELAY_SAMPLES if doubled else ECHO_DELAY_SAMPLES))
        gain = rng.uniform(0.2, 0.9 if doubled else 0.4)
        voice = voice + gain * np.interp(t - delay + sway, t, voice)
    return unit_level(voice)


def coloured(audio: Floats, unevenness: float, rng: Generator, tilt: float = 0) -> Floats:
    """Through a random equaliser."""
    size = fft.next_fast_len(len(audio))
    spectrum = fft.rfft(audio.astype(np.float32), size) * _colour(size, unevenness, rng, tilt)
    return fft.irfft(spectrum, size)[: len(audio)]


def _colour(size: int, unevenness: float, rng: Generator, tilt: float = 0) -> Floats:
    """A smooth random frequency response."""
    knots = np.geomspace(30, 8000, EQUALISER_KNOTS)
    bumps = rng.normal(0, unevenness, EQUALISER_KNOTS)
    gains = np.exp(bumps + rng.normal(tilt, 0.2) * np.log(knots / 500))
    return np.interp(fft.rfftfreq(size, 1 / SAMPLE_RATE), knots, gains).astype(np.float32)


def _room(rng: Generator) -> Floats:
    """An impulse response: the direct sound, early reflections, and a tail that darkens."""
    t = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    decay = np.exp(-6.9 * t / np.exp(rng.uniform(np.log(0.15), np.log(2))))
    white = rng.normal(size=len(t))
    tail = white * decay**1.6 + np.convolve(white, np.ones(6) / 3, "same") * decay
    tail[: rng.integers(16, 300)] = 0
    tail[rng.integers(16, 600, 6)] += rng.normal(0, 5, 6)
    tail *= 10 ** (rng.uniform(-14, 6) / 20) / np.linalg.norm(tail)
    tail[0] = 1
    return tail.astype(np.float32)


def noise(length: int, speech: Floats, rng: Generator) -> Floats:
    """Hiss or rumble, often with talk, clatter or gusts."""
    size = fft.next_fast_len(length)
    white = rng.standard_normal(size, np.float32)
    kind = NOISE_KINDS[rng.integers(len(NOISE_KINDS))]
    if kind == "gusts":
        white *= np.interp(np.arange(size), np.linspace(0, size, 50), rng.random(50) ** 3)
    elif kind == "clatter":
        for at in rng.integers(size - CLATTER_SAMPLES, size=rng.integers(3, 30)):
            force = rng.uniform(3, 30)
            decay = np.exp(-np.arange(CLATTER_SAMPLES) / rng.uniform(30, 800))
            white[at : at + CLATTER_SAMPLES] *= 1 + force * decay
    sound = unit_level(fft.irfft(fft.rfft(white) * _colour(size, 0.6, rng, -0.5), size)[:length])
    if kind == "talk":
        sound *= rng.uniform(0.05, 1)
        for _ in range(rng.integers(1, 6)):
            speed = rng.uniform(0.8, 1.4)
            at = rng.uniform(0, len(speech) - 2 * length) + np.arange(length) * speed
            whole = at.astype(int)
            sound += speech[whole] + (speech[whole + 1] - speech[whole]) * (at - whole)
    return unit_level(sound)


def through_opus(audio: Floats, bit_rate: int) -> Floats:
    """Mono samples encoded at `bit_rate` bits a second and decoded, with no delay."""
    encoder = av.CodecContext.create("libopus", "w")
    encoder.sample_rate, encoder.layout, encoder.format = SAMPLE_RATE, "mono", "flt"
    encoder.bit_rate, encoder.options = bit_rate, {"compression_level": "2"}
    frame = av.AudioFrame.from_ndarray(np.pad(audio, (0, 640))[None].astype("f"), "flt", "mono")
    frame.sample_rate = SAMPLE_RATE
    packets = encoder.encode(frame) + encoder.encode(None)
    decoder = av.CodecContext.create("libopus", "r")
    decoder.extradata, decoder.layout = encoder.extradata, "mono"  # the header states the delay
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    frames = [f for p in packets for raw in decoder.decode(p) for f in resampler.resample(raw)]
    return np.concatenate([f.to_ndarray()[0] for f in frames])[: len(audio)]
