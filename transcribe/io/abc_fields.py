"""What ABC's fields mean for the music. One that cannot be understood changes nothing."""

import re
from dataclasses import dataclass, replace

from songsearch._transcribe.core.errors import TooManyError
from songsearch._transcribe.core.keys import FIFTHS, MODE_FIFTHS, KeySignature, simplest_signature
from songsearch._transcribe.core.limits import MAX_PLAYED_BARS
from songsearch._transcribe.core.written import Metre
from songsearch._transcribe.io.abc_book import unescaped

ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
TONIC_SHARPS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}
MODES = {mode[:3]: mode for mode in MODE_FIFTHS} | {"m": "minor", "aeo": "minor", "ion": "major"}
CLEF_SEMITONES = {"+8": 12, "-8": -12, "+15": 24, "-15": -24}
BAGPIPE_KEY = KeySignature(2, "mixolydian")
COMMON_TIME = Metre(4, 4)
CUT_TIME = Metre(2, 2)
MAX_NUMERATOR = 64
SHORT_BAR_QUARTERS = 3  # under this the default unit is a sixteenth, and else an eighth

RATIO = re.compile(r"(?<![0-9])([1-9][0-9+]{0,8})\)?\s?/\s?([1-9][0-9]{0,2})")
BEATS_A_MINUTE = re.compile(r"(?:=|^)[^0-9=/]*([1-9][0-9]{1,2}(?:\.[0-9]+)?)(?![0-9/])")
UNITS_A_BEAT = re.compile(r"[CL]([1-9]?)\s*=")  # an old form of tempo
PARAMETER = re.compile(
    r'\b(clef|middle|m|transpose|t|octave|name|nm|subname|sname|snm)=\s*("[^"]*"|\S*)',
    re.IGNORECASE,
)
CLEF = re.compile(
    r"\b(?:clef=\s*[a-z]+|treble|alto|tenor|bass|baritone|soprano|mezzo|perc)[1-5]?([+-](?:8|15))?",
    re.IGNORECASE,
)
KEY = re.compile(rf"([a-g])([#b♯♭]?)\s*({'|'.join(MODES.keys() - {'m'})}|m(?![a-z]))?")
KEY_ACCIDENTAL = re.compile(r"(\^{1,2}|_{1,2}|=)([A-Ga-g])(?![a-z])")


@dataclass(frozen=True)
class Settings:
    """All that fields have said to a voice so far."""

    key: KeySignature = KeySignature(0)
    letter_sharps: tuple[int, ...] = (0,) * len(FIFTHS)  # the signature, in the order of FIFTHS
    metre: Metre | None = None
    unit_quarters: float | None = None
    quarters_a_minute: float | None = None
    octave_semitones: int = 0
    clef_semitones: int = 0
    transpose_semitones: int = 0
    is_drum: bool = False
    name: str = ""

    @property
    def unit(self) -> float:
        """The unit note length in quarter notes."""
        is_short = self.metre and self.metre.quarters < SHORT_BAR_QUARTERS
        return self.unit_quarters or (0.25 if is_short else 0.5)

    @property
    def semitones(self) -> int:
        """From written to sounding pitch."""
        return self.octave_semitones + self.clef_semitones + self.transpose_semitones

    @property
    def fifths(self) -> int:
        """The same interval, as steps on the line of fifths."""
        return simplest_signature(7 * self.transpose_semitones)

    @property
    def sounding_key(self) -> KeySignature:
        return self.key._replace(sharps=self.key.sharps + self.fifths).practical

    def after(self, letter: str, value: str) -> "Settings":
        """With one more field applied."""
        if letter == "K":
            return _with_key(_with_parameters(self, value), _without_parameters(value))
        if letter == "V" or (letter == "I" and value.startswith("octave")):
            return _with_parameters(self, value)
        if letter == "M":
            return replace(self, metre=_metre(value) or self.metre)
        if letter == "L" and (quarters := _quarters("1/1" if value == "1" else value)):
            return replace(self, unit_quarters=quarters[0])
        if letter == "Q":
            return replace(
                self, quarters_a_minute=_tempo(value, self.unit) or self.quarters_a_minute
            )
        return self


def _ratios(value: str) -> list[tuple[int, int]]:
    """A numerator may be a sum, as in (2+3)/8."""
    found = RATIO.findall(value)
    return [(sum(int(term or 0) for term in top.split("+")), int(bottom)) for top, bottom in found]


