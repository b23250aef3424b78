"""Audio and video files with gaps, several sound tracks, chapters or handmade tags."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
from av.stream import Disposition

from songsearch._transcribe.core.axes import SAMPLE_RATE

RATE = 48_000  # Hz


def noise(seed, seconds):
    """Low enough in pitch to survive any coder."""
    white = np.random.default_rng(seed).normal(0, 0.3, round(seconds * SAMPLE_RATE))
    return np.convolve(white, np.hanning(12) / 6, "same").astype(np.float32)


def media_file(
    path, *tracks, codec="libopus", retime=None, video=False, default=0, chapters=(), **tags
):
    """`retime` maps a packet's second to its timestamp. Chapters are (start, end, title)."""
    with av.open(str(path), "w") as file:
        file.metadata.update(tags)
        file.set_chapters([_chapter(number, *each) for number, each in enumerate(chapters, 1)])
        streams = [file.add_stream(codec, RATE, layout="mono") for _ in tracks]
        streams[default].disposition = Disposition.default
        if video:
            picture = file.add_stream("mpeg4", 1, width=16, height=16)
            black = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
            file.mux(picture.encode(black) + picture.encode(None))
        for stream, samples in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.float32(samples)[None], "fltp", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            for packet in stream.encode(frame) + stream.encode(None):
                if retime and packet.pts is not None:
                    tick = float(packet.time_base)
                    packet.pts = packet.dts = round(retime(packet.pts * tick) / tick)
                file.mux(packet)
    return path


def _chapter(number, start, end, title):
    times = {"start": round(1000 * start), "end": round(1000 * end), "time_base": Fraction(1, 1000)}
    return {"id": number, **times, "metadata": {"title": title} if title else {}}


def gap(at, seconds):
    return lambda second: second + seconds if second >= at else second


def id3v2(**frames):
    """Version 2.4, with each frame's values in UTF-8."""

    def size(data):
        return bytes(len(data) >> shift & 0x7F for shift in (21, 14, 7, 0))

    texts = {name: b"\3" + "\0".join(values).encode() for name, values in frames.items()}
    body = b"".join(name.encode() + size(text) + b"\0\0" + text for name, text in texts.items())
    return b"ID3\4\0\0" + size(body) + body


def untagged(mp3):
    """An MP3 file's bytes after its ID3v2 tag."""
    data = mp3.read_bytes()
    return data[10 + (data[8] << 7 | data[9]) :]


def add_flac_block(path, kind, body):
    data, after_stream_info = path.read_bytes(), 42
    block = bytes([kind]) + len(body).to_bytes(3) + body
    path.write_bytes(data[:after_stream_info] + block + data[after_stream_info:])


def flac_cue_sheet(tracks, end):
    """Each track is the seconds of its index 0 and of its index 1."""
    body = struct.pack(">395xB", len(tracks) + 1)
    for number, (pause, start) in enumerate(tracks, 1):
        body += struct.pack(">QB26xB", round(pause * RATE), number, 2)
        body += struct.pack(">QB3xQB3x", 0, 0, round((start - pause) * RATE), 1)
    return body + struct.pack(">QB26xB", round(end * RATE), 255, 0)


class Pipe:
    """Cannot seek, and gives few bytes at a time."""

    def __init__(self, data, most_bytes=1001):
        self._file, self._most_bytes = io.BytesIO(data), most_bytes

    def read(self, size):
        return self._file.read(min(size, self._most_bytes))
