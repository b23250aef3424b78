"""Keys as people write them: `Am`, `A minor`, `F♯ min`, `D dorian`."""

import re
from typing import NamedTuple

LETTER_SEMITONES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
ACCIDENTAL_SEMITONES = {"": 0, "#": 1, "♯": 1, "sharp": 1, "b": -1, "♭": -1, "flat": -1}
SAME_MODES = {"m": "min", "aeo": "min", "ion": "maj"}
KEY = re.compile(
    r"(?:(?P<letter>[a-g])[ -]?(?P<accidental>[#♯b♭]|sharp|flat|) ?)?"
    r"(?:(?P<mode>m$|maj|min|ion|dor|phr|lyd|mix|aeo|loc)[a-z]*)?"
)


class KeyName(NamedTuple):
    """Either part is None if it was left out."""

    tonic: int | None  # semitones above C
    mode: str | None  # its first three letters

    def includes(self, key: "KeyName") -> bool:
        """Whether a key has the parts that this name gives."""
        return self.tonic in (None, key.tonic) and self.mode in (None, key.mode)

    def completed(self) -> "KeyName":
        """A tonic alone is a major key."""
        return KeyName(self.tonic, self.mode or "maj")


def parse_key(text: str) -> KeyName | None:
    """Of text in lower case. None if it names no key."""
    if not text or not (found := KEY.fullmatch(text)):
        return None
    tonic = None
    if found["letter"]:
        tonic = (LETTER_SEMITONES[found["letter"]] + ACCIDENTAL_SEMITONES[found["accidental"]]) % 12
    return KeyName(tonic, SAME_MODES.get(found["mode"], found["mode"]))
