"""Melodies that people type: note names, Parsons code, or rhythm alone."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from songsearch._symbolic_search.melody.lines import FEWEST_NOTES, describe
from songsearch._symbolic_search.melody.strings import within_tritone
from songsearch._symbolic_search.query import Melody
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.notes import Floats, make_notes

MOST_CHARACTERS = 10_000
BEAT_SECONDS = 0.5
PITCH_CLASSES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
PARSONS_SEMITONES = {"u": 2, "d": -2, "r": 0, "s": 0}
PARSONS_FIRST_PITCH = 60
REFERENCE_PITCH = 65  # of taps; a first note without an octave is the nearest to it
QUOTED_CHARACTERS = 20  # of a word that cannot be read
DECIMAL_COMMA = re.compile(r"(?<!\S)([^\s,]+:[0-9]+),([0-9]+)(?!\S)")
WORD = re.compile(r"[^\s,;|–-]+")
TOKEN = re.compile(
    r"(?:(?P<letter>[a-g])(?P<accidentals>[#b]{0,2})(?P<octave>[0-9])?"
    r"|(?P<number>[1-9][0-9]|1[01][0-9]|12[0-7])|(?P<tap>x)|(?P<rest>r))"
    r"(?::(?P<beats>[0-9]{0,3}\.?[0-9]{1,6}|[0-9]{1,3}/[1-9][0-9]{0,2}))?"
)


@dataclass(frozen=True)
class _Event:
    pitch: int | None  # None for a rest
    beats: float = 1


def parse_typed(text: str) -> Melody:
    """Read `C4 D4:0.5 Eb4 r G`, `60 62 64`, `*UUDR` or `x:1 x:0.5 x:0.5`. Raises InputError."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"typed notes may be at most {MOST_CHARACTERS:,} characters long")
    text = text.lower().replace("♯", "#").replace("♭", "b").strip()
    return _parse_parsons(text) if _is_parsons(text) else _parse_notes(text)


def _is_parsons(text: str) -> bool:
    """A `d` or `r` that stands alone is a note or a rest."""
    return bool(re.fullmatch(r"[*\s,udrs]+", text) and re.search(r"[*u]|[dr]{2}", text))


def _parse_parsons(text: str) -> Melody:
    moves = [PARSONS_SEMITONES[letter] for letter in text if letter in PARSONS_SEMITONES]
    pitches = (PARSONS_FIRST_PITCH + np.cumsum([0, *moves])).tolist()
    line = _line([_Event(pitch) for pitch in pitches])
    return Melody((line,), has_intervals=False, has_rhythm=False)


def _parse_notes(text: str) -> Melody:
    tokens = [_token(word) for word in WORD.findall(DECIMAL_COMMA.sub(r"\1.\2", text))]
    has_rhythm = any(token["beats"] for token in tokens)
    has_octaves = all(token["octave"] for token in tokens if token["letter"])
    has_pitch = not any(token["tap"] for token in tokens)
    if not has_pitch and not (has_rhythm and all(t["tap"] or t["rest"] for t in tokens)):
        raise InputError("for rhythm alone, write every note as x with its beats, like x:1 x:0.5")

    events, pitch = [], REFERENCE_PITCH
    for token in tokens:
        pitch = _pitch(token, previous=pitch)
        events.append(_Event(None if token["rest"] else pitch, _beats(token)))
    return Melody(
        (_line(events if has_octaves else _in_nearest_octaves(events)),),
        has_pitch=has_pitch,
        has_intervals=has_pitch,
        has_octaves=has_octaves,
        has_rhythm=has_rhythm,
    )


def _token(word: str) -> re.Match[str]:
    token = TOKEN.fullmatch(word)
    if not token or not _beats(token):
        raise InputError(
            f"cannot read the note {word[:QUOTED_CHARACTERS]!r}: write notes like C4 F#4:0.5 Bb3, "
            "Parsons code like *UUDR, or ABC that starts with K:"
        )
    return token


def _beats(token: re.Match[str]) -> float:
    return float(Fraction(token["beats"] or 1))


def _pitch(token: re.Match[str], previous: int) -> int:
    """A MIDI number. A tap or a rest keeps the previous one."""
    if not token["letter"]:
        return int(token["number"] or previous)
    accidentals = token["accidentals"]
    step = PITCH_CLASSES[token["letter"]] + accidentals.count("#") - accidentals.count("b")
    if token["octave"]:
        return 12 * (int(token["octave"]) + 1) + step
    return _nearest(step, previous)


def _nearest(pitch: int, reference: int) -> int:
    """The same pitch class, in the octave that is nearest to `reference`."""
    return reference + int(within_tritone(pitch - reference))


def _in_nearest_octaves(events: list[_Event]) -> list[_Event]:
    """If any octave is missing, all are a guess: each note becomes the nearest to the last."""
    moved, last = [], None
    for event in events:
        if event.pitch is not None:
            last = event.pitch if last is None else _nearest(event.pitch, last)
            event = replace(event, pitch=last)
        moved.append(event)
    return moved


def _line(events: list[_Event]) -> Floats:
    edges = BEAT_SECONDS * np.cumsum([0, *(event.beats for event in events)])
    sounding = np.flatnonzero([event.pitch is not None for event in events])
    if len(sounding) < FEWEST_NOTES:
        raise InputError(f"a melody needs at least {FEWEST_NOTES} notes")
    pitches = [event.pitch for event in events if event.pitch is not None]
    return describe(make_notes(edges[sounding], edges[sounding + 1], pitches))
