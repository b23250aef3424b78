"""What a person asks with, and what a search finds before it becomes results."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch.errors import SongsearchError
from songsearch.search.modes import MODES

if TYPE_CHECKING:
    from songsearch._symbolic_search.decision import Answer
    from songsearch._symbolic_search.matcher import Match
    from songsearch._symbolic_search.query import Melody

# These two repeat their matchers' names, whose modules a listing is too quick to import.
TEXT = "text"  # the matcher of words, and the mode of a search by words alone
BASELINE = "baseline"  # the plain melody search, which runs only when it is named
MOST_RESULTS = 10_000


@dataclass(frozen=True)
class Question:
    """Music, as a file or as typed notes; or words; or both."""

    file: str | os.PathLike[str] | None = None
    notes: str | None = None
    text: str | None = None
    label: str | None = None  # in the place of the file's name
    most_seconds: float = MAX_HOURS * 3600

    @property
    def has_music(self) -> bool:
        return self.file is not None or self.notes is not None

    @property
    def name(self) -> str:
        music = os.fspath(self.label or self.file or self.notes or "")
        return " + ".join(filter(None, [music, self.text]))

    def check(self, mode: str, matchers: set[str], top: int) -> None:
        """`matchers` are those that were named, if any."""
        if not self.has_music and self.text is None:
            raise SongsearchError("give a file, notes or words to search with")
        if not 1 <= top <= MOST_RESULTS:
            raise SongsearchError(f"the number of results must be from 1 to {MOST_RESULTS:,}")
        if mode not in MODES:
            raise SongsearchError(f"the mode must be one of {', '.join(MODES)}")
        if self.text is not None and BASELINE in matchers:
            raise SongsearchError("the baseline searches with a melody alone, and takes no words")
        if not self.has_music and (others := matchers - {TEXT}):
            raise SongsearchError(f"words alone take no matcher but text, so not {min(others)}")
        if self.text is not None and matchers and TEXT not in matchers:
            raise SongsearchError("words need the matcher named text")
        if self.has_music and matchers == {TEXT}:
            raise SongsearchError("the text matcher searches with words, not with a file or notes")


@dataclass(frozen=True)
class Found:
    answers: "Sequence[Answer[Match]]"  # one for each track, best first
    mode: str  # what the question was taken for
    tracks: int  # in the catalogue
    melodies: "tuple[Melody, ...]" = ()  # that were searched for
    seconds: float | None = None  # of the query, if it is audio
    uncovered: int = 0
    outdated: int = 0
    lines: "dict[str, Match]" = field(default_factory=dict)  # the words' match, by track id


def matcher_names(using: Sequence[str] | str | None) -> set[str]:
    return set(using.lower().replace(",", " ").split() if isinstance(using, str) else using or ())
