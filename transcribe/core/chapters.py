"""The titled parts of a recording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Chapter:
    start: float  # seconds
    end: float | None
    title: str
    artist: str | None = None


@dataclass(frozen=True)
class Outline:
    """What an audio file's headers say of its parts."""

    chapters: list[Chapter]
    cue_sheet: str | None  # the text of a CUESHEET tag
    sound_tracks: int
