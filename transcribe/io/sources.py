"""List the pieces that a file holds, be it audio or a score."""

import gc
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.errors import (
    NeedsExportError,
    TooLongError,
    TooManyError,
    UnreadableError,
)
from songsearch._transcribe.core.limits import MAX_HOURS, MAX_SCORE_BYTES, MAX_SCORE_NOTES
from songsearch._transcribe.core.written import written_tags
from songsearch._transcribe.io.formats import EXPORT_STEPS, score_format
from songsearch._transcribe.io.midi import read_midi

__all__ = ["Piece", "list_pieces", "only_piece", "score_format"]

MAX_NOTE_SECONDS = 60
TUNE_HASH_DIGITS = 16


@dataclass(frozen=True)
class Piece:
    """Something that becomes one track. Listing pieces is cheap; reading them is not."""

    content_hash: str
    tags: dict[str, str] = field(default_factory=dict)
    read_score: Callable[[], Music] | None = None  # None for audio
    place: int | None = None  # from 1, in a file that holds several
    tune_hash: str | None = None  # of an ABC tune without the defaults from its file's header
    former_hash: str | None = None  # an ABC tune's `content_hash` in release 0.1, if it was another
    truncated: bool = False  # audio that ends before its format says that it should
    number: int | None = None  # an ABC tune's `X:` field, in a file that holds several


def list_pieces(path: Path) -> list[Piece]:
    """One for each tune of an ABC file, or else one. Raises UnreadableError or OSError."""
    kind = score_format(path)
    if kind is None:
        from songsearch._transcribe.io.audio import identify_audio

        audio = identify_audio(path)
        return [Piece(audio.content_hash, audio.tags, truncated=audio.truncated)]
    if kind in EXPORT_STEPS:
        raise NeedsExportError(f"is a {kind} file, which is not read: {EXPORT_STEPS[kind]}")
    if path.stat().st_size > MAX_SCORE_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_SCORE_BYTES >> 20} MB for a score")
    data = path.read_bytes()
    if kind == "midi":
        return [_score_piece(data, partial(read_midi, data))]
    if kind == "guitar_pro":
        from songsearch._transcribe.io.guitar_pro import read_guitar_pro

        return [_score_piece(data, partial(read_guitar_pro, data))]

    from songsearch._transcribe.io import abc_book, abc_notation, notation

    if kind != "abc":
        return [_score_piece(data, partial(notation.read_notation, data, kind))]
    tunes = abc_book.split_book(data)
    pieces = []
    for place, tune in enumerate(tunes, 1):
        # A tune is the same tune when it is renumbered or others are put before it.
        piece = _score_piece(tune.text.encode(), partial(abc_notation.read_abc, tune.text))
        tune_hash = hashlib.sha256(tune.own.encode()).hexdigest()[:TUNE_HASH_DIGITS]
        if tune.former_text != tune.text:
            piece = replace(
                piece, former_hash=hashlib.sha256(tune.former_text.encode()).hexdigest()
            )
        if len(tunes) > 1:
            piece = replace(piece, place=place, number=tune.number)
        pieces.append(replace(piece, tune_hash=tune_hash))
    return pieces


def only_piece(path: Path) -> Piece:
    """Like `list_pieces`, for a file that must hold one."""
    first, *others = list_pieces(path)
    if others:
        raise UnreadableError(f"holds {1 + len(others)} tunes, and one is needed")
    return first


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """A score is parsed into many small objects, which reference counting frees soon after.

    Their number alone would make Python search all the process's objects, every few scores.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _score_piece(content: bytes, read: Callable[[], Music]) -> Piece:
    def checked() -> Music:
        with _without_cycle_collection():
            music = read()
        notes = music.notes
        if not len(notes):
            raise UnreadableError("has no pitched notes in it")
        if len(notes) > MAX_SCORE_NOTES:
            raise TooManyError(MAX_SCORE_NOTES, "notes")
        # Damage puts stray events days after the end of a song that plays well.
        notes = notes[notes["onset"] <= MAX_HOURS * 3600]
        if not len(notes):
            raise TooLongError(MAX_HOURS * 3600)
        notes["offset"] = notes["offset"].clip(max=notes["onset"] + MAX_NOTE_SECONDS)
        tags = written_tags(music.written, notes) | music.tags
        return replace(music, notes=notes, tags=tags)

    return Piece(hashlib.sha256(content).hexdigest(), read_score=checked)
