"""How much each description of a note counts, as a user sets it."""

import re
from typing import NamedTuple

from songsearch._transcribe.core.errors import InputError

MAX_WEIGHT = 10


class Weights(NamedTuple):
    """Multiples of the fitted costs."""

    interval: float = 1
    contour: float = 1
    rhythm: float = 1
    metre: float = 1
    degree: float = 1
    salience: float = 1


PRESETS = {
    "default": Weights(),
    "pitch": Weights(rhythm=0, metre=0, salience=0),
    "rhythm": Weights(interval=0, contour=0, rhythm=2, metre=2, degree=0),
    "contour": Weights(interval=0, contour=4, degree=0),
    "tonal": Weights(degree=6),
}
SPELLINGS = {"meter": "metre", "duration": "rhythm"}
EQUALS = re.compile(r"\s*[=:]\s*")
ITEM = re.compile(r"[^\s,;]+")
NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")


def parse_weights(text: str) -> Weights:
    """A preset's name, `name=number` pairs, or both, such as `pitch,contour=2`.

    Raises InputError with a message for the user.
    """
    weights = Weights()
    for item in ITEM.findall(EQUALS.sub("=", text.lower())):
        name, equals, number = item.partition("=")
        name = SPELLINGS.get(name, name)
        if not equals and name in PRESETS:
            weights = PRESETS[name]
        elif name not in Weights._fields or not equals:
            raise InputError(
                f"cannot read the weight {item!r}: give NAME=NUMBER with a name from "
                f"{', '.join(Weights._fields)}, or a preset from {', '.join(PRESETS)}"
            )
        elif NUMBER.fullmatch(number) and float(number) <= MAX_WEIGHT:
            weights = weights._replace(**{name: float(number)})
        else:
            raise InputError(f"the weight {name} must be a number from 0 to {MAX_WEIGHT}")
    if not (weights.interval or weights.contour or weights.rhythm):
        raise InputError("one of the weights interval, contour and rhythm must be above 0")
    return weights
