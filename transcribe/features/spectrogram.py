"""The front end: sound to the log-frequency spectrogram that the networks read.

Frame `i` is centred on sample `i * HOP`. Training imports this module, so the two cannot differ.
"""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.axes import FRAME_RATE, HOP, LOWEST_PITCH, SAMPLE_RATE
from songsearch._transcribe.core.chunks import chunks
from songsearch._transcribe.core.notes import Floats, hz_to_midi, midi_to_hz
from songsearch._transcribe.models.manifests import FrontEnd

SEMITONES = 96
BINS_PER_SEMITONE = 3
BINS = SEMITONES * BINS_PER_SEMITONE
CHANNELS = 3 * BINS_PER_SEMITONE
LONG_WINDOW = 2048  # samples, to resolve pitch
SHORT_WINDOW = 640  # samples, to resolve time
CHUNK_SECONDS = 16
FRAMES_AT_ONCE = 32
LEVEL_REACH = FRAME_RATE  # frames each way over which loudness is evened out
SILENCE = 1e-6  # amplitude below which nothing is amplified further
DYNAMIC_RANGE = 1000.0  # amplitude ratio, 60 dB
FRONT_END: FrontEnd = {  # for the manifests of the networks that read it
    "features": "spectrogram",
    "sample_rate": SAMPLE_RATE,
    "hop_samples": HOP,
    "window_samples": [LONG_WINDOW, SHORT_WINDOW],
    "lowest_pitch": LOWEST_PITCH,
    "semitones": SEMITONES,
    "bins_per_semitone": BINS_PER_SEMITONE,
    "level_reach_frames": LEVEL_REACH,
    "dynamic_range": DYNAMIC_RANGE,
}


def spectrogram_blocks(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """The `spectrogram` of a stream of mono samples, the same as if it had been taken whole."""
    margin = LEVEL_REACH + -(-LONG_WINDOW // 2 // HOP)
    for chunk in chunks(blocks, CHUNK_SECONDS * SAMPLE_RATE, margin * HOP):
        yield spectrogram(chunk.data)[margin:-margin]


def spectrogram(samples: Floats) -> Floats:
    """Shape (frames, SEMITONES, CHANNELS), from 0 to about 1 whatever the recording's level.

    The channels are three views at a third of a semitone: a long window, a short window, and
    the long window's peaks at their interpolated frequencies, which resolves bass notes.
    """
    long, short = magnitudes(samples, LONG_WINDOW), magnitudes(samples, SHORT_WINDOW)
    peaks = _peaks(long)
    views = np.stack(
        [long @ _filterbank(LONG_WINDOW), short @ _filterbank(SHORT_WINDOW), peaks], axis=-1
    )
    loudest = np.pad(peaks.max(axis=1), LEVEL_REACH)
    weights = np.sqrt(np.hanning(2 * LEVEL_REACH + 3)[1:-1], dtype=np.float32)
    level = (sliding_window_view(loudest, len(weights)) * weights).max(axis=1)
    views *= (DYNAMIC_RANGE / np.maximum(level, SILENCE))[:, None, None]
    views += 1
    np.log(views, out=views)
    views /= np.float32(np.log(DYNAMIC_RANGE))
    return views.reshape(-1, SEMITONES, CHANNELS)


def magnitudes(samples: Floats, size: int, hop: int = HOP, bins: slice = slice(None)) -> Floats:
    """Short-time Fourier amplitudes, shape (frames, size // 2 + 1)."""
    padded = np.pad(samples.astype(np.float32, copy=False), size // 2)
    frames = sliding_window_view(padded, size)[: len(samples) : hop]
    window = (4 * np.hanning(size + 1)[:-1]).astype(np.float32)
    # Without a norm NumPy works in double precision, at a third of the speed. A few frames at
    # a time stay in the processor's cache.
    spectra = (
        np.fft.rfft(frames[i : i + FRAMES_AT_ONCE] * window, norm="forward")
        for i in range(0, max(len(frames), 1), FRAMES_AT_ONCE)
    )
    return np.concatenate([np.abs(some[:, bins]) for some in spectra])


@cache
def _filterbank(size: int) -> Floats:
    """Triangles that never get narrower than one Fourier bin, so that none falls between two."""
    centres = midi_to_hz(LOWEST_PITCH + (np.arange(BINS) - 1) / BINS_PER_SEMITONE)
    spacing = SAMPLE_RATE / size
    widths = np.maximum(centres * (2 ** (1 / 12 / BINS_PER_SEMITONE) - 1), spacing)
    distance = np.abs(np.arange(size // 2 + 1)[:, None] * spacing - centres)
    return np.maximum(0, 1 - distance / widths).astype(np.float32)


def _peaks(magnitude: Floats) -> Floats:
    middle = magnitude[:, 1:-1]
    frame, index = np.nonzero((middle > magnitude[:, :-2]) & (middle >= magnitude[:, 2:]))
    at = frame * magnitude.shape[1] + index
    below, peak, above = (magnitude.ravel()[at + step] for step in range(3))
    shift = 2 * (above - below) / (below + 2 * peak + above)  # exact for a Hann window
    hz = (index.astype(np.float32) + 1 + shift) * (SAMPLE_RATE / LONG_WINDOW)
    # Two spare bins at each end collect what is out of range.
    place = np.clip((hz_to_midi(hz) - LOWEST_PITCH) * BINS_PER_SEMITONE + 3, 0, BINS + 2)
    whole = place.astype(np.intp)
    upper = peak * (place - whole)
    at, size = frame * (BINS + 4) + whole, len(magnitude) * (BINS + 4)
    summed = np.bincount(at, peak - upper, size) + np.bincount(at + 1, upper, size)
    return summed.reshape(-1, BINS + 4)[:, 2:-2].astype(np.float32)
