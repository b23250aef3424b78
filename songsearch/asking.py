"""Turn what a person asks with into what the matchers take."""

import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from songsearch.errors import blaming
from symbolic_search.contour import CONTOUR_RATE
from symbolic_search.lines import FEWEST_NOTES, describe, melodic_lines, tunefulness
from symbolic_search.matching import Matcher, Melody, Query
from symbolic_search.strings import readable_strings
from symbolic_search.typed import MOST_CHARACTERS, parse_typed
from transcribe.beats import Music
from transcribe.notes import Floats, Notes
from transcribe.sources import list_pieces, score_format

PHRASE_NOTES, MOST_PHRASES = 40, 4  # a longer melody is searched as several phrases
FINER_CUT = 0.1  # the onset threshold of a hum's second reading
MOSTLY_ONE_VOICE = 0.5  # Polyphony.accompaniment up to which a query may be a hum in a noisy room


def read_query(
    path: str | os.PathLike[str] | None, notes: str | None, mode: str, matchers: list[Matcher]
) -> Query:
    if path is not None and notes is None:
        with blaming(os.fspath(path)):
            if score_format(Path(path)):
                return file_query(Path(path))
            wants_melody = any(matcher.name == "melody" for matcher in matchers)
            return audio_query(Path(path), mode if wants_melody else "clip")
    with blaming():
        if path is not None or notes is None:
            raise ValueError("give either a file or notes to search with")
        if not any(matcher.name == "melody" for matcher in matchers):
            raise ValueError("typed notes need the melody matcher: use mode auto or hum")
        return typed_query(notes)


def strings(query: Query) -> list[dict[str, str]]:
    """What was heard, for the log."""
    lines = [melody.readings[0] for melody in query.melodies]
    lines = lines or [
        describe(line[: MOST_PHRASES * PHRASE_NOTES]) for line in melodic_lines(query.notes)[:1]
    ]
    return [readable_strings(line) for line in lines]


def typed_query(text: str) -> Query:
    if "K:" not in text or len(text) > MOST_CHARACTERS:
        melody = parse_typed(text)
        lines = _phrases(melody.readings[0])
        return Query(tuple(replace(melody, readings=(line,)) for line in lines))
    from transcribe.notation import abc_tunes, read_abc

    # On a command line the fields stand on one line with the music.
    one_a_line = re.sub(r"\b([KLMQX]:\s*\S+)[ \t]+(?!%)", r"\1\n", text.replace("\\n", "\n"))
    return score_query(read_abc(abc_tunes(one_a_line.encode())[0]))


def file_query(path: Path) -> Query:
    first, *others = list_pieces(path)
    if others:
        raise ValueError(f"holds {1 + len(others)} tunes, and a query is one")
    assert first.read_score
    return score_query(first.read_score())


def score_query(music: Music) -> Query:
    lines = [describe(line, music.beats) for line in melodic_lines(music.notes)]
    if not lines:
        raise ValueError(f"a melody needs at least {FEWEST_NOTES} notes")
    line = max(lines, key=lambda line: tunefulness(line) * min(len(line), PHRASE_NOTES))
    melodies = tuple(Melody((phrase,)) for phrase in _phrases(line))
    is_one_line = len(music.notes) <= 1.2 * len(line)
    return Query(melodies) if is_one_line else Query(melodies, music.notes)


def audio_query(path: Path, mode: str) -> Query:
    from transcribe.audio import read_audio
    from transcribe.pitch_track import TRACK_RATE, track_pitch
    from transcribe.polyphonic import transcribe_polyphony
    from transcribe.spectrum import FRAME_RATE
    from transcribe.voice import segment

    query = Query(is_recording=True)
    if mode != "hum":
        heard = transcribe_polyphony(read_audio(path))
        query = replace(query, notes=heard.notes)
        if mode == "clip":
            return query
        if heard.accompaniment > MOSTLY_ONE_VOICE:
            return replace(
                query, melodies=sung_melodies([heard.lead], heard.lead_contour, FRAME_RATE)
            )
    voice = segment(track_pitch(read_audio(path)))
    melodies = sung_melodies([voice.notes(), voice.notes(FINER_CUT)], voice.contour, TRACK_RATE)
    return replace(query, melodies=melodies, is_one_voice=True)


def sung_melodies(readings: list[Notes], contour: Floats, rate: float) -> tuple[Melody, ...]:
    """`contour` has `rate` frames a second."""
    readings = [_without_strays(notes) for notes in readings]
    if len(readings[0]) < FEWEST_NOTES:
        return ()
    melodies = []
    for phrase in _phrases(readings[0]):
        start, end = phrase["onset"][0], phrase["offset"][-1]
        cuts = [
            notes[(notes["onset"] >= start - 0.1) & (notes["onset"] < end)] for notes in readings
        ]
        lines = tuple(describe(cut if len(cut) >= FEWEST_NOTES else phrase) for cut in cuts)
        times = np.arange(start + 0.5 / CONTOUR_RATE, end, 1 / CONTOUR_RATE)
        frames = np.minimum((times * rate).round().astype(int), len(contour) - 1)
        melodies.append(Melody(lines, contour[frames].astype(np.float32)))
    return tuple(melodies)


def _without_strays(notes: Notes) -> Notes:
    """Drop a beep or a thump, and bring back a note that was heard in the wrong octave."""
    if not len(notes):
        return notes
    notes = notes.copy()
    away = notes["pitch"] - np.median(notes["pitch"])
    notes["pitch"] -= 12 * np.sign(away) * ((np.abs(away) > 11) & (np.abs(away) < 19))
    return notes[np.abs(away) < 19]


def _phrases(line: np.ndarray) -> list[np.ndarray]:
    """Stretches spread evenly over a long line."""
    count = min(-(-len(line) // PHRASE_NOTES), MOST_PHRASES)
    starts = np.linspace(0, max(len(line) - PHRASE_NOTES, 0), count).astype(int)
    return [line[start : start + PHRASE_NOTES] for start in starts]
