"""Fold text so that case, accents, punctuation and line breaks do not count.

Only Latin letters become ASCII. Transliterating other scripts would confuse their homophones.
"""

import re
import unicodedata
from collections.abc import Callable

from anyascii import anyascii

APOSTROPHES = "'’‘ʼ`´′"
SPELLED_OUT = {"&": " and ", "#": "#", "♯": "#", "♭": "b"}  # C# is not C
# Accents, and the vowel points of Hebrew and Arabic. In other scripts a mark makes another letter.
OPTIONAL_MARK = re.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u064b-\u065f]")
DOT_IN_ACRONYM = re.compile(r"\.(?<=\b[^\W\d]\.)(?=[^\W\d]\b)")
NUMBER_SIGN = re.compile(r"#(?<![a-g]#)")  # one that follows no note's name
# Thai, Lao, kana and Chinese characters, which are written without spaces; and Hangul, which joins
# particles and compounds to a word.
UNSPACED_LETTER = re.compile(
    "([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff])"
)
SPACES = re.compile("  +")


class _Translation(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __init__(self, translate: Callable[[str], str]) -> None:
        self._translate = translate

    def __missing__(self, code: int) -> str:
        self[code] = self._translate(chr(code))
        return self[code]


def _plain_letter(letter: str) -> str:
    if unicodedata.name(letter, "").startswith("LATIN"):
        return anyascii(letter).lower()
    bare = OPTIONAL_MARK.sub("", unicodedata.normalize("NFD", letter))
    return unicodedata.normalize("NFC", bare)


def _unpunctuated(character: str) -> str:
    category = unicodedata.category(character)
    if character in APOSTROPHES or category == "Cf":  # such as a soft hyphen
        return ""
    return character if category[0] in "LMN" else SPELLED_OUT.get(character, " ")


_PLAIN_LETTERS = _Translation(_plain_letter)
_UNPUNCTUATED = _Translation(_unpunctuated)


def fold_letters(text: str) -> str:
    """In lower case and without accents: `Céline` is `celine`. Punctuation stays."""
    if text.isascii():
        return text.lower()
    text = text.replace("´", "'")  # which NFKC would turn into a space and an accent
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN_LETTERS)


def fold(text: str) -> str:
    """As `fold_letters`, with one space for each run of punctuation, also at the ends.

    `Don’t, R.E.M.` is `dont rem `.
    """
    text = DOT_IN_ACRONYM.sub("", fold_letters(text)).translate(_UNPUNCTUATED)
    return SPACES.sub(" ", NUMBER_SIGN.sub(" ", text))


def folded_words(text: str) -> list[str]:
    """The words of `fold`. In a script without spaces, each character is a word."""
    folded = fold(text)
    return (folded if folded.isascii() else UNSPACED_LETTER.sub(r" \1 ", folded)).split()
