"""Read the notes of one staff in one bar of MEI."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from xml.etree.ElementTree import Element

from songsearch._transcribe.core.errors import TooManyError, UnreadableError
from songsearch._transcribe.core.keys import FIFTHS, KeySignature
from songsearch._transcribe.core.written import Metre
from songsearch._transcribe.io import marks
from songsearch._transcribe.io.marks import Transposition, number
from songsearch._transcribe.io.score import Bar, Note, Part, Syllable
from songsearch._transcribe.io.xml_files import text_of

ID = "{http://www.w3.org/XML/1998/namespace}id"
MAX_ELEMENTS = 3_000_000  # read, with those that are copied or repeated
CHARACTERS_AN_ELEMENT = 100  # a copy's text counts as elements too
TOLERANCE_QUARTERS = 1e-6
TUPLET_GRID_A_QUARTER = 256
MIN_TIME_SCALE = 1e-6
MAX_TIME_SCALE = 1e6
COMMON_TIME = Metre(4, 4)
METRE_SYMBOLS = {"common": COMMON_TIME, "cut": Metre(2, 2)}
LONG_VALUES = {"maxima": 32, "long": 16, "breve": 8}
MENSURAL_VALUES = ("longa", "brevis", "semibrevis", "minima", "semiminima", "fusa")
ACCIDENTALS = {
    "n": 0, "s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "ns": 1, "nf": -1, "xs": 3, "sx": 3,
    "ts": 3, "tf": -3, "su": 1, "fd": -1,
}  # fmt: skip
OCTAVE_LINES = {"8": 1, "15": 2, "22": 3}
# Editorial markup: alternatives, of which one is played, and wrappers that change nothing.
ALTERNATIVES = ("app", "choice")
PREFERRED = ("lem", "corr", "reg", "expan")
WRAPPERS = {
    *PREFERRED, "rdg", "rdgGrp", "sic", "orig", "abbr", "add", "subst", "supplied", "unclear",
    "damage", "restore",
}  # fmt: skip


def note_quarters(value: str) -> float:
    """Of a `dur` attribute; 0 if it is none."""
    if value in MENSURAL_VALUES:
        raise UnreadableError("is in mensural notation: only MEI's common notation is read")
    divisor = number(value)
    return 4 / divisor if divisor >= 1 else LONG_VALUES.get(value, 0)


def _target(element: Element, attribute: str) -> str:
    return element.get(attribute, "").lstrip("#")


def _ratio(tuplet: Element) -> float:
    count = max(number(tuplet.get("num"), 3), 1)
    return max(number(tuplet.get("numbase"), _usual_time(count)), 1) / count


def _usual_time(count: float) -> float:
    """In the time of how many notes a tuplet of `count` is played, if it does not say."""
    return 3 if count in (2, 4) else 2.0 ** math.floor(math.log2(count))


def _implied_ratio(quarters: float) -> float:
    """Of a tuplet that gives only its written length: that of three eighths is a triplet's."""
    count = round(quarters * TUPLET_GRID_A_QUARTER)
    while count and count % 2 == 0:
        count //= 2
    return _usual_time(count) / count if count else 1


