"""The parts that an audio file marks within itself: chapters, and embedded cue sheets."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

from av.container import InputContainer

from songsearch._transcribe.core.chapters import Chapter, Outline
from songsearch._transcribe.io.containers import open_container, sound_track
from songsearch._transcribe.io.timeline import MAX_DRIFT_SECONDS, origin_seconds

# RFC 9639, section 8.7
FLAC_CUE_SHEET = 5  # a block's type
FLAC_LAST_BLOCK = 0x80
CUE_SHEET_HEAD = struct.Struct(">395xB")  # the number of tracks
CUE_TRACK = struct.Struct(">QB26xB")  # offset in samples, number, how many index points
CUE_INDEX = struct.Struct(">QB3x")  # offset from the track's, number


def read_outline(path: Path) -> Outline:
    """Reads only the file's headers. Raises UnreadableError or OSError."""
    with open_container(path) as container:
        stream = sound_track(container)
        tags = _readable(stream.metadata | container.metadata)
        chapters = _chapters(container, origin_seconds(stream) or 0.0)
        if chapters and container.format.name == "flac":
            # FFmpeg starts these at the pause before each track, and titles them with the ISRC.
            chapters = _flac_tracks(path, stream.codec_context.sample_rate, tags) or chapters
        return Outline(chapters, tags.get("cuesheet"), len(container.streams.audio))


def _readable(tags: dict[str, str]) -> dict[str, str]:
    return {
        name.lower(): value.encode(errors="surrogateescape").decode(errors="replace")
        for name, value in tags.items()
    }


def _chapters(container: InputContainer, origin: float) -> list[Chapter]:
    if origin <= MAX_DRIFT_SECONDS:  # a coder's delay, which chapters do not count
        origin = 0.0
    marked = container.chapters()
    chapters = []
    for number, chapter in enumerate(marked, 1):
        tags = _readable(chapter.get("metadata", {}))
        if len(marked) == 1 and not tags.get("title"):
            break  # such as a sampler's loop point
        tick_seconds = float(chapter["time_base"])
        start = max(chapter["start"] * tick_seconds - origin, 0.0)
        end = chapter["end"] * tick_seconds - origin
        title = tags.get("title") or f"Chapter {number}"
        chapters.append(Chapter(start, end if end > start else None, title, tags.get("artist")))
    return chapters


def _flac_tracks(path: Path, sample_rate: int, tags: dict[str, str]) -> list[Chapter]:
    """From a CUESHEET block, which has no titles. Some rippers put those in tags."""
    with path.open("rb") as file:
        block = _flac_block(file, FLAC_CUE_SHEET)
    tracks = []
    try:
        (count,), at = CUE_SHEET_HEAD.unpack_from(block), CUE_SHEET_HEAD.size
        for _ in range(count):
            offset, number, indices = CUE_TRACK.unpack_from(block, at)
            at += CUE_TRACK.size
            points = list(CUE_INDEX.iter_unpack(block[at : at + indices * CUE_INDEX.size]))
            at += indices * CUE_INDEX.size
            for start in [offset + samples for samples, index in points if index == 1][:1]:
                title = tags.get(f"cue_track{number:02}_title", f"Track {number:02}")
                artist = tags.get(f"cue_track{number:02}_performer")
                tracks.append(Chapter(start / sample_rate, None, title, artist))
    except struct.error:  # there is no such block, or it is cut short
        return []
    return tracks


def _flac_block(file: BinaryIO, kind: int) -> bytes:
    """The first metadata block of a kind, or nothing."""
    if file.read(4) != b"fLaC":
        return b""
    while header := file.read(4):
        size = int.from_bytes(header[1:])
        if header[0] & ~FLAC_LAST_BLOCK == kind:
            return file.read(size)
        if header[0] & FLAC_LAST_BLOCK:
            break
        file.seek(size, os.SEEK_CUR)
    return b""
