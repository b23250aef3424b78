"""Decode whatever FFmpeg reads into a stream of mono samples."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.errors import TooLongError, UnreadableError
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.truncation import is_truncated

BLOCK_SECONDS = 5
LISTENING_RATE = 44_100  # Hz
RUN_UP_SECONDS = 1.0  # a decoder needs this before it sounds right
OUT_OF_PHASE_CORRELATION = -0.5  # below which a channel is turned over before mixing
TECHNICAL_TAGS = {
    "encoder", "major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id",
    "duration", "itunsmpb", "itunnorm", "metadata_block_picture",
}  # fmt: skip


@contextmanager
def _opened(source: Path | BinaryIO) -> Iterator[InputContainer]:
    # With no protocol allowed, a playlist cannot make FFmpeg open another file or a URL.
    options = {"protocol_whitelist": "none"}
    try:
        with (
            source.open("rb") if isinstance(source, Path) else nullcontext(source) as file,
            av.open(file, "r", options=options) as container,
        ):
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise UnreadableError("has no sound in it")
            yield container
    except av.FFmpegError as error:
        raise UnreadableError("not audio or a score, or damaged") from error


def _packets(container: InputContainer) -> Iterator[av.Packet]:
    with suppress(av.InvalidDataError, av.EOFError):  # cut short: keep what came before
        yield from container.demux(container.streams.audio[0])


class AudioIdentity(NamedTuple):
    content_hash: str  # of the coded sound alone, which retagging leaves as it was
    tags: dict[str, str]
    truncated: bool  # it ends before its format says that it should


def identify_audio(path: Path, most_seconds: float = MAX_HOURS * 3600) -> AudioIdentity:
    """Read a file without decoding it. Raises UnreadableError, or TooLongError."""
    with _opened(path) as container:
        stream = container.streams.audio[0]
        codec = stream.codec_context
        digest = hashlib.sha256(f"{codec.sample_rate} {codec.channels}".encode())
        tick_seconds = float(stream.time_base or 1)
        ticks, last = 0, None
        for packet in _packets(container):
            if packet.size:
                digest.update(packet)
                last = packet
            ticks += packet.duration or 0
            if ticks * tick_seconds > most_seconds:
                raise TooLongError(most_seconds)
        truncated = last is not None and is_truncated(path, container, ticks, last)
        tags = {
            name: value.encode(errors="surrogateescape").decode(errors="replace")
            for name, value in {**stream.metadata, **container.metadata}.items()
            if name.lower() not in TECHNICAL_TAGS and not name.startswith("id3v2_priv")
        }
    return AudioIdentity(digest.hexdigest(), tags, truncated)


def read_audio(source: Path | BinaryIO, most_seconds: float = MAX_HOURS * 3600) -> Iterator[Floats]:
    """Blocks of about BLOCK_SECONDS: mono float32 of shape (samples,), at SAMPLE_RATE."""
    total = 0
    with _opened(source) as container:
        # Files joined end to end may change rate or channels midway.
        for _, frames in groupby(_frames(container), _shape):
            for block in _mixed_down(_resampled(frames)):
                total += len(block)
                if total > most_seconds * SAMPLE_RATE:
                    raise TooLongError(most_seconds)
                yield block
    if not total:
        raise UnreadableError("has no sound in it")


def read_excerpt(path: Path, start: float, seconds: float) -> tuple[Floats, int]:
    """For listening: shape (samples, 2), and the rate."""
    parts, wanted = [np.zeros((0, 2), np.float32)], round(seconds * LISTENING_RATE)
    with _opened(path) as container:
        stream = container.streams.audio[0]
        origin, at = float((stream.start_time or 0) * (stream.time_base or 0)), None
        if start > RUN_UP_SECONDS:
            container.seek(int((origin + start - RUN_UP_SECONDS) * av.time_base))
        for _, frames in groupby(_frames(container), _shape):
            resampler = av.AudioResampler("flt", "stereo", LISTENING_RATE)
            for frame in frames:
                if at is None:
                    at = round(((frame.time or origin) - origin - start) * LISTENING_RATE)
                frame.pts = None
                for out in resampler.resample(frame):
                    samples = np.asarray(out.to_ndarray(), np.float32).reshape(-1, 2)
                    parts.append(samples[max(-at, 0) : max(wanted - at, 0)])
                    at += len(samples)
                if at >= wanted:
                    return np.nan_to_num(np.concatenate(parts)), LISTENING_RATE
    return np.nan_to_num(np.concatenate(parts)), LISTENING_RATE


def _shape(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    for packet in _packets(container):
        with suppress(av.InvalidDataError):  # players skip a damaged packet too
            yield from (frame for frame in packet.decode() if isinstance(frame, av.AudioFrame))


def _resampled(frames: Iterable[av.AudioFrame]) -> Iterator[Floats]:
    """Blocks of shape (samples, channels). Resampling frame by frame is several times slower."""
    queue, resampler = av.AudioFifo(), av.AudioResampler("flt", rate=SAMPLE_RATE)

    def convert(frame: av.AudioFrame | None) -> Iterator[Floats]:
        for out in resampler.resample(frame):
            samples = np.nan_to_num(np.asarray(out.to_ndarray(), np.float32), posinf=0, neginf=0)
            yield samples.reshape(-1, out.layout.nb_channels)

    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= BLOCK_SECONDS * frame.sample_rate:
            yield from convert(queue.read())
    if queue.samples:
        yield from convert(queue.read())
    yield from convert(None)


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
