"""Read Humdrum files. Each `**kern` spine is a part; the rightmost is the top of the score."""

import html
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from songsearch._transcribe.core.errors import TooManyError, UnreadableError
from songsearch._transcribe.core.keys import FIFTHS, MODE_FIFTHS, KeySignature
from songsearch._transcribe.core.limits import MAX_PART_BARS, MAX_PARTS, MAX_SCORE_NOTES
from songsearch._transcribe.core.written import Signs
from songsearch._transcribe.io import marks
from songsearch._transcribe.io.score import Bar, Note, Part, Score, Syllable, join_movements

TOLERANCE_QUARTERS = 1e-6
MAX_CACHED_TOKENS = 4096
MAX_TEXT_CHARACTERS = 500  # that are read of a title's template or a layout comment
MAX_SPINES = 4 * MAX_PARTS
LYRIC_KINDS = ("**text", "**silbe")
REFERENCE = re.compile(r"!!!([^:@\s]{1,40})(@{0,2})[^:\s]{0,20}:(.*)")
PLACEHOLDER = re.compile(r"@\{([^{}@]*)[^{}]*\}")
RECIPROCAL = re.compile(r"([0-9]{1,6})(?:%([0-9]{1,6}))?")
PITCH = re.compile(r"([A-Ga-g])\1*")
KEY = re.compile(r"\*([A-Ga-g])([#-]?):([a-z]*)")
METRE = re.compile(r"\*M([0-9+]+)/([0-9]+)")
LAYOUT_TEXT = re.compile(r"!LO:TX.*?:t=([^:]*)")
TAGS = {"OTL": "title", "OMD": "movement", "COM": "composer", "LYR": "lyricist", "LAR": "arranger"}


class _Tone(NamedTuple):
    quarters: float
    pitch: int
    sharps: int
    tied: bool
    ends_tie: bool


@dataclass
class _Spine:
    kind: str  # like "**kern"; empty for a new spine until it is named
    part: Part | None = None  # that it plays, or whose lyrics it holds
    verse: int = 0
    end: float = 0.0  # of its latest note or rest, from the start of the bar


def read_kern(text: str) -> Score:
    """Several sets of spines in one file are played in turn."""
    movements: list[Score] = []
    reader = _Reader()
    lines = re.split(r"\r\n?|\n", text)
    for line_number, line in enumerate(lines, 1):
        line = line.strip()
        if line.startswith("!"):
            reader.comment(line)
        elif line and (reader.spines or line.startswith("**")):
            tokens = line.split("\t" if reader.spines else None)
            reader.read(list(filter(None, map(str.strip, tokens))), line_number)
            if not reader.spines:
                movements.append(reader.score())
                reader = _Reader(size=reader.size)
    if reader.spines:
        movements.append(reader.score())
    return join_movements(movements, _tags(lines))


def _tags(lines: list[str]) -> dict[str, str]:
    """From the reference records. A record's original language comes before translations."""
    records = [found.groups() for line in lines if (found := REFERENCE.match(line.strip()))]
    values: dict[str, str] = {}
    for name, _, value in sorted(records, key=lambda record: record[1] == "@"):
        if value.strip():
            values.setdefault(name, html.unescape(value))
    found_tags = {tag: values.get(name) for name, tag in TAGS.items()}
    template = values.get("title", "")[:MAX_TEXT_CHARACTERS]
    filled = PLACEHOLDER.sub(lambda name: values.get(name[1], "")[:MAX_TEXT_CHARACTERS], template)
    found_tags["title"] = found_tags["title"] or filled.strip() or values.get("OPR")
    return marks.score_tags(found_tags)


@lru_cache(MAX_CACHED_TOKENS)
def _parse(token: str) -> tuple[float, tuple[_Tone, ...]]:
    """The length of a note, chord or rest, and what sounds. A grace note has neither."""
    tones, lengths = [], []
    for word in token.split():
        if "q" in word or "Q" in word:
            lengths.append(0.0)
        elif reciprocal := RECIPROCAL.search(word):
            divisor, wholes = reciprocal.groups()
            length = int(wholes or 1) / int(divisor) if int(divisor) else 2 ** len(divisor)
            lengths.append(marks.dotted(4 * length, word.count(".")))
        else:
            lengths.append(lengths[0] if lengths else 0.0)
        if lengths[-1] and "r" not in word and (letters := PITCH.search(word)):
            octave = 3 + len(letters[0]) if letters[1].islower() else 4 - len(letters[0])
            sharps = word.count("#") - word.count("-")
            pitch, _ = marks.Transposition().sounding(letters[1].upper(), sharps, octave)
            tied, ends_tie = "[" in word or "_" in word, "]" in word or "_" in word
            tones.append(_Tone(lengths[-1], pitch, sharps, tied, ends_tie))
    return lengths[0], tuple(tones)