def _quarters(value: str) -> list[float]:
    return [4 * top / bottom for top, bottom in _ratios(value)]


def _metre(value: str) -> Metre | None:
    if ratios := _ratios(value):
        numerator, denominator = ratios[0]
        return Metre(min(numerator, MAX_NUMERATOR), denominator)
    if value.startswith("C"):
        return CUT_TIME if "|" in value else COMMON_TIME
    return None


def _tempo(value: str, unit: float) -> float | None:
    """Quarter notes a minute. A bare number counts quarter notes, as players take it."""
    value = re.sub('"[^"]*"', "", value).strip()
    if not (found := BEATS_A_MINUTE.search(value)):
        return None
    if units := UNITS_A_BEAT.match(value):
        return float(found[1]) * int(units[1] or 1) * unit
    return float(found[1]) * (sum(_quarters(value[: found.start()])) or 1)


def _with_parameters(settings: Settings, value: str) -> Settings:
    unnamed = PARAMETER.sub(lambda found: found[0] if found[1].lower() == "clef" else "", value)
    if clef := CLEF.search(unnamed.replace('"', "")):
        semitones = CLEF_SEMITONES.get(clef[1], 0)
        settings = replace(settings, clef_semitones=semitones, is_drum="perc" in clef[0].lower())
    for written_name, text in PARAMETER.findall(value):
        name, number = written_name.lower(), re.match("[+-]?[0-9]{1,2}", text)
        if name == "octave" and number:
            settings = replace(settings, octave_semitones=12 * int(number[0]))
        elif name in ("transpose", "t") and number:
            settings = replace(settings, transpose_semitones=int(number[0]))
        elif name in ("name", "nm"):
            settings = replace(settings, name=unescaped(text.strip('"').replace("\\n", " ")))
    return settings


def _without_parameters(value: str) -> str:
    return CLEF.sub("", PARAMETER.sub("", value))


def key_name(value: str) -> str:
    """The key of a `K:` field, like "Eb", "F#m" or "D dorian". Empty if it names none."""
    key = _named_key(_without_parameters(value).strip().lower())
    return key.name if key else ""


def _named_key(lower: str) -> KeySignature | None:
    if lower.startswith("hp"):
        return BAGPIPE_KEY
    if lower.startswith("exp") or not (found := KEY.match(lower)):
        return None
    mode = MODES.get(found[3], "major")
    major_sharps = FIFTHS.index(found[1].upper()) - 1 + 7 * TONIC_SHARPS[found[2]]
    return KeySignature(major_sharps - MODE_FIFTHS[mode], mode)


def _with_key(settings: Settings, value: str) -> Settings:
    lower = value.strip().lower()
    key = KeySignature(0) if lower.startswith("none") else _named_key(lower)
    sharps = list(settings.letter_sharps)
    if "exp" in lower:  # only the accidentals that are listed
        sharps = [0] * len(FIFTHS)
    elif key:
        sharps = [(key.sharps - 1 - place) // 7 + 1 for place in range(len(FIFTHS))]
    for accidental, letter in KEY_ACCIDENTAL.findall(value):
        sharps[FIFTHS.index(letter.upper())] = ACCIDENTALS[accidental]
    if "exp" in lower:
        key = KeySignature(sum(sharps))
    return replace(settings, key=key or settings.key, letter_sharps=tuple(sharps))


def part_order(value: str) -> list[str]:
    """A header's `P:` written out, so that A2(BC)2 is AABCBC. Empty if it is only a remark."""
    if not re.fullmatch(r"[A-Z0-9(). \t]+", value):
        return []
    order: list[str] = []
    opened: list[int] = []
    latest = 0  # where the latest letter or bracket starts
    for token in re.findall("[0-9]{1,6}|[A-Z()]", value):
        if token == "(":
            opened.append(latest := len(order))
        elif token == ")":
            latest = opened.pop() if opened else latest
        elif token.isalpha():
            latest = len(order)
            order.append(token)
        elif (more := int(token) - 1) > 0:
            if len(order) + more * (len(order) - latest) > MAX_PLAYED_BARS:
                raise TooManyError(MAX_PLAYED_BARS, "bars, with its repeats")
            order += order[latest:] * more
    return order
