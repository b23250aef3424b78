"""Read one ABC tune as it would be played.

music21's reader drops notes after `::` and fermatas, ignores inline keys, and plays voices and
plain repeats at the wrong time; tune books are full of all of these.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from songsearch._transcribe.core.beats import Music, counted_beats, make_beats
from songsearch._transcribe.core.keys import FIFTHS, MAJOR_SCALE
from songsearch._transcribe.core.notes import make_notes, to_seconds
from songsearch._transcribe.io.abc_book import FIELD, abc_tags

LENGTH = r"[0-9]{0,3}/{0,5}[0-9]{0,3}"
NOTE = re.compile(rf"(\^{{1,2}}|_{{1,2}}|=)?([A-Ga-g])([,']*)({LENGTH})(-?)")
TOKEN = re.compile(
    rf"""\[(?P<field>[A-Za-z]:[^\]]*)\]
    |"[^"]*"|![^!\s|]*!|\+[^+\s|]*\+|\{{[^}}|]*\}}
    |(?P<bar>:*\[?\|[|\]]*:*|::+)?\[?(?<=[|\[])(?P<ending>[1-9](?:[,-][1-9])*)
    |(?P<line>:*\[?\|[|\]]*:*|::+)
    |\((?P<tuplet>[2-9](?::[0-9]?){{0,2}})
    |\[(?P<chord>[^\]|\[]+)\](?P<chord_length>{LENGTH})
    |(?P<note>(?:\^{{1,2}}|_{{1,2}}|=)?[A-Ga-g][,']*{LENGTH})
    |(?P<rest>[zxZX])(?P<rest_length>{LENGTH})
    |(?P<sign>>{{1,3}}|<{{1,3}}|[-&])""",
    re.VERBOSE,
)
MODES = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
ACCIDENTALS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
TUPLET_TIMES = {2: 3, 4: 3, 8: 3}  # the others take the time of two


@dataclass
class Chord:
    pitches: dict[str, int]  # by their written letter and octave; a rest has none
    quarters: float
    tied: set[str] = field(default_factory=set)


@dataclass
class Bar:
    layers: list[list[Chord]] = field(default_factory=lambda: [[]])
    opens: bool = False  # a repeat, or a new section
    closes: bool = False
    ending: str = ""  # the passes on which an ending that starts here is played
    metre: tuple[int, int] = (4, 4)
    seconds_a_quarter: float = 0.5


@dataclass
class Voice:
    signature: dict[str, int] = field(default_factory=dict)
    unit: float | None = None  # quarters
    metre: tuple[int, int] = (4, 4)
    seconds_a_quarter: float = 0.5
    bars: list[Bar] = field(default_factory=lambda: [Bar()])
    accidentals: dict[str, int] = field(default_factory=dict)
    stretches: list[float] = field(default_factory=list)  # of the next notes' lengths
    last: Chord = field(default_factory=lambda: Chord({}, 0))

    def set(self, letter: str, value: str) -> None:
        """A field that cannot be understood changes nothing, as in a player."""
        ratio = re.search(r"([1-9][0-9+]{0,8})\)?/([1-9][0-9]{0,2})", value)
        top, bottom = (
            (sum(map(int, re.findall("[0-9]+", ratio[1]))), int(ratio[2])) if ratio else (0, 1)
        )
        if letter == "K":
            self.signature = _signature(value, self.signature)
        elif letter == "M" and (ratio or value.startswith("C")):
            self.metre = (min(top, 64), bottom) if ratio else (2, 2) if "|" in value else (4, 4)
        elif letter == "L" and ratio:
            self.unit = 4 * top / bottom
        elif letter == "Q" and (
            bpm := re.search(r"(?:=|^)[^0-9=/]*([1-9][0-9]{1,2})(?![0-9/])", value)
        ):
            self.seconds_a_quarter = 60 / int(bpm[1]) / (4 * top / bottom if ratio else 1)

    def read(self, token: re.Match[str]) -> None:
        if line := token["bar"] or token["line"]:
            self._bar_line(line)
        if token["ending"]:
            passes = re.sub(
                r"(.)-(.)", lambda m: "123456789"[int(m[1]) - 1 : int(m[2])], token["ending"]
            )
            self.bars[-1].ending = passes
        elif token["tuplet"]:
            notes, time, count = (int(n or 0) for n in [*token["tuplet"].split(":"), "", ""][:3])
            self.stretches = [(time or TUPLET_TIMES.get(notes, 2)) / notes] * (count or notes)
        elif token["rest"]:
            whole_bars = 4 * self.metre[0] / self.metre[1] / self._unit()
            self._add(
                Chord(
                    {},
                    _length(token["rest_length"]) * (whole_bars if token["rest"].isupper() else 1),
                )
            )
        elif notes_found := NOTE.findall(token["note"] or token["chord"] or ""):
            chord = Chord({}, _length(notes_found[0][3]) * _length(token["chord_length"] or ""))
            for accidental, letter, octaves, _, tie in notes_found:
                chord.pitches[letter + octaves] = self._pitch(accidental, letter, octaves)
                chord.tied |= {letter + octaves} if tie else set()
            self._add(chord)
        elif sign := token["sign"]:
            self._sign(sign)

    def _unit(self) -> float:
        self.unit = self.unit or (0.25 if self.metre[0] / self.metre[1] < 0.75 else 0.5)
        return self.unit

    def _pitch(self, accidental: str, letter: str, octaves: str) -> int:
        name = letter.upper()
        if accidental:
            self.accidentals[name] = ACCIDENTALS[accidental]
        elif letter + octaves in self.last.tied:  # an accidental is tied over the bar line
            return self.last.pitches[letter + octaves]
        octave = 5 + letter.islower() + octaves.count("'") - octaves.count(",")
        sharps = self.accidentals.get(name, self.signature.get(name, 0))
        return min(max(12 * octave + MAJOR_SCALE["CDEFGAB".index(name)] + sharps, 0), 127)

    def _add(self, chord: Chord) -> None:
        chord.quarters *= self._unit() * (self.stretches.pop(0) if self.stretches else 1)
        bar, self.last = self.bars[-1], chord
        bar.metre, bar.seconds_a_quarter = self.metre, self.seconds_a_quarter
        bar.layers[-1].append(chord)

    def _sign(self, sign: str) -> None:
        if sign == "-":
            self.last.tied = set(self.last.pitches)
        elif sign == "&":
            self.bars[-1].layers.append([])
        else:
            lent = (1 - 0.5 ** len(sign)) * (1 if ">" in sign else -1)
            self.last.quarters *= 1 + lent
            self.stretches[:1] = [(self.stretches or [1])[0] * (1 - lent)]

    def _bar_line(self, line: str) -> None:
        if self.bars[-1].layers[0]:
            self.bars.append(Bar())
        if line.startswith(":") and len(self.bars) > 1:
            self.bars[-2].closes = True
        after_ending = len(line) > 1 and any(bar.ending for bar in self.bars[-5:-1])
        self.bars[-1].opens |= line.endswith(":") or (after_ending and ":" not in line)
        self.accidentals = {}


def _length(text: str) -> float:
    top, slash, bottom = text.partition("/")
    halvings = 2 ** text.count("/") if slash else 1
    return int(top or 1) / (int(bottom.lstrip("/") or 0) or halvings)


def _signature(value: str, current: dict[str, int]) -> dict[str, int]:
    key = re.match(
        r"([A-G])([#b]?)\s*(mix|min|maj|m\b|lyd|dor|aeo|phr|loc|exp)?",
        value[:1].upper() + value[1:].lower(),
    )
    if value.startswith(("HP", "Hp")):  # Highland pipes
        return {"F": 1, "C": 1}
    if not key or re.match(r"alto|bass|baritone|clef", value):
        return {} if value.lower().startswith("none") else current
    sharps = FIFTHS.index(key[1]) - 1 + 7 * {"#": 1, "b": -1, "": 0}[key[2]] + MODES.get(key[3], 0)
    signature = (
        {}
        if key[3] == "exp"
        else {name: (sharps - 1 - i) // 7 + 1 for i, name in enumerate(FIFTHS)}
    )
    changes = re.findall(r"(?<![a-z])(\^{1,2}|_{1,2}|=)([A-Ga-g])\b", value)
    return signature | {name.upper(): ACCIDENTALS[accidental] for accidental, name in changes}


def _voices(tune: str) -> list[Voice]:
    header, voices = Voice(), dict[str, Voice]()
    voice = None

    def apply(letter: str, value: str) -> None:
        nonlocal voice
        if letter == "V" and voice:
            name = (value.split() or [""])[0]
            voice = voices.setdefault(
                name, replace(header, bars=[Bar()], accidentals={}, stretches=[])
            )
        elif voice and any(each.bars[0].layers[0] for each in voices.values()):
            voice.set(letter, value)
        else:  # before any music, a field is for every voice
            for each in (header, *voices.values()):
                each.set(letter, value)
            if letter == "K" and not voice:
                voice = voices[" "] = replace(header, bars=[Bar()], accidentals={}, stretches=[])

    for line in tune.splitlines():
        if found := FIELD.match(line):
            apply(*found.groups())
        for token in TOKEN.finditer(line) if voice and not found else ():
            if token["field"]:
                apply(token["field"][0], token["field"][2:].strip())
            elif voice:
                voice.read(token)
    return [voice for voice in voices.values() if voice.bars[0].layers[0]]


def _as_played(bars: list[Bar]) -> Iterator[Bar]:
    """A repeat with no opening sign goes back to the end of the last repeat."""
    start, at, passes, skipping = 0, 0, 1, False
    while at < len(bars):
        bar = bars[at]
        if bar.opens and at > start:
            start, passes, skipping = at, 1, False
        skipping = str(passes) not in bar.ending if bar.ending else skipping
        if not skipping:
            yield bar
        at += 1
        later = "".join(each.ending for each in bars[max(start, at - 4) : at + 1])
        if bar.closes and not skipping and (passes == 1 or str(passes + 1) in later):
            at, passes = start, passes + 1
        elif bar.closes and not (at < len(bars) and bars[at].ending):
            start, passes, skipping = at, 1, False


def read_abc(tune: str) -> Music:
    """`tune` is one that abc_book.abc_tunes gave."""
    rows: list[list[float]] = []
    tempo_map, beats = {0.0: 0.5}, [np.zeros((2, 0))]
    for number, voice in enumerate(_voices(tune)):
        now, held, unfinished = 0.0, dict[int, list[float]](), True
        for bar in _as_played(voice.bars):
            for layer in bar.layers:
                time = now
                for chord in layer:
                    tied, held = held, {}
                    for written, pitch in chord.pitches.items():
                        if pitch not in tied:
                            rows.append([time, time, pitch, number])
                        row = tied.get(pitch) or rows[-1]
                        row[1] = time + chord.quarters
                        held |= {pitch: row} if written in chord.tied else {}
                    time += chord.quarters
            length = sum(chord.quarters for chord in bar.layers[0])
            if not number and length:
                missing = max(4 * bar.metre[0] / bar.metre[1] - length, 0)
                upbeat = missing * unfinished
                places, positions = counted_beats({-upbeat: bar.metre}, length - 1e-6)
                beats.append(np.array([now + places, positions])[:, places > -1e-6])
                tempo_map[now], unfinished = bar.seconds_a_quarter, missing > 1e-6 and not upbeat
            now += length
    onset, offset, pitches, instrument = np.array([r for r in rows if r[1] > r[0]]).reshape(-1, 4).T
    onset, offset = to_seconds(np.array([onset, offset]), tempo_map)
    notes = make_notes(onset, offset, pitches, instrument=instrument)
    places, positions = np.concatenate(beats, axis=1)
    return Music(
        notes, make_beats(to_seconds(places.clip(0), tempo_map), positions), abc_tags(tune)
    )