@dataclass
class _Size:
    notes: int = 0
    bars: int = 0


@dataclass
class _Reader:
    """Reads one set of spines. All its parts share each bar's signs and tempi."""

    size: _Size = field(default_factory=_Size)  # of the whole file so far
    spines: list[_Spine] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=lambda: [Bar()])
    order: list[str] = field(default_factory=list)
    now: float = 0.0  # from the start of the bar

    def score(self) -> Score:
        self._end_bar()
        if self.order:  # it spells out the repeats and jumps
            for bar in self.bars:
                bar.signs = Signs(section=bar.signs.section)
        else:
            _number_endings([bar.signs for bar in self.bars])
        for part in self.parts:
            for own, bar in zip(part.bars, self.bars, strict=True):
                own.quarters, own.signs, own.tempi = bar.quarters, bar.signs, bar.tempi
        return Score(self.parts[::-1], order=self.order)

    def comment(self, line: str) -> None:
        for words in LAYOUT_TEXT.findall(line.replace("\t", ":")[:MAX_TEXT_CHARACTERS]):
            marks.read_direction(words, self.bars[-1].signs)

    def read(self, tokens: list[str], line_number: int) -> None:
        if len(tokens) > MAX_SPINES:
            raise TooManyError(MAX_SPINES, "spines")
        if not self.spines:
            self.spines = [_Spine("") for _ in tokens]
        if len(tokens) != len(self.spines):
            raise UnreadableError(
                f"not valid kern: line {line_number} has {len(tokens)} fields"
                f" between tabs, for {len(self.spines)} spines"
            )
        if tokens[0].startswith("*"):
            self._interpret(tokens)
        elif tokens[0].startswith("="):
            self._bar_line(" ".join(tokens))
        else:
            self._data(tokens)

    def _data(self, tokens: list[str]) -> None:
        """The next line starts when the first of the sounding notes and rests ends."""
        now, has_grace, has_notes = self.now, False, False
        sung = None  # the note that a syllable to its right belongs to
        for spine, token in zip(self.spines, tokens, strict=True):
            if token == "." or not spine.part:
                continue
            notes = spine.part.bars[-1].notes
            if spine.kind != "**kern":
                if sung is spine.part and (syllable := _syllable(token, spine.verse)):
                    notes[-1].lyrics += (syllable,)
                continue
            quarters, tones = _parse(token)
            has_notes = True
            has_grace = has_grace or not quarters
            spine.end = now + quarters
            if tones:
                notes += [Note(now, *tone) for tone in tones]
                sung = spine.part
                self.size.notes += len(tones)
        if self.size.notes > MAX_SCORE_NOTES:
            raise TooManyError(MAX_SCORE_NOTES, "notes")
        if has_notes and not has_grace:
            later = (spine.end for spine in self.spines if spine.end > now + TOLERANCE_QUARTERS)
            self.now = min(later, default=now)

    def _end_bar(self) -> None:
        if not self.now:
            return
        self.size.bars += len(self.parts)
        if self.size.bars > MAX_PART_BARS:
            raise TooManyError(MAX_PART_BARS, "bars in all its parts")
        self.bars[-1].quarters = self.now
        self.bars.append(Bar())
        for part in self.parts:
            part.bars.append(Bar())
        for spine in self.spines:
            spine.end -= self.now
        self.now = 0.0

    def _bar_line(self, line: str) -> None:
        self._end_bar()
        after = self.bars[-1].signs
        after.repeat_start |= "|:" in line or "!:" in line
        after.implied_start |= "==" in line
        if len(self.bars) > 1 and (":|" in line or ":!" in line):
            self.bars[-2].signs.repeat_end = 2

    def _interpret(self, tokens: list[str]) -> None:
        owner, verses = None, 0
        for spine, token in zip(self.spines, tokens, strict=True):
            if token.startswith("**"):
                spine.kind = token
                if token == "**kern":
                    spine.part = self._new_part()
                elif token in LYRIC_KINDS:
                    spine.part, spine.verse = owner, verses + 1
            elif spine.part and spine.kind == "**kern":
                self._tandem(token, spine.part)
            if spine.kind == "**kern":
                owner, verses = spine.part, 0
            verses = spine.verse or verses
        self.spines = _rearranged(self.spines, tokens)

    def _new_part(self) -> Part:
        self.size.bars += len(self.bars)
        if len(self.parts) >= MAX_PARTS:
            raise TooManyError(MAX_PARTS, "parts")
        if self.size.bars > MAX_PART_BARS:
            raise TooManyError(MAX_PART_BARS, "bars in all its parts")
        self.parts.append(Part([Bar() for _ in self.bars]))
        return self.parts[-1]

    def _tandem(self, token: str, part: Part) -> None:
        bar = part.bars[-1]
        if token.startswith("*>["):
            self.order = [name.strip() for name in token[3:].rstrip("]").split(",")]
        elif token.startswith("*>") and "[" not in token:
            self._end_bar()
            self.bars[-1].signs.section = token[2:].strip()
        elif token.startswith("*MM"):
            self.bars[-1].tempi[self.now] = marks.number(token[3:].partition("-")[0])
        elif found := METRE.match(token):
            bar.metre = marks.metre(*found.groups())
        elif token.startswith("*k["):
            sharps = token.count("#") - token.count("-")
            bar.key = _key(sharps, bar.key and _tonic(bar.key))
        elif found := KEY.fullmatch(token):
            stated = _designated_key(*found.groups())
            bar.key = _key(bar.key.sharps, _tonic(stated)) if bar.key else stated
        elif token.startswith('*I"'):
            part.name = html.unescape(token[3:])
            part.program = part.program or marks.program_of(part.name)
        elif re.match(r"\*I[a-z]", token):
            part.program = marks.program_of(token[2:])


