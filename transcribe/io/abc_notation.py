"""Read one ABC tune, by version 2.1 of the standard, as it would be played.

music21's reader drops notes after `::` and fermatas, ignores inline keys, and plays voices and
plain repeats at the wrong time; tune books are full of all of these.
"""

import re
from dataclasses import dataclass, replace

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.errors import TooManyError
from songsearch._transcribe.core.limits import MAX_PLAYED_BARS, MAX_SCORE_NOTES
from songsearch._transcribe.core.written import LyricLine, SungSyllable
from songsearch._transcribe.io import abc_lyrics
from songsearch._transcribe.io.abc_book import (
    FIELD,
    SYMBOL_DEFINITION,
    abc_tags,
    joined_lines,
    unescaped,
)
from songsearch._transcribe.io.abc_fields import Settings, key_name, part_order
from songsearch._transcribe.io.abc_prose import DECORATION, INLINE_FIELD, QUOTED, without_remarks
from songsearch._transcribe.io.abc_voice import (
    LENGTH,
    TOLERANCE_QUARTERS,
    Voice,
    heads,
    length,
    share_directions,
)
from songsearch._transcribe.io.performance import MAX_PARTS, play
from songsearch._transcribe.io.score import Bar, Part, Score

FIRST_VOICE = "1"  # has the music that comes before any `V:`
MAX_VERSES = 99
LONG_LYRICS_RATIO = 1.5  # syllables to a line's notes, past which they are for several lines
# Decorations that steer the play, by how their names start in lower-case letters.
DIRECTIONS = {
    "segno": "segno", "coda": "coda", "fine": "fine", "dacoda": "to_coda", "tocoda": "to_coda",
    "dc": "da_capo", "dacapo": "da_capo", "ds": "dal_segno", "dalsegno": "dal_segno",
}  # fmt: skip
# Once decorations are taken out of a line, a private-use character marks each direction.
MARKS = {name: chr(0xE000 + i) for i, name in enumerate(dict.fromkeys(DIRECTIONS.values()))}
MARKED = {mark: name for name, mark in MARKS.items()}
NO_MARKS = dict.fromkeys(map(ord, MARKED))
NO_NOTE_LETTERS = dict.fromkeys(map(ord, "ABCDEFGabcdefg"))
DEFAULT_SYMBOLS = {ord("S"): MARKS["segno"], ord("O"): MARKS["coda"]}
DIRECTION = re.compile(f"({'|'.join(DIRECTIONS)})(al|$)")

