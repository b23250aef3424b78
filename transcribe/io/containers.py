"""Open a media file or a pipe with FFmpeg, and find its sound track."""

import io
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO

import av
import av.logging
from av.container import InputContainer
from av.stream import Disposition

from songsearch._transcribe.core.errors import UnreadableError

UNSUPPORTED = (av.error.PatchWelcomeError, av.error.ArgumentError)  # what a stream turns into
READ_BYTES = 1 << 15
OGG_PAGE = b"OggS\0"
OGG_FIRST_PAGE = OGG_PAGE + b"\2"  # of a logical stream
OGG_LATER_PAGE = re.compile(OGG_PAGE + b"[^\2]")


@contextmanager
def as_unreadable() -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        raise UnreadableError("not audio or a score, or damaged") from error


@contextmanager
def open_container(source: "Path | BinaryIO | _OggLinks | _Rewound") -> Iterator[InputContainer]:
    """FFmpeg's errors, also those in the body of the `with`, become UnreadableError."""
    # With no protocol allowed, a playlist cannot make FFmpeg open another file or a URL.
    options = {"protocol_whitelist": "none"}
    with (
        as_unreadable(),
        source.open("rb") if isinstance(source, Path) else nullcontext(source) as file,
        av.open(file, "r", options=options) as container,
    ):
        yield container


def sound_track(container: InputContainer) -> av.AudioStream:
    """The stream that a player plays: the default one, or else the first that can be decoded."""
    if not container.streams.audio:
        raise UnreadableError("has no sound in it")
    decodable = [stream for stream in container.streams.audio if stream.codec_context]
    if not decodable:
        raise UnreadableError(
            f"has sound in the codec {_codec_name(container)}, which FFmpeg cannot decode"
        )
    # A broadcast may announce a stream that it never sends.
    sent = [stream for stream in decodable if stream.codec_context.channels] or decodable
    return next((stream for stream in sent if stream.disposition & Disposition.default), sent[0])


def read_packets(stream: av.AudioStream) -> Iterator[av.Packet]:
    """Up to the end, or to where the file is cut short."""
    with suppress(av.InvalidDataError, av.EOFError):
        yield from container_of(stream).demux(stream)


def container_of(stream: av.AudioStream) -> InputContainer:
    assert isinstance(stream.container, InputContainer)
    return stream.container


def sound_tracks(source: Path | BinaryIO) -> Iterator[av.AudioStream]:
    """The sound track of a file or pipe; or that of each link of a chained Ogg stream, in turn.

    Each stays open until the next is asked for. FFmpeg alone refuses a link whose settings differ
    from the first's, or decodes it with the wrong ones.
    """
    opened: AbstractContextManager[BinaryIO]
    opened = source.open("rb") if isinstance(source, Path) else nullcontext(source)
    with opened as file:
        head = _read_fully(file, len(OGG_PAGE))
        if head == OGG_PAGE:
            yield from _ogg_sound_tracks(_OggLinks(head, file))
            return
        is_seekable = isinstance(file, io.IOBase) and file.seekable()
        if is_seekable:
            file.seek(-len(head), io.SEEK_CUR)
        with open_container(file if is_seekable else _Rewound(head, file)) as container:
            yield sound_track(container)


def _ogg_sound_tracks(links: "_OggLinks") -> Iterator[av.AudioStream]:
    """A link that cannot be read is passed over, unless none can."""
    first_error, is_any_read = None, False
    while links.next_link():
        try:
            with open_container(links) as container:
                yield sound_track(container)
                is_any_read = True
        except UnreadableError as error:
            first_error = first_error or error
    if first_error and not is_any_read:
        raise first_error


def _codec_name(container: InputContainer) -> str:
    """PyAV tells the tag of a codec that it lacks only in FFmpeg's log."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.INFO)
    try:
        described = container.dumps_format()
    finally:
        av.logging.set_level(level)
    found = re.search(r"Stream #.*: Audio: (\w+)(?:[^,\n]*\(([^(]+) / (0x\w+)\))?", described)
    if not found:
        return "of no name"
    name, tag, number = found.groups()
    if name != "none":
        return repr(name)
    if not tag:
        return "of no name"
    return repr(number if "[" in tag else tag)  # unprintable bytes are written like [0]


def _read_fully(file: BinaryIO, size: int) -> bytes:
    """A pipe may give less than is asked for."""
    data = b""
    while len(data) < size and (more := file.read(size - len(data))):
        data += more
    return data


class _Rewound:
    """A pipe with its first bytes put back."""

    def __init__(self, head: bytes, file: BinaryIO) -> None:
        self._head, self._file = head, file
        self.name = str(getattr(file, "name", ""))  # FFmpeg takes its suffix as a hint

    def read(self, size: int) -> bytes:
        data, self._head = self._head[:size], self._head[size:]
        return data or self._file.read(size)


class _OggLinks:
    """Reads as one link of a chained Ogg stream, and after `next_link` as the following one.

    A link opens with the first page of each of its logical streams (RFC 3533, section 4).
    """

    def __init__(self, head: bytes, file: BinaryIO) -> None:
        self._file = file
        self._buffer = head
        self._is_exhausted = False
        self._is_past_first_pages = False
        self._is_link_over = True

    def next_link(self) -> bool:
        """False if there is none."""
        while self.read(READ_BYTES):
            pass
        self._is_link_over = self._is_past_first_pages = False
        return bool(self._buffer)

    def read(self, size: int) -> bytes:
        if self._is_link_over:
            return b""
        held_back = len(OGG_FIRST_PAGE) - 1  # a page's mark may span two reads
        while len(self._buffer) <= held_back and not self._is_exhausted:
            more = self._file.read(READ_BYTES)
            self._is_exhausted = not more
            self._buffer += more
        size = min(size, len(self._buffer) - (0 if self._is_exhausted else held_back))
        end = self._link_end(self._buffer[: size + held_back])
        if end is not None:
            size, self._is_link_over = end, True
        data, self._buffer = self._buffer[:size], self._buffer[size:]
        return data

    def _link_end(self, data: bytes) -> int | None:
        start = 0
        if not self._is_past_first_pages:
            if not (page := OGG_LATER_PAGE.search(data)):
                return None
            start, self._is_past_first_pages = page.start(), True
        end = data.find(OGG_FIRST_PAGE, start)
        return end if end >= 0 else None
