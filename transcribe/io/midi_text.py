"""A MIDI file's track names, title and lyrics.

Lyrics are lyric events, or in a karaoke (.kar) file text events. There, `@T` lines give the title
and the artist, and a syllable that starts with a slash or backslash starts a line.
"""

import re
from collections import Counter
from dataclasses import dataclass

from songsearch._transcribe.io.embedded_text import decode_strings
from songsearch._transcribe.io.midi_events import Event

TEXT = 0x01
TRACK_NAME = 0x03
LYRIC = 0x05
KARAOKE_HEADER = re.compile(rb"@[KLT]")
KARAOKE_TAGS = ("title", "artist")
LINE_START = re.compile(r" *[/\\\r\n]")
LINE_END = re.compile(r"[/\r\n] *\Z")
MARKS = " /\\\r\n"
HYPHENS = ("-", "_")


@dataclass(frozen=True)
class MidiText:
    tags: dict[str, str]
    track_names: dict[int, str]
    syllables: list[str]  # as SungSyllable has them
    syllable_ticks: list[int]
    lyrics_track: int | None


def read_text(metas: list[Event]) -> MidiText:
    """What a file's meta events say in words."""
    names: dict[int, bytes] = {}
    for _, track, _, kind, _, data in metas:
        if kind == TRACK_NAME:
            names.setdefault(track, data)
    texts = [event for event in metas if event[3] == TEXT]
    titles = [data[2:] for *_, data in texts if data.startswith(b"@T")]
    sung = _fullest_track([event for event in metas if event[3] == LYRIC])
    if any(KARAOKE_HEADER.match(data) for *_, data in texts):
        sung = max(_karaoke_syllables(texts), sung, key=len)

    words = decode_strings([*titles, *(data for *_, data in sung)])
    tags = zip(KARAOKE_TAGS, map(str.strip, words[: len(titles)]), strict=False)
    ticks, syllables = _syllables([tick for tick, *_ in sung], words[len(titles) :])
    return MidiText(
        tags={name: value for name, value in tags if value},
        track_names=dict(
            zip(names, map(str.strip, decode_strings([*names.values()])), strict=True)
        ),
        syllables=syllables,
        syllable_ticks=ticks,
        lyrics_track=sung[0][1] if sung else None,
    )


def _fullest_track(events: list[Event]) -> list[Event]:
    """Each voice of a choir has the same words, and other tracks have notices or chords."""
    counts = Counter(track for _, track, *_ in events)
    fullest = max(counts, key=counts.__getitem__, default=None)
    return [event for event in events if event[1] == fullest]


def _karaoke_syllables(texts: list[Event]) -> list[Event]:
    unheaded = [event for event in texts if not event[5].startswith(b"@")]
    lined = {track for _, track, *_, data in unheaded if data.startswith((b"/", b"\\"))}
    return _fullest_track([event for event in unheaded if event[1] in lined or not lined])


def _syllables(ticks: list[int], texts: list[str]) -> tuple[list[int], list[str]]:
    """Move each space or line break to the end of the syllable before it."""
    # Notation programs write no spaces, and a hyphen where a word goes on.
    is_spaced = any(text.strip(MARKS) and text != text.strip(" ") for text in texts)
    is_hyphenated = not is_spaced and any(text.endswith(HYPHENS) for text in texts)
    is_wordwise = is_hyphenated or not (is_spaced or any(map(LINE_START.match, texts)))
    kept_ticks: list[int] = []
    syllables: list[str] = []
    for tick, text in zip(ticks, texts, strict=True):
        if syllables and LINE_START.match(text):
            syllables[-1] = syllables[-1].rstrip() + "\n"
        elif syllables and text.startswith(" ") and not syllables[-1][-1].isspace():
            syllables[-1] += " "
        if not (syllable := text.strip(MARKS).rstrip("".join(HYPHENS))):
            continue
        if LINE_END.search(text):
            syllable += "\n"
        elif (is_wordwise or text.endswith(" ")) and not text.rstrip().endswith(HYPHENS):
            syllable += " "
        kept_ticks.append(tick)
        syllables.append(syllable)
    return kept_ticks, syllables
