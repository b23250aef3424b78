"""Place coded packets and decoded frames in time, as a player does.

Seconds count from the start of the file, which may be before its sound starts. A gap in the
timestamps is silence. Where they start again or jump wildly, the sound just goes on.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av

from songsearch._transcribe.io.containers import (
    UNSUPPORTED,
    as_unreadable,
    container_of,
    read_packets,
    sound_tracks,
)

MAX_DRIFT_SECONDS = 0.2  # between timestamps and counted samples; some formats are this rough
MIN_JUMP_SECONDS = 1.0  # a smaller step in the timestamps is never doubted
MAX_GAP_SECONDS = 1800  # also of all the gaps together, beyond the length of the sound
MAX_PACKET_SECONDS = 60  # MP4 writes a gap as the duration of the packet before it
LOOKAHEAD_PACKETS = 500  # about ten seconds, within which stray timestamps come back
SECONDS_BETWEEN_DROPS = 1.0  # of frames, where the sound runs ahead of its timestamps

ADTS_RATES = (
    96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8_000,
)  # fmt: skip
ADTS_HEADER_BYTES = 7
AAC_FRAME_SAMPLES = 1024


class TimedPacket(NamedTuple):
    packet: av.Packet
    start: float  # seconds
    end: float


class DecodedPacket(NamedTuple):
    packet: av.Packet
    frames: list[av.AudioFrame]  # at least one
    start: float  # seconds


@dataclass(frozen=True)
class Silence:
    seconds: float


class Timeline:
    """Gives each packet its time, without decoding it. Streams follow one another."""

    def __init__(self, start: float = 0.0) -> None:
        self.end = start  # seconds, of the last packet so far
        self.has_jumped = False
        self._silent_seconds = 0.0

    def place(
        self, stream: av.AudioStream, packets: Iterator[av.Packet], origin: float | None
    ) -> Iterator[TimedPacket]:
        """`origin` is the timestamp, in seconds, that falls at `end`; None for the first one."""
        if stream.container.format.name == "aac":
            return self._place_adts(packets)
        return self._place_by_timestamps(float(stream.time_base or 0), packets, origin)

    def _place_adts(self, packets: Iterator[av.Packet]) -> Iterator[TimedPacket]:
        """ADTS has no timestamps, and those that FFmpeg makes up miss a change of rate."""
        for packet in packets:
            start = self.end
            self.end += _adts_seconds(packet)
            yield TimedPacket(packet, start, self.end)

    def _place_by_timestamps(
        self, tick_seconds: float, packets: Iterator[av.Packet], origin: float | None
    ) -> Iterator[TimedPacket]:
        shift = None if origin is None else self.end - origin  # from timestamps to our seconds
        former_shift = last_pts = None
        ahead: deque[av.Packet] = deque()
        while (packet := ahead.popleft() if ahead else next(packets, None)) is not None:
            start, pts = self.end, packet.pts
            if pts is not None and pts != last_pts:
                stamp, last_pts = pts * tick_seconds, pts
                if shift is None:
                    shift = start - stamp
                jump = stamp + shift - start
                if abs(jump) < MIN_JUMP_SECONDS or (jump < 0 and start <= 0):  # or a pre-roll
                    start += jump
                elif (
                    former_shift is not None
                    and abs(stamp + former_shift - start) < MIN_JUMP_SECONDS
                ):
                    shift, former_shift = former_shift, None  # stray timestamps are over
                elif self._is_gap(jump, pts - jump / tick_seconds / 2, ahead, packets):
                    self._silent_seconds += jump
                    self.has_jumped = True
                    start += jump
                else:
                    former_shift, shift = shift, start - stamp
                    self.has_jumped = True
            seconds = (packet.duration or 0) * tick_seconds
            self.end = start + seconds if seconds < MAX_PACKET_SECONDS else start
            yield TimedPacket(packet, start, self.end)

    def _is_gap(
        self, jump: float, midway_pts: float, ahead: deque[av.Packet], packets: Iterator[av.Packet]
    ) -> bool:
        """Whether the packets that follow bear a jump out. It reads them into `ahead`."""
        if not _may_be_silent(jump, self._silent_seconds, self.end):
            return False
        ahead.extend(islice(packets, LOOKAHEAD_PACKETS - len(ahead)))
        later = [packet.pts for packet in ahead if packet.pts is not None]
        return bool(later) and min(later) > midway_pts


def all_packets(source: Path | BinaryIO) -> Iterator[TimedPacket]:
    """Each must be decoded before the next is asked for."""
    timeline = Timeline()
    for stream in sound_tracks(source):
        with as_unreadable(), suppress(*UNSUPPORTED):  # `ffmpeg` too keeps what came before
            yield from timeline.place(stream, read_packets(stream), origin_seconds(stream))


def packets_from(stream: av.AudioStream, second: float) -> Iterator[TimedPacket]:
    """Seek to a second or before it, in a file whose timestamps have no jumps before there."""
    origin = origin_seconds(stream) or 0.0
    container_of(stream).seek(int((origin + second) * av.time_base))
    packets = read_packets(stream)
    for first in packets:
        if first.pts is not None:
            landed = float(first.pts * (stream.time_base or 0)) - origin
            return Timeline(landed).place(stream, chain([first], packets), origin + landed)
    return iter(())


def origin_seconds(stream: av.AudioStream) -> float | None:
    """The timestamp that a player shows as 0:00, if the file has one."""
    start = container_of(stream).start_time
    return None if start is None else float(start / av.time_base)


def decode(packets: Iterable[TimedPacket]) -> Iterator[DecodedPacket]:
    """A damaged packet is skipped, as by players."""
    for packet, start, _ in packets:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            continue
        if frames:
            yield DecodedPacket(packet, frames, start)  # type: ignore[arg-type]


def keep_time(decoded: Iterable[DecodedPacket]) -> Iterator[av.AudioFrame | Silence]:
    """From the first frame on, add silence or drop frames so that each plays at its time."""
    position = None
    silent_seconds = last_drop = 0.0
    for packet, frames, start in decoded:
        if position is None:
            position = max(start, 0.0)
        drift = start - position
        if abs(drift) > MAX_DRIFT_SECONDS and not _is_miscounted(packet, frames[0]):
            if drift > 0:
                if _may_be_silent(drift, silent_seconds, position):
                    silent_seconds += drift
                    yield Silence(drift)
                position = start
            elif -drift < MIN_JUMP_SECONDS and position - last_drop > SECONDS_BETWEEN_DROPS:
                frames, last_drop = frames[1:], position
        for frame in frames:
            position += frame.samples / frame.sample_rate
            yield frame


def _may_be_silent(gap: float, silent_seconds: float, position: float) -> bool:
    sounding_seconds = position - silent_seconds
    return 0 < gap <= MAX_GAP_SECONDS and silent_seconds + gap <= MAX_GAP_SECONDS + sounding_seconds


def _is_miscounted(packet: av.Packet, frame: av.AudioFrame) -> bool:
    """FLAC's timestamps count samples at its header's rate, which a joined stream may not have."""
    is_flac = packet.stream is not None and packet.stream.container.format.name == "flac"
    return is_flac and frame.sample_rate * (packet.time_base or 0) != 1


def _adts_seconds(packet: av.Packet) -> float:
    """From the frame's header; 0 if it has none."""
    if packet.size < ADTS_HEADER_BYTES:
        return 0.0
    header = memoryview(packet)
    rate_index = header[2] >> 2 & 0x0F
    if header[0] != 0xFF or header[1] & 0xF6 != 0xF0 or rate_index >= len(ADTS_RATES):
        return 0.0
    return AAC_FRAME_SAMPLES / ADTS_RATES[rate_index]
