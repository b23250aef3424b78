"""Transcribe a recording, with no database."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from songsearch.errors import SongsearchError, blaming

if TYPE_CHECKING:
    from transcribe.analysis import Transcription
    from transcribe.beats import Beats
    from transcribe.notes import Notes

MODELS = ("auto", "poly", "mono", "drums", "melody")
FORMATS = ("mid", "musicxml", "json", "csv", "png", "svg")
SUFFIX_SPELLINGS = {"midi": "mid", "xml": "musicxml"}


@dataclass(frozen=True)
class Transcribed:
    _heard: "Transcription"

    @property
    def model(self) -> str:
        return self._heard.model

    @property
    def notes(self) -> "Notes":
        return self._heard.music.notes

    @property
    def beats(self) -> "Beats":
        return self._heard.music.beats

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the format that the suffix names. The file appears whole or not at all."""
        from transcribe.export import WRITERS

        path = Path(path)
        writer = WRITERS[check_output(path, overwrite)]
        partial = path.with_name(f".{os.getpid()}.partial{path.suffix}")
        with blaming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                writer(self._heard, partial)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)


def check_output(path: Path, overwrite: bool) -> str:
    """The format to write at a path, if it may be written."""
    if path.exists() and not overwrite:
        raise SongsearchError(f"{path} exists: ask to overwrite it, or choose another name")
    return format_of(path.suffix)


def format_of(suffix: str) -> str:
    name = suffix.lower().lstrip(".")
    if (name := SUFFIX_SPELLINGS.get(name, name)) not in FORMATS:
        raise SongsearchError(f"cannot write {suffix!r}: the formats are {', '.join(FORMATS)}")
    return name


def transcribe(audio: str | os.PathLike[str], *, model: str = "auto") -> Transcribed:
    """`auto` takes the one-voice path when the sound is one voice, and else the polyphonic."""
    from transcribe.analysis import transcribe_audio
    from transcribe.sources import score_format

    if model not in MODELS:
        raise SongsearchError(f"the model must be one of {', '.join(MODELS)}")
    with blaming(os.fspath(audio)):
        if score_format(Path(audio)):
            raise ValueError("is a score already, not audio")
        return Transcribed(transcribe_audio(Path(audio), model))
