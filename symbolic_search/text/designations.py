"""Numbers and keys, which tell pieces apart: No. 9 is no misspelling of No. 5."""

import re

# All of these read folded text.
NUMBER = re.compile(r"(?<![0-9])0*([0-9]+)")
UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = {"x" * (number // 10) + UNITS[number % 10]: str(number) for number in range(1, 40)}
SIGNS = {"": "", "#": "#", " sharp": "#", "b": "b", " flat": "b"}
MODES = {"major": "major", "dur": "major", "minor": "minor", "moll": "minor"}
# "In a" is a key only before a sign or a mode.
TONIC = re.compile(
    r"\b(?:in (?!a (?!flat|sharp|major|minor))|(?=\S+ (?:flat |sharp )?(?:major|minor|dur|moll)\b))"
    r"([a-g])(#| sharp| flat|b|)(?!\S)"
)


def contradicts(query: str, text: str) -> bool:
    """Whether each of two folded texts names a number, a tonic or a mode that the other lacks."""
    for named in (_numbers, _tonics, _modes):
        if asked := named(query):
            written = named(text)
            if asked - written and written - asked:
                return True
    return False


def _numbers(text: str) -> set[str]:
    return {*NUMBER.findall(text), *(ROMAN[word] for word in text.split() if word in ROMAN)}


def _tonics(text: str) -> set[str]:
    return {letter + SIGNS[sign] for letter, sign in TONIC.findall(text)}


def _modes(text: str) -> set[str]:
    return {MODES[word] for word in text.split() if word in MODES}
