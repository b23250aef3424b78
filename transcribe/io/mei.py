"""Read MEI in common notation: its movements, sections, staves and bar lines.

Each staff is a part. `mei_notes` reads what is on the staves.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from songsearch._transcribe.core.errors import TooManyError, UnreadableError
from songsearch._transcribe.core.limits import MAX_PART_BARS
from songsearch._transcribe.core.written import Signs
from songsearch._transcribe.io import marks
from songsearch._transcribe.io.marks import Transposition, number
from songsearch._transcribe.io.mei_notes import ID, Links, Staff, StaffReader, note_quarters
from songsearch._transcribe.io.score import CREATORS, Bar, Score, join_movements
from songsearch._transcribe.io.xml_files import text_of

REPEAT_MARKS = {
    "daCapo": "da_capo",
    "dalSegno": "dal_segno",
    "fine": "fine",
    "segno": "segno",
    "coda": "coda",
}


def read_mei(root: Element) -> Score:
    """The movements of a `mei` element, in turn."""
    try:
        links = Links(root)
        movements = [
            _Movement(links).read(score)
            for music in root.iter("body")
            for score in _scores(music, links)
        ]
    except RecursionError as error:
        raise UnreadableError("not valid MEI: it is nested too deeply, or copies itself") from error
    return join_movements(movements, _tags(root))


def _scores(parent: Element, links: Links) -> Iterator[list[Element]]:
    """For each movement its score, or else its separate parts."""
    if scores := parent.findall("score")[:1] or parent.findall("parts/part"):
        yield scores
    for child in links.children(parent):
        if child.tag == "mdiv":
            yield from _scores(child, links)


def _tags(root: Element) -> dict[str, str]:
    found: dict[str, str] = {}
    statements = [*root.iterfind("meiHead/fileDesc/titleStmt"), *root.iterfind("meiHead//work")]
    for statement in reversed(statements[:2]):
        if (title := statement.find(".//title")) is not None:
            main = (title.text or "").strip() or text_of(next(iter(title), None))
            found["title"] = main or found.get("title", "")
        for role in CREATORS:
            names = statement.findall(role) or statement.findall(f".//*[@role='{role}']")
            found[role] = "; ".join(filter(None, map(text_of, names))) or found.get(role, "")
    movements = root.findall("music/body/mdiv")
    if len(movements) == 1:
        found["movement"] = movements[0].get("label", "")
    return marks.score_tags(found)


class _Movement:
    def __init__(self, links: Links) -> None:
        self.links = links
        self.staves: dict[str, Staff] = {}
        self.defaults = Staff()  # what `scoreDef` says of all staves
        self.bars: list[Bar] = []  # their signs and tempi
        self.next_bar = Bar()
        self.extents: dict[str, range] = {}  # the bars of each section and ending, by id
        self.expansions: dict[str, list[str]] = {}  # the ids that a section is played as
        self.top_sections: list[str] = []

    def read(self, scores: list[Element]) -> Score:
        score, *others = scores
        self._walk(score, self.top_sections)
        for staff in self.staves.values():
            for own, bar in zip(staff.part.bars, self.bars, strict=False):
                own.signs, own.tempi = bar.signs, bar.tempi
        parts = [staff.part for staff in self.staves.values()]
        for other in others:
            parts += _Movement(self.links).read([other]).parts
        return Score(parts, order=self._order())

    def _walk(self, parent: Element, sections: list[str]) -> None:
        """`sections` gains the ids of the sections and endings that are directly within."""
        for element in self.links.children(parent):
            match element.tag:
                case "scoreDef" | "staffDef":
                    self._define(element)
                case "measure":
                    self._measure(element)
                case "section" if element.find("staff") is not None:  # music without bar lines
                    self._measure(element)
                case "section" | "ending":
                    sections.append(self._section(element))

    def _section(self, element: Element) -> str:
        start, name = len(self.bars), element.get(ID) or f"#{id(element)}"
        inner: list[str] = []
        self._walk(element, inner)
        bars = self.extents[name] = range(start, len(self.bars))
        if (expansion := element.find("expansion[@plist]")) is not None:
            self.expansions[name] = [ref.lstrip("#") for ref in expansion.attrib["plist"].split()]
        elif any(each in self.expansions for each in inner):
            self.expansions[name] = inner
        if element.tag == "ending" and bars:
            passes = marks.ending_passes(element.get("n"))
            self.bars[start].signs.ending = passes or marks.ending_passes(element.get("label"))
            self.bars[-1].signs.ending_stop = True
        return name

    def _order(self) -> list[str]:
        """An expansion spells out the repeats and jumps. Each bar becomes a section of its own."""
        if not self.expansions:
            return []
        order = [str(bar) for name in self.top_sections for bar in self._expanded(name)]
        if order:
            for staff in self.staves.values():
                for index, bar in enumerate(staff.part.bars):
                    bar.signs = Signs(section=str(index))
        return order

    def _expanded(self, name: str) -> Iterator[int]:
        bars = self.extents.get(name, range(0))
        self.links.count(1 + len(bars))
        if name not in self.expansions:
            yield from bars
        for inner in self.expansions.get(name, ()):
            yield from self._expanded(inner)

    def _staff(self, name: str) -> Staff:
        if name not in self.staves:
            self.staves[name] = Staff(metre=self.defaults.metre, key=self.defaults.key)
        return self.staves[name]

    def _define(self, element: Element) -> None:
        if tempo := _tempo(element):
            self.next_bar.tempi[0] = tempo
        if element.tag == "scoreDef":
            self.links.count(len(self.staves))
            for staff in (self.defaults, *self.staves.values()):
                staff.define(element)
        for definition in element.iter("staffDef"):
            staff = self._staff(definition.get("n", "1"))
            staff.define(definition)
            _name(staff, definition)
            if semitones := definition.get("trans.semi"):
                steps = definition.get("trans.diat")
                staff.transposition = Transposition.of(
                    number(semitones), number(steps) if steps else None
                )
        for group in element.iter("staffGrp"):  # a piano's name is on its brace
            for definition in group.findall("staffDef"):
                if not (staff := self._staff(definition.get("n", "1"))).part.name:
                    _name(staff, group)

    def _measure(self, measure: Element) -> None:
        bar, self.next_bar = self.next_bar, Bar()
        before = self.bars[-1].signs if self.bars else Signs()
        self.bars.append(bar)
        _bar_line(measure.get("left", ""), before, bar.signs)
        _bar_line(measure.get("right", ""), bar.signs, self.next_bar.signs)
        children = list(self.links.children(measure))
        staves = [child for child in children if child.tag == "staff"]
        contents: dict[str, Element] = {}
        for place, given in enumerate(staves, 1):  # two may have one number
            contents.setdefault(given.get("n", str(place)), Element("staff")).extend(given)
        for element in children:
            if element.tag == "staffDef":
                self._define(element)
            elif element.tag == "dir":
                marks.read_direction(text_of(element), bar.signs)
            elif element.tag == "repeatMark" and element.get("func") in REPEAT_MARKS:
                marks.read_direction(text_of(element), bar.signs)
                if not bar.signs.to_coda:
                    setattr(bar.signs, REPEAT_MARKS[element.attrib["func"]], True)
            elif element.tag == "tempo" and (tempo := _tempo(element)):
                bar.tempi[self.defaults.place(element.get("tstamp"))] = tempo
            elif element.tag == "octave":
                self._staff(element.get("staff", "1")).add_octave_line(element, len(self.bars) - 1)
        for name in contents:
            self._staff(name)
        if len(self.staves) * len(self.bars) > MAX_PART_BARS:
            raise TooManyError(MAX_PART_BARS, "bars in all its parts")
        for name, staff in self.staves.items():
            self.links.count(len(self.bars) - len(staff.part.bars))
            staff.part.bars += [Bar() for _ in range(len(self.bars) - 1 - len(staff.part.bars))]
            StaffReader(staff, self.links).read(contents.get(name, Element("staff")))


def _name(staff: Staff, definition: Element) -> None:
    part = staff.part
    if name := definition.get("label") or text_of(definition.find("label")):
        part.name, part.program = name, marks.program_of(name)
    if (instrument := definition.find("instrDef[@midi.instrnum]")) is not None:
        part.program = int(number(instrument.get("midi.instrnum"))) % 128


def _bar_line(style: str, before: Signs, after: Signs) -> None:
    if style in ("rptend", "rptboth"):
        before.repeat_end = 2
    after.repeat_start |= style in ("rptstart", "rptboth")
    after.implied_start |= style == "end"


def _tempo(element: Element) -> float:
    """In quarter notes a minute; 0 if it gives none."""
    if microseconds := number(element.get("midi.mspb")):
        return 60e6 / microseconds
    unit = marks.dotted(note_quarters(element.get("mm.unit", "4")), number(element.get("mm.dots")))
    return number(element.get("midi.bpm")) or number(element.get("mm")) * unit