def _rearranged(spines: list[_Spine], tokens: list[str]) -> list[_Spine]:
    """After a line that may split, join, exchange, add or end spines."""
    spines = list(spines)
    exchanged = [i for i, token in enumerate(tokens) if token == "*x"]
    for left, right in zip(exchanged[::2], exchanged[1::2], strict=False):
        spines[left], spines[right] = spines[right], spines[left]
    result: list[_Spine] = []
    for token, run in groupby(zip(tokens, spines, strict=True), key=lambda pair: pair[0]):
        group = [spine for _, spine in run]
        if token == "*v":
            result.append(replace(group[0], end=max(spine.end for spine in group)))
        elif token == "*^":
            result += [copy for spine in group for copy in (spine, replace(spine))]
        elif token == "*+":
            result += [each for spine in group for each in (spine, _Spine(""))]
        elif token != "*-":
            result += group
    return result


def _number_endings(signs: list[Signs]) -> None:
    """By custom, the sections A1 and A2 that follow A are its endings."""
    main = ""
    for bar in signs:
        if main and bar.section[:-1] == main and (passes := marks.ending_passes(bar.section[-1])):
            bar.ending = passes
        elif bar.section:
            main = bar.section


def _syllable(token: str, verse: int) -> Syllable | None:
    text = html.unescape(token).strip("-_| ")
    return Syllable(text if token.endswith("-") else f"{text} ", verse) if text else None


def _designated_key(letter: str, accidental: str, mode_code: str) -> KeySignature:
    """From an interpretation like `*f#:` or `*d:dor`."""
    modes = (mode for mode in MODE_FIFTHS if mode[:3] == mode_code)
    mode = next(modes, "minor" if letter.islower() else "major")
    tonic = FIFTHS.index(letter.upper()) - 1 + 7 * {"#": 1, "-": -1, "": 0}[accidental]
    return KeySignature(tonic - MODE_FIFTHS[mode], mode)


def _tonic(key: KeySignature) -> int | None:
    """In fifths above C."""
    return key.sharps + MODE_FIFTHS[key.mode] if key.mode else None


def _key(sharps: int, tonic: int | None) -> KeySignature | None:
    """A signature, in the mode that gives it this tonic."""
    modes = (mode for mode, fifths in MODE_FIFTHS.items() if sharps + fifths == tonic)
    return marks.key_signature(sharps, next(modes, ""))
