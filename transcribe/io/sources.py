"""Tell audio from scores by content, and list the pieces that a file holds."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.errors import TooLongError, UnreadableError
from songsearch._transcribe.core.limits import MAX_HOURS, MAX_SCORE_BYTES, MAX_SCORE_NOTES
from songsearch._transcribe.io.midi import read_midi

HEAD_BYTES = 1 << 16
TEXT_PROBE_BYTES = 4096
MAX_CONTROL_BYTES = 40  # among those, in a text file
MAX_NOTE_SECONDS = 60
TUNE_HASH_DIGITS = 16
SIGNATURES = {
    "midi": re.compile(rb"\A.{0,512}MThd\0\0\0", re.DOTALL),
    "mxl": re.compile(rb"\APK\x03\x04(?!.*epub).*(META-INF/container|musicxml)", re.DOTALL),
}
TEXT_SIGNATURES = {
    "musicxml": re.compile(rb"<score-(part|time)wise"),
    "kern": re.compile(rb"(^|[\r\t\xbf\xfe])\*\*kern\b", re.MULTILINE),
    "abc": re.compile(rb"(^|[\r\xbf\xfe])[ \t]*[XTML]:.*[\r\n][ \t]*K:", re.MULTILINE | re.DOTALL),
}
NOT_IN_TEXT = re.compile(rb"[\x01-\x08\x0e-\x12]")


@dataclass(frozen=True)
class Piece:
    """Something that becomes one track. Listing pieces is cheap; reading them is not."""

    content_hash: str
    tags: dict[str, str] = field(default_factory=dict)
    read_score: Callable[[], Music] | None = None  # None for audio
    place: int | None = None  # from 1, in a file that holds several
    tune_hash: str | None = None  # of an ABC tune without the defaults from its file's header
    truncated: bool = False  # audio that ends before its format says that it should


def score_format(path: Path) -> str | None:
    """One of "midi", "mxl", "musicxml", "kern" and "abc", by content; None for anything else."""
    if not path.is_file():
        path.stat()
        raise UnreadableError("is a folder" if path.is_dir() else "is not a regular file")
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise UnreadableError("is empty")
    signatures = dict(SIGNATURES)
    if (
        not head.startswith(b"ID3")
        and len(NOT_IN_TEXT.findall(head[:TEXT_PROBE_BYTES])) < MAX_CONTROL_BYTES
    ):
        signatures |= TEXT_SIGNATURES
    narrow = head.replace(b"\0", b"")  # UTF-16 pads every ASCII letter
    for name, signature in signatures.items():
        if signature.search(narrow if name in TEXT_SIGNATURES else head):
            return name
    return None


def list_pieces(path: Path) -> list[Piece]:
    """One for each tune of an ABC file, or else one. Raises UnreadableError or OSError."""
    kind = score_format(path)
    if kind is None:
        from songsearch._transcribe.io.audio import identify_audio

        audio = identify_audio(path)
        return [Piece(audio.content_hash, audio.tags, truncated=audio.truncated)]
    if path.stat().st_size > MAX_SCORE_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_SCORE_BYTES >> 20} MB for a score")
    data = path.read_bytes()
    if kind == "midi":
        return [_score_piece(data, partial(read_midi, data))]

    from songsearch._transcribe.io import abc_book, abc_notation, notation

    if kind != "abc":
        return [_score_piece(data, partial(notation.read_notation, data, kind))]
    tunes = abc_book.split_book(data)
    pieces = []
    for place, tune in enumerate(tunes, 1):
        # A tune is the same tune when it is renumbered or others are put before it.
        piece = _score_piece(tune.text.encode(), partial(abc_notation.read_abc, tune.text))
        tune_hash = hashlib.sha256(tune.own.encode()).hexdigest()[:TUNE_HASH_DIGITS]
        pieces.append(replace(piece, place=place if len(tunes) > 1 else None, tune_hash=tune_hash))
    return pieces


def only_piece(path: Path) -> Piece:
    """Like `list_pieces`, for a file that must hold one."""
    first, *others = list_pieces(path)
    if others:
        raise UnreadableError(f"holds {1 + len(others)} tunes, and one is needed")
    return first


def _score_piece(content: bytes, read: Callable[[], Music]) -> Piece:
    def checked() -> Music:
        music = read()
        notes = music.notes
        if not len(notes):
            raise UnreadableError("has no pitched notes in it")
        if len(notes) > MAX_SCORE_NOTES:
            raise UnreadableError(f"has more than the limit of {MAX_SCORE_NOTES:,} notes")
        # Damage puts stray events days after the end of a song that plays well.
        notes = notes[notes["onset"] <= MAX_HOURS * 3600]
        if not len(notes):
            raise TooLongError(MAX_HOURS * 3600)
        notes["offset"] = notes["offset"].clip(max=notes["onset"] + MAX_NOTE_SECONDS)
        return replace(music, notes=notes)

    return Piece(hashlib.sha256(content).hexdigest(), read_score=checked)
