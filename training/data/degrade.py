"""What happens between an instrument and a file: rooms, microphones, noise and codecs."""

import av
import numpy as np
from numpy.random import Generator
from scipy import fft
from scipy.ndimage import uniform_filter1d

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats


def degrade(audio: Floats, speech: Floats, rng: Generator, quiet: bool = False) -> Floats:
    size = fft.next_fast_len(len(audio) + SAMPLE_RATE)
    response = _colour(size, rng.uniform(0.1, 0.8), rng)
    hz = fft.rfftfreq(size, 1 / SAMPLE_RATE).astype(np.float32) + 1
    if rng.random() < 0.45:  # a small microphone or loudspeaker
        response /= np.sqrt(1 + (rng.uniform(60, 350) / hz) ** 4)
    if rng.random() < 0.25:
        response /= np.sqrt(1 + (hz / rng.uniform(2500, 6000)) ** rng.choice((4, 40)))
    if rng.random() < 0.8:
        response = response * fft.rfft(_room(rng), size)
    audio = unit_level(fft.irfft(fft.rfft(audio, size) * response, size)[: len(audio)])
    snr_db = rng.uniform(-2, 15) if rng.random() < 0.25 else rng.uniform(18, 60)
    snr_db = rng.uniform(40, 70) if quiet else snr_db
    audio = audio + noise(len(audio), speech, rng) * np.float32(10 ** (-snr_db / 20))
    if rng.random() < 0.1:
        audio = np.tanh(audio / rng.uniform(2, 6))
    audio = 0.7 * audio / np.abs(audio).max()
    return through_opus(audio, int(rng.uniform(12e3, 40e3))) if rng.random() < 0.2 else audio


def unit_level(audio: Floats) -> Floats:
    return (audio / (audio.std() + 1e-9)).astype(np.float32)


def compressed(audio: Floats, rng: Generator) -> Floats:
    """As records are mastered."""
    power = np.abs(uniform_filter1d(audio**2, int(rng.uniform(300, 3000))))
    return unit_level(audio / (power + 0.3 * power.mean() + 1e-9) ** rng.uniform(0.1, 0.4))


def produced(voice: Floats, rng: Generator) -> Floats:
    """As a singer is mixed: evened out, perhaps doubled or echoed."""
    voice = compressed(voice, rng)
    if rng.random() < 0.4:
        t = np.arange(len(voice))
        sway = rng.uniform(10, 50) * np.sin(t * rng.uniform(2, 8) / SAMPLE_RATE)
        delay = rng.uniform(200, 600) if rng.random() < 0.5 else rng.uniform(1500, 5000)
        voice = voice + rng.uniform(0.2, 0.9 if delay < 600 else 0.4) * np.interp(
            t - delay + sway, t, voice
        )
    return unit_level(voice)


def _colour(size: int, unevenness: float, rng: Generator, tilt: float = 0) -> Floats:
    """A smooth random frequency response."""
    knots = np.geomspace(30, 8000, 16)
    gains = np.exp(rng.normal(0, unevenness, 16) + rng.normal(tilt, 0.2) * np.log(knots / 500))
    return np.interp(fft.rfftfreq(size, 1 / SAMPLE_RATE), knots, gains).astype(np.float32)


def _room(rng: Generator) -> Floats:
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
    kind = rng.integers(5)
    if kind == 0:
        white *= np.interp(np.arange(size), np.linspace(0, size, 50), rng.random(50) ** 3)
    elif kind == 1:
        for at in rng.integers(size - 4000, size=rng.integers(3, 30)):
            white[at : at + 4000] *= 1 + rng.uniform(3, 30) * np.exp(
                -np.arange(4000) / rng.uniform(30, 800)
            )
    sound = unit_level(fft.irfft(fft.rfft(white) * _colour(size, 0.6, rng, -0.5), size)[:length])
    if kind == 2:
        sound *= rng.uniform(0.05, 1)
        for _ in range(rng.integers(1, 6)):
            speed = rng.uniform(0.8, 1.4)
            at = rng.uniform(0, len(speech) - 2 * length) + np.arange(length) * speed
            whole = at.astype(int)
            sound += speech[whole] + (speech[whole + 1] - speech[whole]) * (at - whole)
    return unit_level(sound)


def through_opus(audio: Floats, bit_rate: int) -> Floats:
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
