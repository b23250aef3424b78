"""Decode whatever FFmpeg reads into a stream of mono samples."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer

from transcribe.errors import UnreadableError
from transcribe.limits import MAX_HOURS
from transcribe.notes import Floats
from transcribe.spectrum import SAMPLE_RATE

BLOCK_SECONDS = 5
OUT_OF_PHASE = -0.5  # correlation below which a channel is turned over before mixing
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


def identify_audio(path: Path) -> tuple[str, dict[str, str]]:
    """A hash of the coded sound alone, which retagging leaves as it was, and the tags."""
    with _opened(path) as container:
        stream = container.streams.audio[0]
        digest = hashlib.sha256(f"{stream.sample_rate} {stream.channels}".encode())
        ticks, most = 0, MAX_HOURS * 3600 / (stream.time_base or 1)
        for packet in _packets(container):
            if packet.size:
                digest.update(packet)
            if (ticks := ticks + (packet.duration or 0)) > most:  # known without decoding
                raise UnreadableError(_too_long(MAX_HOURS * 3600))
        tags = {**stream.metadata, **container.metadata}
    return digest.hexdigest(), {
        name: value.encode(errors="surrogateescape").decode(errors="replace")
        for name, value in tags.items()
        if name.lower() not in TECHNICAL_TAGS and not name.startswith("id3v2_priv")
    }


def _too_long(limit: float) -> str:
    size, unit = (limit / 3600, "hours") if limit > 3600 else (limit / 60, "minutes")
    return f"longer than the limit of {size:g} {unit}"


def read_audio(source: Path | BinaryIO, most_seconds: float = MAX_HOURS * 3600) -> Iterator[Floats]:
    """Blocks of mono samples at SAMPLE_RATE."""
    total = 0
    with _opened(source) as container:
        # Files joined end to end may change rate or channels midway.
        for _, frames in groupby(
            _frames(container), lambda f: (f.sample_rate, f.layout.nb_channels, f.format.name)
        ):
            for block in _mixed_down(_resampled(frames)):
                total += len(block)
                if total > most_seconds * SAMPLE_RATE:
                    raise UnreadableError(_too_long(most_seconds))
                yield block
    if not total:
        raise UnreadableError("has no sound in it")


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
        products = products + block.T @ block
        power = np.diag(products)
        loudest = np.argmax(power)
        opposed = products[loudest] < OUT_OF_PHASE * np.sqrt(power * power[loudest])
        yield block @ (np.where(opposed, -1, 1) / len(power)).astype(np.float32)
