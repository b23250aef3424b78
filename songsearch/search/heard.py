"""What a query was taken for, as the result and the log tell it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from songsearch._symbolic_search.decision import Answer
from songsearch._symbolic_search.matcher import Match
from songsearch._symbolic_search.matchers import MATCHERS, matchers_of
from songsearch._symbolic_search.melody.contour import CONTOUR_RATE
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, PITCH
from songsearch._symbolic_search.melody.strings import readable_strings
from songsearch._symbolic_search.query import Melody, Query
from songsearch.search.results import CONFIDENT


def strings(melodies: tuple[Melody, ...]) -> list[dict[str, str]]:
    """Each phrase's intervals and durations."""
    return [readable_strings(melody.readings[0]) for melody in melodies]


def notes_and_pitch(melodies: tuple[Melody, ...]) -> dict[str, list[Any]]:
    """The first phrase as notes (onset, offset, pitch), and as points (second, pitch) if sung."""
    if not melodies:
        return {"notes": [], "pitch": []}
    line, contour = melodies[0].readings[0].astype(float), melodies[0].contour
    notes = np.column_stack([line[:, ONSET], line[:, ONSET] + line[:, DURATION], line[:, PITCH]])
    pitch = np.zeros(0) if contour is None else contour
    points = np.column_stack([line[0, ONSET] + np.arange(len(pitch)) / CONTOUR_RATE, pitch])
    return {"notes": notes.round(2).tolist(), "pitch": points[np.isfinite(pitch)].round(2).tolist()}


def mode_taken(query: Query, melodies: tuple[Melody, ...], answers: Sequence[Answer[Match]]) -> str:
    """What `auto` took the query for. `melodies` are those that were searched for."""
    best = answers[0] if answers else None
    if best and best.kind == "recording" and best.confidence >= CONFIDENT:
        return "clip"
    source = melodies[0].source if melodies else None
    if source == "sung" or (source == "written" and not len(query.notes)):
        return "hum"
    found_a_piece = best and MATCHERS.get(best.match.matcher) not in matchers_of("clip")
    return "version" if found_a_piece or not query.is_audio else "clip"
