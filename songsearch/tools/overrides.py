"""What a user may say of a recording in place of a guess, and which part of it to hear."""

import math
import re
import unicodedata
from dataclasses import dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING

from songsearch._transcribe.core.errors import InputError
from songsearch.catalogue.times import parse_seconds
from songsearch.errors import SongsearchError

if TYPE_CHECKING:
    from songsearch._transcribe.core.beats import Music
    from songsearch._transcribe.core.keys import KeySignature
    from songsearch._transcribe.core.written import Metre
    from songsearch._transcribe.io.audio import AudioSource

METRE = re.compile(r"([0-9]{1,2}) ?[-/:\u2044] ?(1|2|4|8|16)")
METRE_SIGNS = {
    **dict.fromkeys(["c", "𝄴", "common", "common time"], "4/4"),
    **dict.fromkeys(["c|", "¢", "𝄵", "cut", "cut time", "alla breve"], "2/2"),
}
METRE_NUMERATORS = range(2, 33)
KEY = re.compile(
    r"([a-g])(?:[ -]?(#|♯|sharp|b|♭|flat))?"
    r"(?:[ :-]?(?:(?:natural|harmonic|melodic) (?=min))?([a-z]+)\.?)?",
    re.IGNORECASE,
)
TONIC_SHARPS = {"#": 1, "♯": 1, "sharp": 1, "": 0, "b": -1, "♭": -1, "flat": -1}
MIN_TEMPO = 20
MAX_TEMPO = 400
MAX_SEMITONES = 48


@dataclass(frozen=True)
class Overrides:
    metre: "Metre | None" = None
    key: "KeySignature | None" = None  # of the recording, before it is transposed
    tempo: float | None = None  # of the metre's beats a minute
    semitones: int = 0
    start: float = 0.0  # seconds
    end: float = math.inf

    @classmethod
    def read(
        cls,
        metre: str | None,
        key: str | None,
        tempo: float | None,
        transpose: int,
        start: float | str | None,
        end: float | str | None,
    ) -> "Overrides":
        """From what was typed. Raises SongsearchError."""
        if tempo is not None and not (isinstance(tempo, Real) and MIN_TEMPO <= tempo <= MAX_TEMPO):
            raise SongsearchError(f"the tempo must be {MIN_TEMPO} to {MAX_TEMPO} beats a minute")
        if not isinstance(transpose, Integral) or abs(transpose) > MAX_SEMITONES:
            raise SongsearchError(
                f"transpose by whole semitones, at most {MAX_SEMITONES} either way"
            )
        first = 0.0 if start is None else _seconds(start)
        last = math.inf if end is None else _seconds(end)
        if last <= first:
            raise SongsearchError("the end must be after the start")
        return cls(
            metre=None if metre is None else _metre(str(metre)),
            key=None if key is None else _key(str(key)),
            tempo=tempo,
            semitones=int(transpose),
            start=first,
            end=last,
        )

    def sound_of(self, path: Path) -> "AudioSource":
        from songsearch._transcribe.io.audio import Excerpt

        return Excerpt(path, self.start, self.end) if self.start or self.end < math.inf else path

    def applied_to(self, music: "Music") -> "Music":
        """With the metre, tempo and key."""
        from songsearch._transcribe.core.beats import beat_unit, main_metre
        from songsearch._transcribe.rhythm.rebarring import rebar

        music = replace(music, beats=rebar(self._with_beats(music), self.metre, self.tempo))
        written = music.written
        if self.key:
            written = replace(written, keys={0.0: self.key})
        if self.tempo:
            quarters, _ = beat_unit(*main_metre(music))
            written = replace(written, tempi={0.0: self.tempo * quarters})
        return replace(music, written=written)

    def _with_beats(self, music: "Music") -> "Music":
        """A few notes have no beat to be heard, but can still be written in a metre and tempo."""
        import numpy as np

        from songsearch._transcribe.core.beats import COMMON_TIME, beat_unit, make_beats
        from songsearch._transcribe.core.written import DEFAULT_QUARTERS_A_MINUTE

        if len(music.beats) > 1 or not (len(music.notes) and (self.metre or self.tempo)):
            return music
        quarters, count = beat_unit(*(self.metre or COMMON_TIME))
        steps = np.arange(2 * count + 1)
        times = music.notes["onset"][0] + steps * 60 / (self.tempo or DEFAULT_QUARTERS_A_MINUTE)
        return replace(music, beats=make_beats(times, steps % count + 1, quarters=quarters))


def _seconds(time: float | str) -> float:
    if isinstance(time, Real) and time >= 0:
        return float(time)
    try:
        return parse_seconds(str(time).strip())
    except InputError as error:
        raise SongsearchError(str(error)) from None


def _plain(text: str) -> str:
    """With single spaces, and with full-width letters and fractions like ¾ spelled out."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split())


def _metre(text: str) -> "Metre":
    from songsearch._transcribe.core.written import Metre

    found = METRE.fullmatch(METRE_SIGNS.get(_plain(text).lower(), _plain(text)))
    if not found or int(found[1]) not in METRE_NUMERATORS:
        raise SongsearchError(f"cannot read the metre {text!r}: write it like 3/4, 6/8 or 2/2")
    return Metre(int(found[1]), int(found[2]))


def _key(text: str) -> "KeySignature":
    """Like "Eb", "E flat major", "f#m", "A:min" or "Edor". "CM" is major."""
    from songsearch._transcribe.core.keys import FIFTHS, MODE_FIFTHS, KeySignature

    names = {mode: mode for mode in MODE_FIFTHS} | {"ionian": "major", "aeolian": "minor"}
    modes = {name[:length]: mode for name, mode in names.items() for length in (3, 4, None)}
    modes |= {"": "major", "M": "major", "m": "minor"}
    found = KEY.fullmatch(_plain(text))
    letter, accidental, word = found.groups("") if found else ("", "", "")
    mode = modes.get(word) or modes.get(word.lower())
    if not (letter and mode):
        raise SongsearchError(f"cannot read the key {text!r}: write it like Eb, F#m or 'E dorian'")
    tonic = FIFTHS.index(letter.upper()) - 1 + len(FIFTHS) * TONIC_SHARPS[accidental.lower()]
    return KeySignature(tonic - MODE_FIFTHS[mode], mode).practical
