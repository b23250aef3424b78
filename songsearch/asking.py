"""Turn what a person asks with into what the matchers take."""

import os
import re
from dataclasses import replace
from pathlib import Path

from songsearch.errors import SongsearchError, blaming
from songsearch.phrasing import MOST_PHRASES, PHRASE_NOTES, lead_melodies, phrases, sung_melodies
from symbolic_search.lines import (
    FEWEST_NOTES,
    describe,
    described_lines,
    is_polyphonic,
    melodic_lines,
    tunefulness,
)
from symbolic_search.matching import Matcher, Melody, Query
from symbolic_search.strings import readable_strings
from symbolic_search.typed import MOST_CHARACTERS, parse_typed
from transcribe.beats import Music
from transcribe.sources import list_pieces, score_format

ABC_MODE = r"(?i:m\b|(?:maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]*)"
MOST_EXACT_NOTES = 1000
# Polyphony.accompaniment up to which a query is a hum: in any case, and if its pitch is clear.
MOSTLY_ONE_VOICE, VOICE_OVER_A_DRONE = 0.3, 0.9
CLEAR_VOICE = 0.45  # Voice.clarity


def read_query(
    path: str | os.PathLike[str] | None, notes: str | None, mode: str, matchers: list[Matcher]
) -> Query:
    if path is not None and notes is None:
        with blaming(os.fspath(path)):
            if score_format(Path(path)):
                return file_query(Path(path))
            wants_melody = any(matcher.takes_melodies for matcher in matchers)
            return audio_query(Path(path), mode if wants_melody else "clip")
    with blaming():
        if path is not None or notes is None:
            raise ValueError("give either a file or notes to search with")
        if not any(matcher.takes_melodies for matcher in matchers):
            raise ValueError("typed notes need the melody matcher: use mode auto or hum")
        return typed_query(notes)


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


def typed_query(text: str) -> Query:
    if "K:" not in text or len(text) > MOST_CHARACTERS:
        return Query((parse_typed(text),))
    from transcribe.abc_book import abc_tunes
    from transcribe.abc_notation import read_abc

    # On a command line the fields stand on one line with the music.
    one_a_line = re.sub(
        rf"(?<!\[)\b([KLMQX]:\s*\S+(?: +{ABC_MODE})?)[ \t]+(?!%)",
        r"\1\n",
        text.replace("\\n", "\n"),
    )
    return score_query(read_abc(abc_tunes(one_a_line.encode())[0]))


def file_query(path: Path) -> Query:
    first, *others = list_pieces(path)
    if others:
        raise ValueError(f"holds {1 + len(others)} tunes, and a query is one")
    assert first.read_score
    return score_query(first.read_score())


def score_query(music: Music) -> Query:
    lines = described_lines(music.notes, melodic_lines(music.notes), music.beats)
    if not lines:
        raise ValueError(f"a melody needs at least {FEWEST_NOTES} notes")
    line = max(lines, key=lambda line: tunefulness(line) * min(len(line), PHRASE_NOTES))
    melodies = (Melody((line,)),)
    return Query(melodies, music.notes) if is_polyphonic(music.notes, lines) else Query(melodies)


def audio_query(path: Path, mode: str) -> Query:
    from transcribe.audio import read_audio
    from transcribe.pitch_track import track_pitch
    from transcribe.polyphonic import transcribe_polyphony
    from transcribe.voice import segment

    if mode == "hum":
        return Query(sung_melodies(segment(track_pitch(read_audio(path)))), is_recording=True)
    heard = transcribe_polyphony(read_audio(path))
    query = Query(notes=heard.notes, is_recording=True)
    if mode == "clip":
        return query
    if heard.accompaniment <= VOICE_OVER_A_DRONE:
        voice = segment(track_pitch(read_audio(path)))
        if heard.accompaniment <= MOSTLY_ONE_VOICE or voice.clarity > CLEAR_VOICE:
            return replace(query, melodies=sung_melodies(voice), is_one_voice=True)
    return replace(query, melodies=lead_melodies(heard.lead))
