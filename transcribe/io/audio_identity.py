"""What can be known of an audio file without decoding it."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import av

from songsearch._transcribe.core.errors import TooLongError
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch._transcribe.io.audio_tags import read_tags
from songsearch._transcribe.io.containers import (
    UNSUPPORTED,
    open_container,
    read_packets,
    sound_track,
)
from songsearch._transcribe.io.timeline import TimedPacket, Timeline, all_packets, origin_seconds
from songsearch._transcribe.io.truncation import is_truncated


class AudioIdentity(NamedTuple):
    content_hash: str  # of the coded sound alone, which retagging leaves as it was
    tags: dict[str, str]
    truncated: bool  # it ends before its format says that it should
    seconds: float  # by its timestamps
    has_jumps: bool  # its timestamps leave a gap, or start again


class _Hashed(NamedTuple):
    content_hash: str
    ticks: int  # the sum of the packets' durations
    last: TimedPacket | None


def identify_audio(path: Path, most_seconds: float = MAX_HOURS * 3600) -> AudioIdentity:
    """Read a file without decoding it. Raises UnreadableError, or TooLongError."""
    with open_container(path) as container:
        stream, timeline = sound_track(container), Timeline()
        settings = _settings(stream)
        try:
            packets = timeline.place(stream, read_packets(stream), origin_seconds(stream))
            hashed = _hash(settings, packets, most_seconds)
        except UNSUPPORTED:
            # A chain whose links differ. Stored hashes of other chains are of FFmpeg's own reading.
            timeline.has_jumped = True
            hashed = _hash(settings, all_packets(path), most_seconds)
        last = hashed.last
        truncated = last is not None and is_truncated(path, stream, hashed.ticks, last.packet)
        seconds = last.end if last else 0.0
        tags = read_tags(path, stream)
    return AudioIdentity(hashed.content_hash, tags, truncated, seconds, timeline.has_jumped)


def first_track_hash(path: Path) -> str | None:
    """The hash that release 0.1 stored, which always read a file's first sound track.

    None if that is the one that is read now.
    """
    with open_container(path) as container:
        first = container.streams.audio[0]
        if first.index == sound_track(container).index or not first.codec_context:
            return None
        packets = Timeline().place(first, read_packets(first), None)
        return _hash(_settings(first), packets, MAX_HOURS * 3600).content_hash


def _settings(stream: av.AudioStream) -> bytes:
    return f"{stream.codec_context.sample_rate} {stream.codec_context.channels}".encode()


def _hash(settings: bytes, packets: Iterable[TimedPacket], most_seconds: float) -> _Hashed:
    digest = hashlib.sha256(settings)
    ticks, last = 0, None
    for timed in packets:
        if timed.packet.size:
            digest.update(timed.packet)
            last = timed
        ticks += timed.packet.duration or 0
        if timed.end > most_seconds:
            raise TooLongError(most_seconds)
    return _Hashed(digest.hexdigest(), ticks, last)
