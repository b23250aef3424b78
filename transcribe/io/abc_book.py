"""The tunes of an ABC file, and what their fields say."""

import html
import re
import unicodedata
from typing import NamedTuple

from songsearch._transcribe.io.abc_first_release import first_release_text
from songsearch._transcribe.io.abc_prose import (
    ANNOTATION,
    BAR_LINE,
    NOTE_LETTER,
    RARE_LETTER,
    is_prose,
)
from songsearch._transcribe.io.text import decode_text

FIELD = re.compile(r"([A-Za-z+]):(?:(?![|:])|(?<=[wWs]:))[ \t]*(.*)")
COMMENT = re.compile(r"(?<!\\)%.*")
SYMBOL_DEFINITION = re.compile(r"U:\s*([H-Wh-w~])\s*=\s*(\S.*)")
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
    former_text: str  # what `text` was in release 0.1
    number: int | None = None  # its `X:` field, by which its book refers to it

    @property
    def text(self) -> str:
        return self.defaults + self.own


def split_book(data: bytes) -> list[Tune]:
    """The tunes of an ABC file, in order."""
    head, tunes, numbers = book_sections(data)
    defaults = re.findall(r"(?m)^[CLMOR]:.*", head)
    symbols = {symbol for symbol, _ in SYMBOL_DEFINITION.findall(head)}
    book = []
    for section, number in zip(tunes, numbers, strict=True):
        lines = _own_lines(section, symbols)
        own = "\n".join(lines) + "\n"
        former_text = first_release_text(section, defaults)
        book.append(Tune(_inherited(lines, defaults), own, former_text, number))
    return book


def book_sections(data: bytes) -> tuple[str, list[str], list[int | None]]:
    """The file's header, all that follows each `X:` line, and the numbers on those lines.

    With no such line, the file is one tune.
    """
    text = "\n".join(line.strip() for line in decode_text(data).splitlines())
    head, *parts = re.split(r"(?m)^X:[ \t]*([0-9]{0,9}).*\n", text)
    numbers = [int(digits) if digits else None for digits in parts[::2]]
    return head, parts[1::2] or [head], numbers or [None]


def abc_tunes(data: bytes) -> list[str]:
    """Each tune's text, as `read_abc` takes it."""
    return [tune.text for tune in split_book(data)]


def _own_lines(text: str, symbols: set[str]) -> list[str]:
    """A tune's fields and music. `symbols` are the letters that are defined as decorations."""
    lines: list[str] = []
    last_barred = ""
    in_body = in_text_block = follows_blank = blank_since_music = False
    for written in text.splitlines():
        if written.startswith(("%%begintext", "%%endtext")):
            in_text_block = written.startswith("%%begin")
        line = COMMENT.sub("", written).strip()
        if FIELD.match(line):
            lines.append(line)
            in_body = in_body or line.startswith("K:")
            blank_since_music = blank_since_music and not line.startswith(("K:", "V:", "P:"))
            if defined := SYMBOL_DEFINITION.match(line):
                symbols = symbols | {defined[1]}
        elif line:
            bare = ANNOTATION.sub("", line)
            if symbols:
                bare = bare.translate(dict.fromkeys(map(ord, symbols), "~"))
            if not in_body or not NOTE_LETTER.search(bare):
                # It is not played. A stray mark stays, since tracks are known by this text.
                is_text = len(RARE_LETTER.findall(bare)) > 1 and not (in_body and "|" in bare)
            else:
                is_text = in_text_block or is_prose(
                    bare, last_barred, after_blank=blank_since_music
                )
                if not is_text:
                    blank_since_music = False
                    last_barred = bare if BAR_LINE.search(bare) else last_barred
            if not is_text:
                lines.append(line)
            elif in_body and follows_blank and not in_text_block:
                break
        follows_blank = not written
        blank_since_music = blank_since_music or follows_blank
    return lines


def _inherited(lines: list[str], defaults: list[str]) -> str:
    """A unit or metre that is first set after some music has the file's default until then."""
    named: set[str] = set()
    has_music = False
    for line in lines if defaults else ():
        if not FIELD.match(line):
            has_music = "K:" in named
        elif not (has_music and line.startswith(("L:", "M:"))):
            named.add(line[:2])
    return "".join(f"{line}\n" for line in defaults if line[:2] not in named)


def joined_lines(tune: str) -> list[str]:
    """A tune's lines, with each `+:` line added to the field that it continues."""
    lines: list[list[str]] = []
    for line in tune.splitlines():
        if not line.startswith("+:"):
            lines.append([line])
        elif lines and FIELD.match(lines[-1][0]):
            lines[-1].append(line[2:].strip())
    return [" ".join(parts) for parts in lines]


def abc_tags(tune: str) -> dict[str, str]:
    """The tune's title, composer and other fields, as plain text."""
    tags: dict[str, str] = {}
    fields = [field.groups() for field in map(FIELD.match, joined_lines(tune)) if field]
    for letter, value in fields:
        if letter in TAGS and value:
            tags.setdefault(TAGS[letter], unescaped(value))
    if others := [unescaped(value) for letter, value in fields if letter == "T"][1:]:
        tags["other_titles"] = "; ".join(others)
    return tags


def unescaped(text: str) -> str:
    """Text with its backslash mnemonics and HTML entities as the letters that they stand for."""
    if text.isascii() and "\\" not in text and "&" not in text:
        return text
    text = re.sub(r"\\u([0-9a-fA-F]{4})", r"&#x\1;", text)
    text = re.sub(rf"\\({'|'.join(LETTERS)})", lambda match: LETTERS[match[1]], text)
    text = re.sub(r"\\([`'^~\"uvHc])([A-Za-z])", lambda match: match[2] + ACCENTS[match[1]], text)
    return unicodedata.normalize("NFC", html.unescape(text))
