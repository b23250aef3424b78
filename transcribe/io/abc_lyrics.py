"""Put the syllables of ABC's `w:` lines under their notes."""

import re
from typing import NamedTuple

from songsearch._transcribe.io.abc_book import unescaped
from songsearch._transcribe.io.score import Note, Syllable

# A syllable with its hyphen, or a sign that passes a note or a bar.
TOKEN = re.compile(r"(?:\\-|[^\s\-_*|])+-?|[-_*|]")
VERSE_NUMBER = re.compile(r"\A[0-9]+\.~")


class Slot(NamedTuple):
    """A note or chord, which takes one syllable of each verse."""

    bar: int
    note: Note


def slots_needed(line: str) -> int:
    return sum(token != "|" for token in TOKEN.findall(line))


def align(line: str, slots: list[Slot], first: int, verse: int) -> None:
    """Deal a line's syllables to the slots from `first` on. Those left over are dropped."""
    sung: list[tuple[Note, str]] = []
    at = first
    bar = slots[first].bar if first < len(slots) else 0  # that the last token was in
    for token in TOKEN.findall(line.removesuffix("\\").removeprefix("|")):
        if token == "|":
            while at < len(slots) and slots[at].bar <= bar:
                at += 1
            bar = slots[at].bar if at < len(slots) else bar
            continue
        if at >= len(slots):
            break
        if token == "-" and sung:  # a hyphen that stands apart still joins the word
            sung[-1] = (sung[-1][0], sung[-1][1].rstrip())
        elif token not in "-_*":
            sung.append((slots[at].note, _syllable(token)))
        bar = slots[at].bar
        at += 1
    if sung and sung[-1][1].endswith(" ") and not line.endswith("\\"):
        sung[-1] = (sung[-1][0], sung[-1][1].rstrip() + "\n")
    for note, text in sung:
        note.lyrics += (Syllable(text, verse),)


def _syllable(token: str) -> str:
    goes_on = token.endswith("-") and not token.endswith("\\-")
    letters = VERSE_NUMBER.sub("", token[:-1] if goes_on else token)
    letters = unescaped(letters.replace("\\-", "-")).replace("~", " ")
    return letters if goes_on else letters + " "
