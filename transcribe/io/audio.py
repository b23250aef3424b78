"""Decode whatever FFmpeg reads into a stream of samples."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.errors import TooLongError, UnreadableError
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.audio_identity import identify_audio
from songsearch._transcribe.io.containers import (
    as_unreadable,
    container_of,
    open_container,
    sound_track,
)
from songsearch._transcribe.io.timeline import (
    MAX_DRIFT_SECONDS,
    Silence,
    TimedPacket,
    all_packets,
    decode,
    keep_time,
    origin_seconds,
    packets_from,
)

__all__ = ["BLOCK_SECONDS", "identify_audio", "read_audio", "read_excerpt"]

BLOCK_SECONDS = 5
MIN_BLOCK_SECONDS = 4.5
LISTENING_RATE = 44_100  # Hz
RUN_UP_SECONDS = 1.0  # a decoder needs this before it sounds right
MIN_LATE_START_SECONDS = 0.1  # less is a coder's delay
MAX_SURROUND_CHANNELS = 8  # more have no places from which to mix them to stereo
MAX_RESAMPLED_CHANNELS = 64  # FFmpeg's limit
OUT_OF_PHASE_CORRELATION = -0.5  # below which a channel is turned over before mixing

Sound = Iterable[av.AudioFrame | Silence]


@dataclass(frozen=True)
class Excerpt:
    """The part of a file between two of its seconds, as a recording of its own."""

    path: Path
    start: float
    end: float


AudioSource = Path | BinaryIO | Excerpt


def read_audio(source: AudioSource, most_seconds: float = MAX_HOURS * 3600) -> Iterator[Floats]:
    """Blocks of about BLOCK_SECONDS: mono float32 of shape (samples,), at SAMPLE_RATE.

    Samples lie at the time that a player shows: a late start and gaps are silence.
    """
    total = 0
    blocks = _between(source) if isinstance(source, Excerpt) else _mono_blocks(_whole_sound(source))
    for block in _joined(blocks):
        total += len(block)
        if total > most_seconds * SAMPLE_RATE:
            raise TooLongError(most_seconds)
        yield block
    if not total:
        raise UnreadableError("has no sound in it")


def _between(excerpt: Excerpt) -> Iterator[Floats]:
    """It decodes from the start, as seeking is only safe in a file whose length is known."""
    first, stop = round(excerpt.start * SAMPLE_RATE), excerpt.end * SAMPLE_RATE
    passed = 0
    for block in read_audio(excerpt.path):
        if passed + len(block) > first:
            yield block[max(first - passed, 0) : round(min(stop - passed, len(block)))]
        passed += len(block)
        if passed >= stop:
            return
    if passed <= first:
        raise UnreadableError(
            f"ends at {passed / SAMPLE_RATE:.1f} s, before the start that was given"
        )


def read_excerpt(
    path: Path, start: float, seconds: float, duration: float | None = None
) -> tuple[Floats, int]:
    """For listening: shape (samples, 2), and the rate. Times are those of `read_audio`.

    Given the `duration` that `read_audio` found, it can tell whether it is safe to seek.
    """
    with open_container(path) as container:
        stream, run_up = sound_track(container), start - RUN_UP_SECONDS
        if run_up > 0 and duration and _states_duration(stream, duration):
            with suppress(av.FFmpegError):  # not every format can seek
                packets = _ending_after(run_up, packets_from(stream, run_up))
                return _excerpt(packets, start, seconds), LISTENING_RATE
        packets = all_packets(path)
        if container.format.name != "flac":  # whose timestamps may be at another rate
            packets = _ending_after(run_up, packets)
        return _excerpt(packets, start, seconds), LISTENING_RATE


def _ending_after(second: float, packets: Iterator[TimedPacket]) -> Iterator[TimedPacket]:
    return dropwhile(lambda timed: timed.end < second, packets)


def _whole_sound(source: Path | BinaryIO) -> Sound:
    packets = all_packets(source)
    if (first := next(packets, None)) is None:
        return
    decoded = decode(chain([first], packets))
    if (opening := next(decoded, None)) is None:
        if first.packet.size:
            raise UnreadableError("its sound cannot be decoded: damaged, or encrypted")
        return
    if first.start > MIN_LATE_START_SECONDS:
        yield Silence(first.start)
    yield from keep_time(chain([opening], decoded))


def _states_duration(stream: av.AudioStream, duration: float) -> bool:
    """If a file states the length that it has, its timestamps do not jump."""
    stated = [(container_of(stream).duration or 0) / av.time_base]
    if stream.duration and stream.time_base:
        end = float(((stream.start_time or 0) + stream.duration) * stream.time_base)
        stated.append(end - (origin_seconds(stream) or 0))
    return any(abs(seconds - duration) <= MAX_DRIFT_SECONDS for seconds in stated)


def _excerpt(packets: Iterator[TimedPacket], start: float, seconds: float) -> Floats:
    decoded = decode(packets)
    if (first := next(decoded, None)) is None:
        return np.zeros((0, 2), np.float32)
    wanted = round(seconds * LISTENING_RATE)
    at = round((max(first.start, 0) - start) * LISTENING_RATE)  # of the next block, in the excerpt
    parts = [np.zeros((min(max(at, 0), wanted), 2), np.float32)]
    for block in _stereo_blocks(keep_time(chain([first], decoded))):
        parts.append(block[max(-at, 0) : max(wanted - at, 0)])
        at += len(block)
        if at >= wanted:
            break
    return np.concatenate(parts)


def _mono_blocks(sound: Sound) -> Iterator[Floats]:
    # Files joined end to end may change rate or channels midway.
    for shape, run in groupby(sound, _shape):
        if shape is None:
            yield from _silent_blocks(run, SAMPLE_RATE)
        else:
            yield from _mixed_down(_resampled(run, SAMPLE_RATE))


def _stereo_blocks(sound: Sound) -> Iterator[Floats]:
    for shape, run in groupby(sound, _shape):
        if shape is None:
            yield from map(_doubled, _silent_blocks(run, LISTENING_RATE))
        elif shape[1].nb_channels > MAX_SURROUND_CHANNELS:
            yield from map(_doubled, _mixed_down(_resampled(run, LISTENING_RATE)))
        else:
            yield from _resampled(run, LISTENING_RATE, "stereo")


def _shape(frame: av.AudioFrame | Silence) -> tuple[int, av.AudioLayout, str] | None:
    if isinstance(frame, Silence):
        return None
    return frame.sample_rate, frame.layout, frame.format.name


def _doubled(mono: Floats) -> Floats:
    return np.broadcast_to(mono[:, None], (len(mono), 2))


def _silent_blocks(silences: Sound, rate: int) -> Iterator[Floats]:
    samples = round(rate * sum(each.seconds for each in silences if isinstance(each, Silence)))
    for start in range(0, samples, BLOCK_SECONDS * rate):
        yield np.zeros(min(samples - start, BLOCK_SECONDS * rate), np.float32)


def _resampled(frames: Sound, rate: int, layout: str | None = None) -> Iterator[Floats]:
    """Blocks of shape (samples, channels). Resampling frame by frame is several times slower."""
    queue, resampler = av.AudioFifo(), av.AudioResampler("flt", layout, rate)

    def convert(frame: av.AudioFrame | None) -> Iterator[Floats]:
        if frame and frame.layout.nb_channels > MAX_RESAMPLED_CHANNELS:
            frame = _as_mono(frame)
        with as_unreadable():
            converted = resampler.resample(frame)
        for out in converted:
            samples = np.array(out.to_ndarray(), np.float32)
            samples[~np.isfinite(samples)] = 0
            yield samples.reshape(-1, out.layout.nb_channels)

    for frame in frames:
        assert isinstance(frame, av.AudioFrame)
        frame.pts = None
        queue.write(frame)
        if queue.samples >= BLOCK_SECONDS * frame.sample_rate:
            yield from convert(queue.read())
    if queue.samples:
        yield from convert(queue.read())
    yield from convert(None)


def _as_mono(frame: av.AudioFrame) -> av.AudioFrame:
    samples = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = samples.reshape(-1, frame.layout.nb_channels).T
    mean = samples.mean(axis=0, keepdims=True).astype(samples.dtype)
    mono = av.AudioFrame.from_ndarray(mean, frame.format.name, "mono")
    mono.sample_rate = frame.sample_rate
    return mono


def _mixed_down(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Average the channels, turning over any that would cancel the loudest."""
    products = np.zeros(())
    for block in blocks:
        if block.shape[1] == 1:
            yield block[:, 0]
            continue
        products = products + block.T @ block
        power = np.diag(products)
        loudest = np.argmax(power)
        opposed = products[loudest] < OUT_OF_PHASE_CORRELATION * np.sqrt(power * power[loudest])
        yield block @ (np.where(opposed, -1, 1) / len(power)).astype(np.float32)


def _joined(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Join the short blocks around gaps and changes of format. Only the last two stay short."""
    waiting: list[Floats] = []
    samples = 0
    for block in blocks:
        waiting.append(block)
        samples += len(block)
        if samples >= MIN_BLOCK_SECONDS * SAMPLE_RATE:
            yield np.concatenate(waiting) if len(waiting) > 1 else block
            waiting, samples = [], 0
    if len(waiting) > 1:
        yield np.concatenate(waiting[:-1])
    yield from waiting[-1:]
