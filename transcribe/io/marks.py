"""What the score formats have in common: numbers, pitches, metres, and words above the staff."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from songsearch._transcribe.core.keys import FIFTHS, MAJOR_SCALE, MODE_FIFTHS, KeySignature
from songsearch._transcribe.core.written import Metre, Signs

MAX_NUMBER = 1e9
MAX_METRE_TERM = 1024
MAX_KEY_SHARPS = 14
SEMITONES = dict(zip("CDEFGAB", MAJOR_SCALE, strict=True))
MODE_ALIASES = {"ionian": "major", "aeolian": "minor"}

DA_CAPO = re.compile(r"\b(d\. ?c\b|da capo)|^dc\b")
DAL_SEGNO = re.compile(r"\b(d\. ?s\b|dal segno)|^ds\b")
TO_CODA = re.compile(r"(to|al|alla|da) (coda\b|\N{MUSICAL SYMBOL CODA}|\ue048)")

# General MIDI programs, by the start of a word in a part's name or a Humdrum instrument code.
# The first that fits is taken.
PROGRAMS = {
    "pian|klavier": 0, "cemba|harpsi|hpsi": 6, "org": 19, "accor": 21, "guit|lute|liuto": 24,
    "violonc|cello": 42, "contrab|cbass|double bass": 43, "viola": 41, "violi|violn|fiddle": 40,
    "harp|arpa": 46, "timp": 47, "trombo|tromp$": 57, "trump|trom": 56, "tuba": 58,
    "english h|cangl": 69, "horn|cor$|corn[oi]": 60, "sax": 65, "obo": 68, "basso+n|fag": 70,
    "clar": 71, "picco": 72, "flut|flaut|flt": 73, "recor": 74,
    "vo[xic]|sopr|mezzo|alt|calto|tenor|barit|bass$": 53,
}  # fmt: skip
PROGRAM_NAMES = [(re.compile(rf"\b({names})"), program) for names, program in PROGRAMS.items()]


class Transposition(NamedTuple):
    """From written to sounding pitch."""

    semitones: int = 0
    fifths: int = 0

    @classmethod
    def of(cls, semitones: float, steps: float | None) -> "Transposition":
        """Without a fitting count of diatonic steps, it is the simplest interval of that size."""
        fifths = 7 * semitones - 12 * (steps or 0)
        if steps is None or abs(fifths) > MAX_KEY_SHARPS:
            fifths = (7 * semitones + 6) % 12 - 6
        return cls(round(semitones), round(fifths))

    def sounding(self, letter: str, sharps: int, octave: int) -> tuple[int, int]:
        """A written note's MIDI pitch, and the sharps in its spelling at concert pitch."""
        pitch = 12 * (octave + 1) + SEMITONES[letter] + sharps + self.semitones
        return pitch, sharps + (FIFTHS.index(letter) + self.fifths) // 7


def number(text: str | None, default: float = 0) -> float:
    """The default stands for what is missing, no number, or absurdly large."""
    try:
        value = float(text or "")
    except ValueError:
        return default
    return value if abs(value) < MAX_NUMBER else default


def metre(counts: str | None, unit: str | None) -> Metre | None:
    """`counts` may be a sum, like "3+2"."""
    numerator = int(sum(map(number, (counts or "").split("+"))))
    denominator = int(number(unit))
    if 0 < numerator <= MAX_METRE_TERM and 0 < denominator <= MAX_METRE_TERM:
        return Metre(numerator, denominator)
    return None


def key_signature(sharps: float, mode: str | None) -> KeySignature | None:
    mode = (mode or "").strip().lower()
    mode = MODE_ALIASES.get(mode, mode)
    if abs(sharps) > MAX_KEY_SHARPS:
        return None
    return KeySignature(int(sharps), mode if mode in MODE_FIFTHS else "")


def dotted(quarters: float, dots: float) -> float:
    return float(quarters * (2 - 0.5 ** max(dots, 0)))


def ending_passes(text: str | None) -> frozenset[int]:
    """From a label like "1, 3" or "1.-3."."""
    passes: set[int] = set()
    for first, last in re.findall(r"([0-9]{1,2})(?:\.? ?[-–] ?([0-9]{1,2}))?", text or ""):
        passes.update(range(max(int(first), 1), int(last or first) + 1))
    return frozenset(passes)


def read_direction(words: str, signs: Signs) -> None:
    """Note a direction like "D.S. al Coda" or "Fine" in its bar's signs."""
    words = " ".join(words.lower().split()).strip("()[]. ")
    if DAL_SEGNO.search(words):
        signs.dal_segno = True
    elif DA_CAPO.search(words):
        signs.da_capo = True
    elif TO_CODA.match(words):
        signs.to_coda = True
    elif words == "fine":
        signs.fine = True
    elif words in ("coda", "\N{MUSICAL SYMBOL CODA}", "\ue048"):
        signs.coda = True
    elif words in ("\N{MUSICAL SYMBOL SEGNO}", "\ue047"):
        signs.segno = True


def program_of(name: str) -> int:
    """The General MIDI program that a part's name suggests, or else the piano's."""
    name = name.lower()
    return next((program for names, program in PROGRAM_NAMES if names.search(name)), 0)


def score_tags(found: Mapping[str, str | None]) -> dict[str, str]:
    """Each on one line. A movement's title is the title too, if the work has none."""
    tags = {name: " ".join(text.split()) for name, text in found.items() if text and text.strip()}
    if "movement" in tags and tags.setdefault("title", tags["movement"]) == tags["movement"]:
        del tags["movement"]
    return tags
