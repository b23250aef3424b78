"""Melodies that people type: note names, Parsons code, or rhythm alone."""

import re
from fractions import Fraction

import numpy as np

from songsearch._symbolic_search.melody.lines import FEWEST_NOTES, describe
from songsearch._symbolic_search.melody.strings import within_tritone
from songsearch._symbolic_search.query import Melody
from songsearch._transcribe.core.notes import make_notes

MOST_CHARACTERS = 10_000
BEAT_SECONDS = 0.5
STEPS = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
PARSONS = {"u": 2, "d": -2, "r": 0, "s": 0}
TOKEN = re.compile(
    r"(?:(?P<letter>[a-g])(?P<accidentals>[#b]{0,2})(?P<octave>[0-9])?"
    r"|(?P<number>[1-9][0-9]|1[01][0-9]|12[0-7])|(?P<tap>x)|(?P<rest>r))"
    r"(?::(?P<beats>[0-9]{0,3}\.?[0-9]{1,6}|[0-9]{1,3}/[1-9][0-9]{0,2}))?"
)


def parse_typed(text: str) -> Melody:
    """Read `C4 D4:0.5 Eb4 r G`, `60 62 64`, `*UUDR` or `x:1 x:0.5 x:0.5`."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"typed notes may be at most {MOST_CHARACTERS:,} characters long")
    text = text.lower().replace("♯", "#").replace("♭", "b").strip()
    if re.fullmatch(r"[*\s,udrs]+", text) and re.search(r"[*u]|[dr]{2}", text):
        moves = [PARSONS[letter] for letter in text if letter in PARSONS]
        contour = (60 + np.cumsum([0, *moves])).tolist()
        return _melody([(pitch, 1) for pitch in contour], has_intervals=False, has_rhythm=False)

    events: list[tuple[int | None, float]] = []
    pitch, taps, timed, has_octaves = 65, 0, False, True
    text = re.sub(r"(?<!\S)([^\s,]+:[0-9]+),([0-9]+)(?!\S)", r"\1.\2", text)  # a decimal comma
    for word in re.findall(r"[^\s,;|–-]+", text):
        token = TOKEN.fullmatch(word)
        if not token or not (beats := float(Fraction(token["beats"] or 1))):
            raise ValueError(
                f"cannot read the note {word[:20]!r}: write notes like C4 F#4:0.5 Bb3, "
                "Parsons code like *UUDR, or ABC that starts with K:"
            )
        if token["letter"]:
            accidentals = token["accidentals"]
            step = STEPS[token["letter"]] + accidentals.count("#") - accidentals.count("b")
            nearest = pitch + (step - pitch + 6) % 12 - 6
            pitch = 12 * (int(token["octave"]) + 1) + step if token["octave"] else nearest
            has_octaves = has_octaves and bool(token["octave"])
        pitch = int(token["number"] or pitch)
        taps, timed = taps + bool(token["tap"]), timed or bool(token["beats"])
        events.append((None if token["rest"] else pitch, beats))
    if taps and (not timed or taps < sum(pitch is not None for pitch, _ in events)):
        raise ValueError("for rhythm alone, write every note as x with its beats, like x:1 x:0.5")
    if not has_octaves:
        events = _in_nearest_octaves(events)
    return _melody(
        events,
        has_pitch=not taps,
        has_intervals=not taps,
        has_octaves=has_octaves,
        has_rhythm=timed,
    )


def _in_nearest_octaves(events: list[tuple[int | None, float]]) -> list[tuple[int | None, float]]:
    """If any octave is missing, all are a guess: each note becomes the nearest to the last."""
    moved, last = [], None
    for pitch, beats in events:
        if pitch is not None:
            last = pitch = pitch if last is None else last + int(within_tritone(pitch - last))
        moved.append((pitch, beats))
    return moved


def _melody(events: list[tuple[int | None, float]], **knows: bool) -> Melody:
    edges = BEAT_SECONDS * np.cumsum([0, *(beats for _, beats in events)])
    sounding = np.flatnonzero([pitch is not None for pitch, _ in events])
    if len(sounding) < FEWEST_NOTES:
        raise ValueError(f"a melody needs at least {FEWEST_NOTES} notes")
    pitches = [pitch for pitch, _ in events if pitch is not None]
    line = describe(make_notes(edges[sounding], edges[sounding + 1], pitches))
    return Melody((line,), "written", None, **knows)
