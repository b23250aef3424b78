"""A query from typed notes or a score."""

import re
from dataclasses import replace
from pathlib import Path

from songsearch._symbolic_search.melody.costs import usable_weights
from songsearch._symbolic_search.melody.lines import (
    FEWEST_NOTES,
    chroma_of_score,
    described_lines,
    is_polyphonic,
    melodic_lines,
    tunefulness,
)
from songsearch._symbolic_search.melody.typed import MOST_CHARACTERS, parse_typed
from songsearch._symbolic_search.query import Melody, Options, SymbolicQuery
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.errors import InputError, TooLongError
from songsearch._transcribe.io.sources import only_piece
from songsearch.search.phrases import PHRASE_NOTES, phrases
from songsearch.search.request import Request

ABC_MODE = r"(?i:m\b|(?:maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]*)"
ABC_FIELD = re.compile(rf"(?<!\[)\b([KLMQX]:\s*\S+(?: +{ABC_MODE})?)[ \t]+(?!%)")
MOST_EXACT_NOTES = 1000


def typed_query(text: str, request: Request) -> SymbolicQuery:
    if "K:" not in text or len(text) > MOST_CHARACTERS:
        return SymbolicQuery(melodies=_in_phrases(parse_typed(text), request.options))
    from songsearch._transcribe.io.abc_book import abc_tunes
    from songsearch._transcribe.io.abc_notation import read_abc

    # On a command line the fields stand on one line with the music.
    one_field_a_line = ABC_FIELD.sub(r"\1\n", text.replace("\\n", "\n"))
    return _score_query(read_abc(abc_tunes(one_field_a_line.encode())[0]), request)


def score_file_query(path: Path, request: Request, most_seconds: float) -> SymbolicQuery:
    read_score = only_piece(path).read_score
    assert read_score
    music = read_score()
    if music.notes["onset"][-1] > most_seconds:
        raise TooLongError(most_seconds)
    return _score_query(music, request)


def _score_query(music: Music, request: Request) -> SymbolicQuery:
    lines = described_lines(music.notes, melodic_lines(music.notes), music.beats)
    if not lines:
        raise InputError(f"a melody needs at least {FEWEST_NOTES} notes")
    tune = max(lines, key=lambda line: tunefulness(line) * min(len(line), PHRASE_NOTES))
    query = SymbolicQuery(melodies=_in_phrases(Melody((tune,)), request.options))
    if is_polyphonic(music.notes, lines):
        query = replace(query, notes=music.notes)
    elif request.mode == "auto" and request.needs_melody:
        return query  # a single line is the melody matcher's
    return replace(query, chroma=chroma_of_score(music.notes, lines))


def _in_phrases(melody: Melody, options: Options) -> tuple[Melody, ...]:
    """Only an exact search takes a long melody whole."""
    usable_weights(melody, options.weights)  # refuses weights that leave nothing to match
    [line] = melody.readings
    if not options.strict:
        return tuple(replace(melody, readings=(phrase,)) for phrase in phrases(line))
    if len(line) > MOST_EXACT_NOTES:
        raise InputError(f"an exact search takes at most {MOST_EXACT_NOTES} notes")
    return (melody,)
