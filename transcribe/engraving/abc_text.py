"""Titles, names and lyrics in ABC, escaped so that they stay text."""

import html

from songsearch._transcribe.engraving.sheet import Lyric

FIELD_ESCAPES = str.maketrans({"\\": r"\u005c", "%": r"\%"})
LYRIC_ESCAPES = str.maketrans(
    {" ": "~", "-": r"\-"} | {sign: rf"\u{ord(sign):04x}" for sign in "_*|~"}
)
NO_SYLLABLE = "* "


def escaped(text: str) -> str:
    """An ampersand is left alone unless it could be read as the start of an entity."""
    if html.unescape(text) != text:
        text = text.replace("&", "&amp;")
    return text.translate(FIELD_ESCAPES)


def quoted(text: str) -> str:
    return '"' + escaped(text.replace('"', "'")) + '"'


def lyric_lines(notes: list[list[Lyric]]) -> list[str]:
    """A `w:` line for each verse, from the syllables under each note of a line of music.

    With no words it is one empty line, or readers would put later words under these notes.
    """
    if not notes:
        return []
    verses = max((lyric.verse for lyrics in notes for lyric in lyrics), default=1)
    return [
        "w:" + "".join(_syllable(lyrics, verse) for lyrics in notes).rstrip(NO_SYLLABLE)
        for verse in range(1, verses + 1)
    ]


def _syllable(lyrics: list[Lyric], verse: int) -> str:
    lyric = next((lyric for lyric in lyrics if lyric.verse == verse and lyric.text), None)
    if lyric is None:
        return NO_SYLLABLE
    return escaped(lyric.text).translate(LYRIC_ESCAPES) + (" " if lyric.ends_word else "-")
