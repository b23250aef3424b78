"""The tunes of an ABC file, and what their fields say."""

import html
import re
import unicodedata
from typing import NamedTuple

from songsearch._transcribe.io.text import decode_text

FIELD = re.compile(r"([A-Za-z+]):(?![|:])[ \t]*(.*)")
ANNOTATION = re.compile(r'"[^"]*"|![^!\s|]*!|\+[^+\s|]*\+|\[[A-Za-z]:[^\]]*\]')
TAGS = {
    "T": "title", "C": "composer", "O": "origin", "R": "rhythm", "S": "source", "B": "book",
    "K": "key", "M": "metre",
}  # fmt: skip
ACCENTS = dict(
    zip("`'^~\"uvHc", "\u0300\u0301\u0302\u0303\u0308\u0306\u030c\u030b\u0327", strict=True)
)
LETTERS = {
    "aa": "å", "AA": "Å", "ae": "æ", "AE": "Æ", "oe": "œ", "OE": "Œ", "ss": "ß", "/o": "ø",
    "/O": "Ø", "%": "%", "&": "&",
}  # fmt: skip


class Tune(NamedTuple):
    """Its fields and music, without its number or comments."""

    defaults: str  # the fields that it takes from the file's header
    own: str

    @property
    def text(self) -> str:
        return self.defaults + self.own


def split_book(data: bytes) -> list[Tune]:
    """The tunes of an ABC file, in order."""
    text = "\n".join(line.strip() for line in decode_text(data).splitlines())
    head, *tunes = re.split(r"(?m)^X:.*\n", text)
    defaults = re.findall(r"(?m)^[CLMOR]:.*", head)
    return [_tune(tune, defaults) for tune in tunes or [head]]


def abc_tunes(data: bytes) -> list[str]:
    """Each tune's text, as `read_abc` takes it."""
    return [tune.text for tune in split_book(data)]


def _tune(text: str, defaults: list[str]) -> Tune:
    lines: list[str] = []
    after_blank = False
    for line in text.splitlines():
        bare = re.sub(r"(?<!\\)%.*", "", line).strip()
        # No note or decoration is written with these letters, and hardly a sentence without.
        if not FIELD.match(bare) and len(re.findall("[h-tw]", ANNOTATION.sub("", bare))) > 1:
            if after_blank and any(kept.startswith("K:") for kept in lines):
                break
        elif bare:
            lines.append(bare)
        after_blank = not line
    named = {line[:2] for line in lines}
    inherited = "".join(f"{line}\n" for line in defaults if line[:2] not in named)
    return Tune(inherited, "\n".join(lines) + "\n")


def abc_tags(tune: str) -> dict[str, str]:
    """The tune's title, composer and other fields, as plain text."""
    tags: dict[str, str] = {}
    fields = [field.groups() for field in map(FIELD.match, tune.splitlines()) if field]
    for letter, value in fields:
        if letter in TAGS and value:
            tags.setdefault(TAGS[letter], _unescaped(value))
    if others := [_unescaped(value) for letter, value in fields if letter == "T"][1:]:
        tags["other_titles"] = "; ".join(others)
    return tags


def _unescaped(text: str) -> str:
    text = re.sub(r"\\u([0-9a-fA-F]{4})", r"&#x\1;", text)
    text = re.sub(rf"\\({'|'.join(LETTERS)})", lambda match: LETTERS[match[1]], text)
    text = re.sub(r"\\([`'^~\"uvHc])([A-Za-z])", lambda match: match[2] + ACCENTS[match[1]], text)
    return unicodedata.normalize("NFC", html.unescape(text))