class Links:
    """What a document's elements say of one another, by id."""

    def __init__(self, root: Element) -> None:
        self.elements = {name: each for each in root.iter() if (name := each.get(ID))}
        ties = [tie for tie in root.iter("tie") if tie.get("startid")]
        self.tie_starts = {_target(tie, "startid") for tie in ties}
        self.tie_ends = {_target(tie, "endid") for tie in ties}
        self.tuplets: dict[str, list[Element]] = defaultdict(list)
        for span in root.iter("tupletSpan"):
            self.tuplets[_target(span, "startid")].append(span)
        self._count = 0

    def count(self, elements: int) -> None:
        """Copies of copies can be endless, so all reading is counted."""
        self._count += elements
        if self._count > MAX_ELEMENTS:
            raise TooManyError(MAX_ELEMENTS, "elements, with their copies")

    def children(self, parent: Element) -> Iterator[Element]:
        """With copies filled in, and one reading of each editorial alternative."""
        self.count(len(parent))
        children = list(parent)
        if parent.tag in ALTERNATIVES:
            children = [child for child in children if child.tag in PREFERRED][:1] or children[:1]
        for child in children:
            if child.tag in WRAPPERS or child.tag in ALTERNATIVES:
                yield from self.children(child)
            elif child.tag != "del":
                yield self._filled(child)

    def _filled(self, element: Element) -> Element:
        if "copyof" not in element.attrib and "sameas" not in element.attrib:
            return element
        original = self.elements.get(_target(element, "copyof") or _target(element, "sameas"))
        if original is None or len(element) or "pname" in element.attrib:
            return element
        original = self._filled(original)
        for each in original.iter():
            texts = (each.text or "", each.tail or "", *each.attrib.values())
            self.count(1 + sum(map(len, texts)) // CHARACTERS_AN_ELEMENT)
        copy = Element(element.tag, original.attrib | element.attrib)
        copy.extend(original)
        return copy


@dataclass
class _OctaveLine:
    """Its ends are (bar, place); one that is given as a note is None until that note is met."""

    octaves: int
    start_id: str
    end_id: str
    start: tuple[int, float] | None
    end: tuple[int, float] | None


@dataclass
class Staff:
    """A staff's part, and what holds on it from bar to bar. Its key is as written."""

    part: Part = field(default_factory=Part)
    metre: Metre | None = None
    key: KeySignature | None = None
    transposition: Transposition = Transposition()
    default_value: str = "4"
    tied_sharps: dict[tuple[str, int], int] = field(default_factory=dict)  # by letter and octave
    octave_line: _OctaveLine | None = None
    coming_octave_lines: list[_OctaveLine] = field(default_factory=list)

    def define(self, element: Element) -> None:
        """From a `scoreDef` or `staffDef`, or a layer's `keySig` or `meterSig`."""
        given = dict(element.attrib)
        for tag, prefix in (("meterSig", "meter."), ("keySig", "key.")):
            if (sign := element if element.tag == tag else element.find(tag)) is not None:
                given |= {prefix + name: value for name, value in sign.items()}
        metre = marks.metre(given.get("meter.count"), given.get("meter.unit"))
        self.metre = metre or METRE_SYMBOLS.get(given.get("meter.sym", "")) or self.metre
        if key := re.match(r"([0-9]{1,2})(f?)", given.get("keysig") or given.get("key.sig", "")):
            sharps = -int(key[1]) if key[2] else int(key[1])
            if element.tag == "scoreDef":  # the key of the whole score is at concert pitch
                sharps -= self.transposition.fifths
            held = self.key.mode if self.key and self.key.sharps == sharps else ""
            self.key = marks.key_signature(sharps, given.get("key.mode", held))
        self.default_value = given.get("dur.default", self.default_value)

    def place(self, beat: str | None) -> float:
        """A `tstamp`, in quarter notes from the start of its bar."""
        return max(number(beat) - 1, 0) * 4 / (self.metre or COMMON_TIME).denominator

    def add_octave_line(self, line: Element, bar: int) -> None:
        octaves = OCTAVE_LINES.get(line.get("dis", ""), 0)
        start_id, end_id = _target(line, "startid"), _target(line, "endid")
        bars, _, beat = line.get("tstamp2", "").rpartition("m+")
        self.coming_octave_lines.append(
            _OctaveLine(
                -octaves if line.get("dis.place") == "below" else octaves,
                start_id,
                end_id,
                None if start_id else (bar, self.place(line.get("tstamp"))),
                None if end_id else (bar + int(number(bars)), self.place(beat)),
            )
        )


@dataclass
class _Written:
    """A note whose pitch depends on what comes before it in any layer."""

    note: Note
    element: Element
    names: tuple[str | None, ...]  # its id and its chord's


class StaffReader:
    def __init__(self, staff: Staff, links: Links) -> None:
        self.staff, self.links = staff, links
        self.bar = Bar()
        self.written: list[_Written] = []
        self.now = 0.0
        self.tuplets: dict[str, float] = {}  # the ratios of open spans, by their last notes' ids
        # Open tuplets that only `tuplet` attributes mark: each one's place and first written note.
        self.marked_tuplets: list[tuple[float, int]] = []
        self.singers: dict[str, int] = {}
        self.layer = ""

    def read(self, element: Element) -> None:
        """Add the bar to the staff's part."""
        staff, bar = self.staff, self.bar
        bar.rest_quarters = (staff.metre or COMMON_TIME).quarters
        for place, layer in enumerate(self.links.children(element), 1):
            if layer.tag == "layer":
                self.layer, self.now = layer.get("n", str(place)), 0.0
                self.tuplets, self.marked_tuplets = {}, []
                self._events(layer, 1.0)
                bar.quarters = max(bar.quarters, self.now)
        self._set_pitches()
        bar.metre = staff.metre
        if staff.key:
            sharps = staff.key.sharps + staff.transposition.fifths
            bar.key = marks.key_signature(sharps, staff.key.mode)
        staff.part.bars.append(bar)

    def _events(self, parent: Element, scale: float) -> None:
        for element in self.links.children(parent):
            match element.tag:
                case "note" | "chord" | "rest" | "space":
                    self._event(element, scale)
                case "beam" | "bTrem" | "ligature":
                    self._events(element, scale)
                case "tuplet":
                    self._events(element, scale * _ratio(element))
                case "fTrem":  # each of its two notes is written with the length of both
                    self._events(element, scale / 2)
                case "multiRest":
                    self.now += self.bar.rest_quarters * max(number(element.get("num")), 1)
                case "mRpt" | "mRpt2" | "multiRpt":
                    self._repeat_bar(element)
                case "halfmRpt":
                    self._repeat(self.bar.rest_quarters / 2)
                case "beatRpt":
                    self._repeat(self.staff.place(str(number(element.get("beatdef"), 1) + 1)))
                case "keySig" | "meterSig":
                    self.staff.define(element)

    def _event(self, element: Element, scale: float) -> None:
        notes = [element] if element.tag == "note" else []
        if element.tag == "chord":
            notes = [note for note in self.links.children(element) if note.tag == "note"]
        events = [element, *notes] if element.tag == "chord" else [element]
        names = [name for event in events if (name := event.get(ID))]
        for name in names:
            for span in self.links.tuplets.get(name, ()):
                if _ratio(span) != scale:  # or else a `tuplet` element says the same
                    self.tuplets[_target(span, "endid")] = _ratio(span)
        self.links.count(len(self.tuplets))
        for ratio in self.tuplets.values():
            scale *= ratio
        for name in names:
            self.tuplets.pop(name, None)
        if any("grace" in event.attrib for event in events):
            return
        timed = next((event for event in events if "dur" in event.attrib), element)
        value = note_quarters(timed.get("dur", self.staff.default_value))
        dots = number(timed.get("dots") or element.get("dots")) or len(timed.findall("dot"))
        quarters = marks.dotted(value, dots) * min(max(scale, MIN_TIME_SCALE), MAX_TIME_SCALE)
        # The attribute lists where tuplets start (i1), go on (m1) and end (t1).
        tuplet_marks = next(filter(None, (event.get("tuplet") for event in events)), "")
        if scale == 1 and "i" in tuplet_marks:  # or else an element has given its ratio
            self.marked_tuplets += [(self.now, len(self.written))] * tuplet_marks.count("i")
        lyrics = self._lyrics(events) if notes else ()
        for note in notes:
            ids = (note.get(ID), element.get(ID))
            ties = set(note.get("tie") or element.get("tie", ""))
            tied = not ties.isdisjoint("im") or not self.links.tie_starts.isdisjoint(ids)
            ends_tie = not ties.isdisjoint("mt") or not self.links.tie_ends.isdisjoint(ids)
            played = Note(self.now, quarters, 0, tied=tied, ends_tie=ends_tie, lyrics=lyrics)
            self.written.append(_Written(played, note, ids))
            lyrics = ()
        self.now += quarters
        for _ in range(min(tuplet_marks.count("t"), len(self.marked_tuplets))):
            self._end_marked_tuplet()

    def _end_marked_tuplet(self) -> None:
        start, first = self.marked_tuplets.pop()
        ratio = _implied_ratio(self.now - start)
        self.links.count(len(self.written) - first)
        for each in self.written[first:]:
            each.note.start = start + (each.note.start - start) * ratio
            each.note.quarters *= ratio
        self.now = start + (self.now - start) * ratio

    def _lyrics(self, events: list[Element]) -> tuple[Syllable, ...]:
        texts: dict[int, str] = {}
        for event in events:
            if text := event.get("syl"):
                texts[1] = text.strip("-") if text.endswith("-") else f"{text.strip('-')} "
            for place, verse in enumerate([*event.findall("verse"), event], 1):
                if text := "".join(map(_syllable, verse.findall("syl"))):
                    texts[1 if verse is event else int(number(verse.get("n"), place))] = text
        singer = self.singers.setdefault(self.layer, len(self.singers)) if texts else 0
        return tuple(Syllable(text, verse, singer) for verse, text in texts.items())

    def _repeat(self, quarters: float) -> None:
        """Play the layer's last so many quarter notes again."""
        self.links.count(len(self.written))
        start, end = self.now - quarters - TOLERANCE_QUARTERS, self.now - TOLERANCE_QUARTERS
        self.written += [
            replace(each, note=replace(each.note, start=each.note.start + quarters, lyrics=()))
            for each in self.written
            if start <= each.note.start < end
        ]
        self.now += max(quarters, 0)

    def _repeat_bar(self, sign: Element) -> None:
        back = {"mRpt": 1, "mRpt2": 2}.get(sign.tag) or int(number(sign.get("num"), 1))
        if 0 < back <= len(self.staff.part.bars) and not self.bar.notes:
            earlier = self.staff.part.bars[-back]
            self.links.count(len(earlier.notes))
            self.bar.notes += [replace(note, lyrics=()) for note in earlier.notes]
            self.now = earlier.quarters

    def _set_pitches(self) -> None:
        """A note with no accidental has its tie's, or the bar's last, or the key signature's."""
        staff = self.staff
        key_sharps = staff.key.sharps if staff.key else 0
        in_bar: dict[tuple[str, int], int] = {}
        for written in sorted(self.written, key=lambda each: each.note.start):
            note, element = written.note, written.element
            letter = (element.get("pname.ges") or element.get("pname", "")).upper()
            if letter not in marks.SEMITONES:
                continue
            line = (letter, int(number(element.get("oct"), 4)))
            signs = dict(element.attrib)
            for child in self.links.children(element):
                if child.tag == "accid":
                    signs |= child.attrib
            if "accid" in signs:
                in_bar[line] = ACCIDENTALS.get(signs["accid"], 0)
            sharps = in_bar.get(line, (key_sharps - FIFTHS.index(letter) + 6) // 7)
            if note.ends_tie and "accid" not in signs:
                sharps = staff.tied_sharps.get(line, sharps)
            sharps = ACCIDENTALS.get(signs.get("accid.ges", ""), sharps)
            if note.tied:
                staff.tied_sharps[line] = sharps
            octave = int(number(element.get("oct.ges"), line[1] + self._octaves(written)))
            note.pitch, note.sharps = staff.transposition.sounding(letter, sharps, octave)
            self.bar.notes.append(note)
        staff.coming_octave_lines = []

    def _octaves(self, written: _Written) -> int:
        """How far an 8va line moves a note. Notes are asked about in order of time."""
        staff = self.staff
        here = (len(staff.part.bars), round(written.note.start, 4))
        self.links.count(len(staff.coming_octave_lines))
        for coming in list(staff.coming_octave_lines):
            if coming.start_id in written.names or (coming.start and coming.start <= here):
                staff.coming_octave_lines.remove(coming)
                staff.octave_line = coming
        if not (line := staff.octave_line):
            return 0
        if line.end_id in written.names:
            line.end = here
        return 0 if line.end and here > line.end else line.octaves


def _syllable(syl: Element) -> str:
    text = text_of(syl)
    goes_on = syl.get("wordpos") in ("i", "m") or syl.get("con") == "d" or text.endswith("-")
    text = text.strip("-_")
    return text if goes_on or not text else f"{text} "
