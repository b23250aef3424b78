"""Turn what a person asks with into what the matchers take."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from songsearch._symbolic_search.matching import Matcher, Melody, Query
from songsearch._symbolic_search.melody.contour import CONTOUR_RATE
from songsearch._symbolic_search.melody.lines import (
    DURATION,
    FEWEST_NOTES,
    ONSET,
    PITCH,
    chroma_of_score,
    describe,
    described_lines,
    is_polyphonic,
    melodic_lines,
    tunefulness,
)
from songsearch._symbolic_search.melody.strings import readable_strings
from songsearch._symbolic_search.melody.typed import MOST_CHARACTERS, parse_typed
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.errors import TooLongError
from songsearch._transcribe.core.notes import make_notes
from songsearch._transcribe.io.sources import only_piece, score_format
from songsearch.errors import SongsearchError, as_user_error
from songsearch.search.phrases import MOST_PHRASES, PHRASE_NOTES, phrases

ABC_MODE = r"(?i:m\b|(?:maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]*)"
MOST_EXACT_NOTES = 1000


class Asking:
    """A query that is worked out only as far as the matchers need it."""

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        notes: str | None,
        mode: str,
        matchers: list[Matcher],
        settings: dict[str, Any],
        most_seconds: float,
        label: str | None,
    ) -> None:
        file, self._audio = Path(path or ""), None
        self._name = None if path is None else label or os.fspath(path)
        if (path is None) == (notes is None):
            raise SongsearchError("give either a file or notes to search with")
        wants_melody = any(matcher.takes == "melodies" for matcher in matchers)
        mode = mode if wants_melody else "clip"  # then one voice needs no path of its own
        if notes is not None and not wants_melody:
            raise SongsearchError("typed notes need the melody matcher: use mode auto or hum")
        with as_user_error(self._name):
            if notes is not None:
                query = typed_query(notes)
            elif score_format(file):
                query = file_query(file, most_seconds)
            else:
                from songsearch.search.audio_query import Listening

                self._audio = Listening(file, mode, most_seconds)
                query = Query(is_recording=True)
        if mode == "auto" and not len(query.notes):  # one line is the melody matcher's
            query = replace(query, chroma=no_chroma())
        self.query = in_phrases(replace(query, **settings))

    def for_matcher(self, matcher: Matcher) -> Query | None:
        """None if the query has nothing for it."""
        if self._audio:
            with as_user_error(self._name):
                self.query = replace(self.query, **self._audio.fields(matcher))
        return self.query if len(getattr(self.query, matcher.takes)) else None


def in_phrases(query: Query) -> Query:
    """Only an exact search takes a long written melody whole."""
    melodies: list[Melody] = []
    for melody in query.melodies:
        whole = melody.readings[0]
        if query.strict and len(whole) > MOST_EXACT_NOTES:
            raise SongsearchError(f"an exact search takes at most {MOST_EXACT_NOTES} notes")
        if query.strict or melody.contour is not None:
            melodies.append(melody)
        else:
            melodies += [replace(melody, readings=(line,)) for line in phrases(whole)]
    return replace(query, melodies=tuple(melodies))


def strings(query: Query) -> list[dict[str, str]]:
    """What was heard, for the log."""
    lines = [melody.readings[0] for melody in query.melodies]
    lines = lines or [
        describe(line[: MOST_PHRASES * PHRASE_NOTES]) for line in melodic_lines(query.notes)[:1]
    ]
    return [readable_strings(line) for line in lines]


def heard(query: Query) -> dict[str, list[Any]]:
    """The first phrase as notes (onset, offset, pitch), and as points (second, pitch) if sung."""
    if not query.melodies:
        return {"notes": [], "pitch": []}
    line, contour = query.melodies[0].readings[0].astype(float), query.melodies[0].contour
    notes = np.column_stack([line[:, ONSET], line[:, ONSET] + line[:, DURATION], line[:, PITCH]])
    pitch = np.zeros(0) if contour is None else contour
    points = np.column_stack([line[0, ONSET] + np.arange(len(pitch)) / CONTOUR_RATE, pitch])
    return {"notes": notes.round(2).tolist(), "pitch": points[np.isfinite(pitch)].round(2).tolist()}


def typed_query(text: str) -> Query:
    if "K:" not in text or len(text) > MOST_CHARACTERS:
        return Query((parse_typed(text),))
    from songsearch._transcribe.io.abc_book import abc_tunes
    from songsearch._transcribe.io.abc_notation import read_abc

    # On a command line the fields stand on one line with the music.
    one_a_line = re.sub(
        rf"(?<!\[)\b([KLMQX]:\s*\S+(?: +{ABC_MODE})?)[ \t]+(?!%)",
        r"\1\n",
        text.replace("\\n", "\n"),
    )
    return score_query(read_abc(abc_tunes(one_a_line.encode())[0]))


def file_query(path: Path, most_seconds: float) -> Query:
    read_score = only_piece(path).read_score
    assert read_score
    music = read_score()
    if music.notes["onset"][-1] > most_seconds:
        raise TooLongError(most_seconds)
    return score_query(music)


def score_query(music: Music) -> Query:
    lines = described_lines(music.notes, melodic_lines(music.notes), music.beats)
    if not lines:
        raise ValueError(f"a melody needs at least {FEWEST_NOTES} notes")
    line = max(lines, key=lambda line: tunefulness(line) * min(len(line), PHRASE_NOTES))
    notes = music.notes if is_polyphonic(music.notes, lines) else make_notes()
    return Query((Melody((line,)),), notes, chroma=chroma_of_score(music.notes, lines))
