"""Follow one voice frame by frame: pitch, loudness and changes of timbre."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from swift_f0 import SwiftF0

from songsearch._transcribe import onnx_runtime  # noqa: F401 (which SwiftF0 runs on)
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chunks import chunks
from songsearch._transcribe.core.notes import Floats, hz_to_midi
from songsearch._transcribe.features.spectrogram import SILENCE, magnitudes
from songsearch._transcribe.models.manifests import FrontEnd

HOP = 256  # samples
TRACK_RATE = SAMPLE_RATE / HOP  # frames a second
CHUNK_FRAMES = 1250
MARGIN = 12  # frames: the pitch model's reach
WINDOW = 512  # samples
BAND_EDGES_HZ = np.array([60, 400, 800, 1400, 2300, 3800])  # telephone audio has all of these
WHISTLE_HZ = 1500  # the pitch model ends at 2,094 Hz; whistling goes on to twice that
WHISTLE_POWER_SHARE = 0.4  # of a frame, in its strongest bin
MAX_STRAY_WHISTLE_FRAMES = 5  # in a chunk, which are not worth a second pass
POWER_FLOOR = SILENCE**2 / 1000
PITCH, CONFIDENCE, BANDS = 0, 1, slice(2, None)  # the columns of a track
FRONT_END: FrontEnd = {  # for the manifests of the networks that read it
    "features": "swift-f0 0.3",
    "sample_rate": SAMPLE_RATE,
    "hop_samples": HOP,
    "window_samples": [WINDOW],
    "band_edges_hz": BAND_EDGES_HZ.tolist(),
    "whistle_hz": WHISTLE_HZ,
}


def track_pitch(blocks: Iterable[Floats]) -> Floats:
    """The f0 of mono samples at SAMPLE_RATE, by SwiftF0.

    Shape (frames at TRACK_RATE, 7): MIDI pitch, its confidence, and five bands' levels in dB.
    """
    rows = []
    for chunk in chunks(blocks, CHUNK_FRAMES * HOP, MARGIN * HOP):
        samples = np.pad(chunk.data, (0, -len(chunk.data) % HOP))
        power = magnitudes(samples, WINDOW, HOP) ** 2
        edges = BAND_EDGES_HZ * WINDOW // SAMPLE_RATE
        bands = np.add.reduceat(power, edges, axis=1)[:, :-1]
        pitch, confidence = _detect(samples / max(np.abs(samples).max(), SILENCE), power)
        columns = [pitch, confidence, 10 * np.log10(bands + POWER_FLOOR)]
        rows.append(np.column_stack(columns)[MARGIN:-MARGIN].astype(np.float32))
    return np.concatenate(rows)


def _detect(samples: Floats, power: Floats) -> tuple[Floats, Floats]:
    heard = _detector().detect(samples, SAMPLE_RATE)
    pitch, confidence = hz_to_midi(heard.pitch_hz), heard.confidence
    peak, strongest = power.argmax(axis=1), power.max(axis=1)
    peak_hz = peak * SAMPLE_RATE / WINDOW
    whistled = (peak_hz > WHISTLE_HZ) & (strongest > WHISTLE_POWER_SHARE * power.sum(axis=1))
    if whistled.sum() > MAX_STRAY_WHISTLE_FRAMES:
        # At half speed the same tone is an octave lower, and within the model's range.
        slowed = 2 * np.fft.irfft(np.fft.rfft(samples), 2 * len(samples))
        heard = _detector().detect(slowed, SAMPLE_RATE)
        pitch = np.where(whistled, hz_to_midi(2 * heard.pitch_hz[::2]), pitch)
        confidence = np.where(whistled, heard.confidence[::2], confidence)
    return pitch, confidence


@cache
def _detector() -> SwiftF0:
    return SwiftF0(threads=1)
