"""Tell whether an audio file ends before its own format says that it should.

FFmpeg plays such a file as far as it goes, and for several formats reports the shortened length
as if it were the stated one.
"""

import os
from pathlib import Path

from av import AudioStream, Packet, time_base

from songsearch._transcribe.io.containers import container_of

# FFmpeg takes the length of these from the header. For the others it may be a guess.
STATED_LENGTH_FORMATS = {"aiff", "au", "caf", "flac", "mov", "wv", "ape", "tta"}
MISSING_SECONDS = 0.25  # more than a coder's delay and padding

# A download may be given its whole size at first, as zeros.
UNWRITTEN_BYTES = 1024

UNKNOWN_WAV_BYTES = 0x7FFF0000  # a writer that cannot seek states at least this size
MAX_WAV_CHUNKS = 100

OGG_HEADER_BYTES = 27
MAX_OGG_PAGE_BYTES = 65_307
OGG_END_OF_STREAM = 4

MP3_KBPS = {
    "MPEG-1": (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    "MPEG-2": (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
MP3_RATES = (44_100, 48_000, 32_000, 0)  # Hz
MP3_RATE_DIVISORS = (4, 4, 2, 1)  # by version: 2.5, reserved, 2 and 1
MP3_FRAME_SAMPLES = {"MPEG-1": 1152, "MPEG-2": 576}
FRAME_HEADER_BYTES = 6


def is_truncated(path: Path, stream: AudioStream, ticks: int, packet: Packet) -> bool:
    """`ticks` is the sum of the packets' durations, and `packet` is the last of them."""
    container = container_of(stream)
    kind = container.format.name.split(",")[0]
    tick_seconds = float(stream.time_base or 0)
    stated = (stream.duration or 0) * tick_seconds
    # Timestamps may leave gaps, and durations may be rounded down.
    seconds = max(ticks, (packet.pts or 0) + (packet.duration or 0)) * tick_seconds
    last = bytes(packet)
    if kind == "matroska" and len(container.streams) == 1:
        return (container.duration or 0) / time_base > seconds + MISSING_SECONDS
    if kind == "wav":
        return _wav_lacks_data(path)
    if kind == "ogg":
        return _ogg_lacks_last_page(path)
    if kind == "aac":
        return len(last) < _adts_frame_bytes(last)
    if kind == "mp3":
        # FFmpeg skips a coder's delay only where a Xing header gave it, with the length.
        # But for files that were joined it guesses the length, from the size and the bit rate.
        stated_bytes = stated * (stream.codec_context.bit_rate or 0) / 8
        is_guess = 0 < stated_bytes <= path.stat().st_size and not _ends_unwritten(path)
        if stream.start_time and not is_guess and stated > seconds + MISSING_SECONDS:
            return True
        return len(last) < _mp3_frame_bytes(last)
    if kind == "mov" and stream.codec_context.name in ("aac", "alac") and not any(last):
        return True  # not even their silence is all zeros
    return kind in STATED_LENGTH_FORMATS and stated > seconds + MISSING_SECONDS


def _ends_unwritten(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - UNWRITTEN_BYTES, 0))
        return not any(file.read())


def _wav_lacks_data(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(12)[:4] != b"RIFF":
            return False
        for _ in range(MAX_WAV_CHUNKS):
            name, size = file.read(4), int.from_bytes(file.read(4), "little")
            if name == b"data":
                return path.stat().st_size - file.tell() < size < UNKNOWN_WAV_BYTES
            file.seek(size + size % 2, os.SEEK_CUR)
    return False


def _ogg_lacks_last_page(path: Path) -> bool:
    """A whole file ends with a whole page that is marked as the end of its stream."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2 * MAX_OGG_PAGE_BYTES, 0))
        tail = file.read()
    start = tail.rfind(b"OggS\0")
    if start < 0:
        return False
    header, body = tail[start : start + OGG_HEADER_BYTES], tail[start + OGG_HEADER_BYTES :]
    if len(header) < OGG_HEADER_BYTES:
        return True
    flags, segments = header[5], header[26]
    return not flags & OGG_END_OF_STREAM or len(body) < segments + sum(body[:segments])


def _adts_frame_bytes(frame: bytes) -> int:
    """The size that an AAC frame states, or 0."""
    if len(frame) < FRAME_HEADER_BYTES or frame[0] != 0xFF:
        return 0
    return int.from_bytes(frame[3:6]) >> 5 & 0x1FFF


def _mp3_frame_bytes(frame: bytes) -> int:
    """The size that a Layer III frame states, without its padding, or 0."""
    if len(frame) < FRAME_HEADER_BYTES or frame[0] != 0xFF or frame[1] & 0xE6 != 0xE2:
        return 0
    version = "MPEG-1" if frame[1] & 0x08 else "MPEG-2"
    bytes_per_second = MP3_KBPS[version][frame[2] >> 4] * 125
    # The frame's own rate, as files that were joined may differ.
    sample_rate = MP3_RATES[frame[2] >> 2 & 3] // MP3_RATE_DIVISORS[frame[1] >> 3 & 3]
    return MP3_FRAME_SAMPLES[version] * bytes_per_second // sample_rate if sample_rate else 0