FIELD_OR_QUOTED = re.compile(f"({INLINE_FIELD})|{QUOTED}")
ORNAMENT = re.compile(DECORATION)
OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[\^_=]{0,2}[A-Ga-g][,'0-9/]*){2,})\+")
SECTION_NAME = re.compile(r"[A-Z](?![A-Za-z.])")
NOTE_AHEAD = re.compile(r"[^|:A-Ga-gxzXZ]{0,20}[A-Ga-gxzXZ]")
TOKEN = re.compile(
    rf"""(?P<note>(?:\^{{1,2}}|_{{1,2}}|=)?[A-Ga-g][,']*{LENGTH})
    |(?P<bar_line>(?:\[[|:]|\||::|:\ ?\||:\[\||:\])(?:\[[|:]|[:|\]])*|(?<!\S):)
    |(?:\[|(?<=[|:]))(?P<ending>[1-9][0-9]?(?:[,-][1-9][0-9]?)*)
    |\((?P<tuplet>(?:1[0-9]|[2-9])(?::[0-9]{{0,2}}){{0,2}})
    |(?P<chord>\[[^\]|\[]+\]{LENGTH})
    |[zx](?P<rest>{LENGTH})
    |[ZX](?P<rest_bars>[0-9]{{0,4}})
    |(?P<tie>-)
    |(?P<broken_rhythm>>{{1,3}}|<{{1,3}})
    |\{{(?P<grace_notes>[^{{}}|]*)\}}
    |(?P<overlay>\(&|&\)|&+)
    |(?P<direction>[{"".join(MARKED)}])""",
    re.VERBOSE,
)


def read_abc(tune: str) -> Music:
    """`tune` is one that abc_book.abc_tunes gave. Each voice is an instrument.

    Raises UnreadableError past the limits on a score's size.
    """
    reader = _Reader()
    for line in joined_lines(tune):
        reader.read_line(line)
    tags = abc_tags(tune)
    if "key" in tags:
        tags["key"] = key_name(tags["key"])
    music = play(reader.score(tags))
    written = music.written
    if not any(voice.settings.metre for voice in reader.voices.values()):
        written = replace(written, metres={})  # 4/4 was only assumed, to count beats
    if reader.words:  # `W:` lines have no place in the music
        verse = max((line.verse for line in written.lyrics), default=0) + 1
        words = [LyricLine((SungSyllable(0.0, f"{text}\n"),), 0, verse) for text in reader.words]
        written = replace(written, lyrics=written.lyrics + words)
    return replace(music, written=written)


@dataclass
class _Singing:
    """Which of a voice's slots the next `w:` line is for."""

    line_start: int = 0  # of its last line of music
    first: int = 0  # of the last `w:` line
    stop: int = 0
    verse: int = 0


class _Reader:
    def __init__(self) -> None:
        self.voices: dict[str, Voice] = {}
        self.words: list[str] = []
        self._header = Settings()
        self._in_body = False
        self._declared: dict[str, list[str]] = {}  # what the header says of each voice
        self._name: str | None = None  # of the current voice
        self._symbols = dict(DEFAULT_SYMBOLS)
        self._order: list[str] = []
        self._section: str | None = None  # a label that no music has followed yet
        self._singing: dict[str | None, _Singing] = {}
        self._is_continued = False
        self._line_voices: set[str | None] = set()  # that have music in this line
        self._bar_count = 0
        self._note_count = 0
        self._common_sections: list[tuple[str, float]] = []  # each name and its written place

    def read_line(self, line: str) -> None:
        if found := FIELD.match(line):
            self._field(found[1], found[2].strip())
        elif self._in_body:
            if not self._is_continued:
                self._line_voices.clear()
            self._is_continued = line.endswith("\\")
            music = []
            for place, piece in enumerate(FIELD_OR_QUOTED.split(line)):
                if place % 2 == 0:
                    music.append(piece)
                elif piece:
                    self._music("".join(music))
                    music.clear()
                    self._field(piece[1], piece[3:-1].strip())
            self._music("".join(music))

    def score(self, tags: dict[str, str]) -> Score:
        if self._common_sections:
            self._line_up()
        voices = (self.voices[name] for name in self._declared | self.voices if name in self.voices)
        parts = [
            Part(bars, voice.settings.name, is_drum=voice.settings.is_drum)
            for voice in voices
            if (bars := [bar for bar in voice.bars if bar.quarters > 0])
        ]
        lengths = {tuple(round(bar.quarters / TOLERANCE_QUARTERS) for bar in p.bars) for p in parts}
        if len(lengths) > 1:
            share_directions([part.bars for part in parts])
        return Score(parts, tags, self._order, shares_bars=len(parts) > 1 and len(lengths) == 1)

    def _field(self, letter: str, value: str) -> None:
        if letter == "V":
            name, _, parameters = " ".join(value.split()).partition(" ")
            self._voice_field(name, parameters)
        elif letter == "P" and not self._in_body:
            self._order = part_order(value)
        elif letter == "P" and (found := SECTION_NAME.match(value)):
            self._section = found[0]
        elif letter == "U" and (defined := SYMBOL_DEFINITION.match(f"U:{value}")):
            self._symbols[ord(defined[1])] = _mark(defined[2])
        elif letter == "W" and value:
            self.words.append(unescaped(value))
        elif letter == "w" and self._name in self.voices:
            self._lyrics(value)
        elif letter in "KLMQI" and self._name in self.voices:
            voice = self._voice()
            voice.apply(voice.settings.after(letter, value))
        elif letter in "KLMQI":  # before any voice has begun, a field is for all
            self._header = self._header.after(letter, value)
            self._in_body = self._in_body or letter == "K"
            if self._in_body and self._header.metre:  # a later metre leaves the unit as it is
                self._header = replace(self._header, unit_quarters=self._header.unit)

    def _voice_field(self, name: str, parameters: str) -> None:
        if not self._in_body:
            self._declared.setdefault(name, []).append(parameters)
            return
        if self._section and self._order:  # a label just before a `V:` is for all voices
            self._common_sections.append((self._section, self._line_up()))
            for voice in self.voices.values():
                voice.section(self._section)
            self._section = None
        self._name = name
        voice = self._voice()
        if parameters:
            voice.apply(voice.settings.after("V", parameters))

    def _voice(self) -> Voice:
        """The current voice, which begins if need be."""
        if self._name is None:
            self._name = next(iter(self._declared), FIRST_VOICE)
        if self._name not in self.voices:
            if len(self.voices) >= MAX_PARTS:
                raise TooManyError(MAX_PARTS, "parts")
            settings = replace(self._header, unit_quarters=self._header.unit)
            for parameters in self._declared.get(self._name, ()):
                settings = settings.after("V", parameters)
            voice = self.voices[self._name] = Voice(settings, self._new_bar)
            self._singing[self._name] = _Singing()
            rested = 0.0
            for section, place in self._common_sections:
                voice.rest_for(place - rested)
                voice.section(section)
                rested = place
        return self.voices[self._name]

    def _new_bar(self) -> Bar:
        self._bar_count += 1
        if self._bar_count > MAX_PLAYED_BARS:
            raise TooManyError(MAX_PLAYED_BARS, "bars")
        return Bar()

    def _line_up(self) -> float:
        """Let each voice rest until the longest one ends. Returns that place."""
        end = max((voice.quarters for voice in self.voices.values()), default=0.0)
        for voice in self.voices.values():
            voice.rest_for(end - voice.quarters)
        return end

    def _music(self, text: str) -> None:
        if not text.strip():
            return
        voice = self._voice()
        if self._section:
            voice.section(self._section)
            self._section = None
        if self._name not in self._line_voices:
            self._line_voices.add(self._name)
            self._singing[self._name].line_start = len(voice.slots)
        if "+" in text:
            text = OLD_CHORD.sub(r"[\1]", text)
        text = ORNAMENT.sub(lambda found: _mark(found[0]), text.translate(NO_MARKS))
        text = without_remarks(text.translate(self._symbols))
        self._note_count += len(text) - len(text.translate(NO_NOTE_LETTERS))
        if self._note_count > MAX_SCORE_NOTES:
            raise TooManyError(MAX_SCORE_NOTES, "notes")
        _read_tokens(text, voice)

    def _lyrics(self, line: str) -> None:
        """They are for the last line of music or, if far too many, for all that has none."""
        slots, singing = self._voice().slots, self._singing[self._name]
        if len(slots) > singing.stop:
            first = max(singing.line_start, singing.stop)
            fits = abc_lyrics.slots_needed(line) <= (len(slots) - first) * LONG_LYRICS_RATIO
            singing.first = first if fits else singing.stop
            singing.stop, singing.verse = len(slots), 0
        singing.verse += 1
        if singing.verse <= MAX_VERSES:
            abc_lyrics.align(line, slots, singing.first, singing.verse)


def _mark(decoration: str) -> str:
    """Empty unless the decoration is a direction, such as !D.C.!."""
    found = DIRECTION.match(re.sub("[^a-z]", "", decoration.lower()))
    return MARKS[DIRECTIONS[found[1]]] if found else ""


def _read_tokens(text: str, voice: Voice) -> None:
    for token in TOKEN.finditer(text):
        kind = token.lastgroup or ""
        value = token[kind]
        if kind == "note":
            voice.chord(heads(value))
        elif kind == "bar_line":
            voice.bar_line(value)
        elif kind == "broken_rhythm":
            voice.broken_rhythm(value)
        elif kind == "tie":
            voice.tie()
        elif kind == "rest":
            voice.rest(length(value))
        elif kind == "rest_bars":
            voice.rest_bars(int(value or 1))
        elif kind == "chord":
            inside, _, units = value.partition("]")
            if written := heads(re.sub(r"\{[^{}]*\}|[()]", "", inside)):
                voice.chord(written, length(units))
        elif kind == "tuplet":
            voice.tuplet(value)
        elif kind == "ending":
            voice.ending(value)
        elif kind == "grace_notes":
            voice.grace_notes(heads(value))
        elif kind == "overlay":
            voice.overlay(value)
        else:
            voice.direction(MARKED[value], at_bar_line=not NOTE_AHEAD.match(text, token.end()))
