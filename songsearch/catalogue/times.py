"""Times as people write them."""

import re

from songsearch._transcribe.core.errors import InputError

TIME = re.compile(r"(?:(?:([0-9]{1,3}):)?([0-9]{1,4}):)?([0-9]{1,7}(?:[.,][0-9]+)?) ?s?")


def parse_seconds(text: str) -> float:
    """Seconds from `90`, `90.5 s`, `90,5`, `1:30` or `1:02:03.5`. Raises InputError."""
    if not (time := TIME.fullmatch(text.lower())):
        raise InputError(f"cannot read the time {text!r}: write seconds, or like 1:02:03.5")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
