"""Read partwise and timewise MusicXML. Each staff is a part, and so are a part's drums."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from songsearch._transcribe.core.errors import TooManyError, UnreadableError
from songsearch._transcribe.core.limits import MAX_PART_BARS, MAX_PARTS
from songsearch._transcribe.core.written import Metre, Signs
from songsearch._transcribe.io import marks
from songsearch._transcribe.io.marks import Transposition, number
from songsearch._transcribe.io.score import CREATORS, Bar, Note, Part, Score, Syllable
from songsearch._transcribe.io.xml_files import text_of

DRUM_STAFF = "drums"
MIN_DIVISIONS = 1e-3
MAX_VERSES = 200
NOTE_TYPES = [
    "maxima",
    "long",
    "breve",
    "whole",
    "half",
    "quarter",
    "eighth",
    "16th",
    "32nd",
    "64th",
    "128th",
    "256th",
]
TYPE_QUARTERS = {name: 32 / 2**i for i, name in enumerate(NOTE_TYPES)}
ACCIDENTALS = {"sharp": 1, "flat": -1, "double-sharp": 2, "sharp-sharp": 2, "flat-flat": -2}
SOUND_SIGNS = {
    "dacapo": "da_capo",
    "dalsegno": "dal_segno",
    "tocoda": "to_coda",
    "fine": "fine",
    "segno": "segno",
    "coda": "coda",
    "forward-repeat": "repeat_start",
}


def read_musicxml(root: Element) -> Score:
    """The score in a `score-partwise` or `score-timewise` element."""
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    parts: list[Part] = []
    bar_count = 0
    for name, measures in _measures_by_part(root):
        reader = _PartReader(listed.get(name or next(iter(listed), None), Element("score-part")))
        for measure in measures:
            reader.read(measure)
        bar_count += len(measures) * len(reader.staves)
        if bar_count > MAX_PART_BARS:
            raise TooManyError(MAX_PART_BARS, "bars in all its parts")
        parts += reader.parts()
    return Score(parts, _tags(root))


def _measures_by_part(root: Element) -> list[tuple[str | None, list[Element]]]:
    if root.tag == "score-partwise":
        return [(part.get("id"), part.findall("measure")) for part in root.iterfind("part")]
    if root.tag != "score-timewise":
        raise UnreadableError("not a MusicXML score")
    bars = [
        {part.get("id"): part for part in bar.findall("part")} for bar in root.findall("measure")
    ]
    names = dict.fromkeys(name for bar in bars for name in bar)
    if len(names) * len(bars) > MAX_PART_BARS:
        raise TooManyError(MAX_PART_BARS, "bars in all its parts")
    silence = Element("part")
    return [(name, [bar.get(name, silence) for bar in bars]) for name in names]


def _tags(root: Element) -> dict[str, str]:
    credits: dict[str, str] = {}
    for credit in root.iterfind("credit"):
        words = " ".join(map(text_of, credit.iterfind("credit-words")))
        credits.setdefault(credit.findtext("credit-type", ""), words)
    found = {"title": text_of(root.find("work/work-title"))}
    found["movement"] = text_of(root.find("movement-title"))
    if not any(found.values()):
        found["title"] = credits.get("title", "")
    for role in CREATORS:
        names = map(text_of, root.iterfind(f"identification/creator[@type='{role}']"))
        found[role] = "; ".join(filter(None, names)) or credits.get(role, "")
    return marks.score_tags(found)


@dataclass
class _Staff:
    notes: dict[int, list[Note]] = field(default_factory=lambda: defaultdict(list))  # by bar
    transposition: Transposition | None = None  # if it differs from its part's


class _PartReader:
    def __init__(self, entry: Element) -> None:
        self.name = text_of(entry.find("part-name"))
        program = number(entry.findtext("midi-instrument/midi-program")) - 1
        instrument = text_of(entry.find("score-instrument/instrument-name")) or self.name
        self.program = int(program) if 0 <= program < 128 else marks.program_of(instrument)
        self.drum_keys = {
            each.get("id"): int(number(each.findtext("midi-unpitched"))) - 1
            for each in entry.iterfind("midi-instrument[midi-unpitched]")
        }
        self.bars: list[Bar] = []  # without their notes, which are on the staves
        self.staves: dict[str, _Staff] = defaultdict(_Staff)
        self.divisions = 1.0
        self.metre: Metre | None = None
        self.transposition = Transposition()
        self.next_signs = Signs()
        self.staff_of_voice: dict[str | None, str] = {}
        self.staff_of_tie: dict[int, list[str]] = defaultdict(list)  # open ties, by pitch
        self.grace_lyrics: tuple[Syllable, ...] = ()
        self.singers: dict[str | None, int] = {}  # the voices that have lyrics in this bar
        self.now = self.chord_start = 0.0

    def parts(self) -> list[Part]:
        """One for each staff that has notes. With none, the part's signs and tempi still count."""
        staves = {name: staff for name, staff in sorted(self.staves.items()) if staff.notes}
        return [
            Part(
                [bar.with_notes(staff.notes.get(i, [])) for i, bar in enumerate(self.bars)],
                self.name,
                0 if name == DRUM_STAFF else self.program,
                is_drum=name == DRUM_STAFF,
            )
            for name, staff in (staves or {"1": _Staff()}).items()
        ]

    def read(self, measure: Element) -> None:
        bar = Bar(signs=self.next_signs)
        self.bars.append(bar)
        self.next_signs, self.singers = Signs(), {}
        self.now = self.chord_start = 0.0
        for element in measure:
            match element.tag:
                case "note":
                    self._note(element, bar)
                case "backup":
                    self.now = max(self.now - self._quarters(element), 0)
                case "forward":
                    self.now += self._quarters(element)
                    bar.quarters = max(bar.quarters, self.now)
                case "attributes":
                    self._attributes(element, bar)
                case "direction" | "sound":
                    self._direction(element, bar)
                case "barline":
                    self._bar_line(element, bar)
        if self.metre and measure.find("note/pitch") is None:
            # A whole-bar rest is often too long, and in an upbeat even its metre's length is.
            bar.quarters = min(bar.quarters, self.metre.quarters)
            bar.rest_quarters = bar.quarters or self.metre.quarters
            if len(self.bars) == 1 or measure.get("implicit") == "yes":
                bar.quarters = 0
        if bar.signs.to_coda:  # whose sign is the same as the coda's
            bar.signs.coda = self.next_signs.coda = False

    def _quarters(self, element: Element) -> float:
        if duration := element.findtext("duration"):
            return max(number(duration), 0) / self.divisions
        quarters = TYPE_QUARTERS.get(element.findtext("type", ""), 0)
        return marks.dotted(quarters, len(element.findall("dot")))

    def _note(self, element: Element, bar: Bar) -> None:
        if element.find("grace") is not None:
            self.grace_lyrics = self.grace_lyrics or self._lyrics(element)
            return
        quarters = self._quarters(element)
        if element.find("chord") is None:
            self.chord_start = self.now
            self.now += quarters
            bar.quarters = max(bar.quarters, self.now)
        if element.find("rest") is not None or element.find("cue") is not None:
            return
        voice = element.findtext("voice")
        staff = element.findtext("staff", "").strip() or self.staff_of_voice.get(voice, "1")
        self.staff_of_voice[voice] = staff
        if len(self.staves) > MAX_PARTS:
            raise TooManyError(MAX_PARTS, "parts")
        if (pitch := element.find("pitch")) is not None:
            note = self._pitched(element, pitch, quarters, staff)
        else:
            note, staff = self._drum_hit(element, quarters), DRUM_STAFF
        if note:
            staff = self._tie(element, note, staff)
            note.lyrics = self._lyrics(element) or self.grace_lyrics
            self.grace_lyrics = ()
            self.staves[staff].notes[len(self.bars) - 1].append(note)

    def _pitched(self, note: Element, pitch: Element, quarters: float, staff: str) -> Note | None:
        letter = pitch.findtext("step", "").strip().upper()
        if letter not in marks.SEMITONES:
            return None
        if alter := pitch.findtext("alter"):
            written_sharps = math.floor(number(alter) + 0.5)  # the nearest semitone
        else:
            written_sharps = ACCIDENTALS.get(note.findtext("accidental", ""), 0)
        octave = int(number(pitch.findtext("octave"), 4))
        transposition = self.staves[staff].transposition or self.transposition
        sounding, sharps = transposition.sounding(letter, written_sharps, octave)
        return Note(self.chord_start, quarters, sounding, sharps)

    def _drum_hit(self, element: Element, quarters: float) -> Note | None:
        """None if the file does not say which drum it is."""
        instrument = element.find("instrument")
        name = next(iter(self.drum_keys), None) if instrument is None else instrument.get("id")
        key = self.drum_keys.get(name)
        return None if key is None else Note(self.chord_start, quarters, key)

    def _tie(self, element: Element, note: Note, staff: str) -> str:
        """The staff for a note: a tie that crosses staves stays on the one where it began."""
        ties = element.findall("tie")
        for notations in element.findall("notations"):
            ties += notations.findall("tied")
        if not ties:
            return staff
        kinds = {tie.get("type") for tie in ties}
        note.tied = not kinds.isdisjoint(("start", "continue"))
        note.ends_tie = not kinds.isdisjoint(("stop", "continue"))
        begun = self.staff_of_tie[note.pitch]
        if note.ends_tie and begun:
            staff = staff if staff in begun else begun[-1]
            begun.remove(staff)
        if note.tied and staff not in begun:
            begun.append(staff)
        return staff

    def _lyrics(self, element: Element) -> tuple[Syllable, ...]:
        if element.find("lyric") is None:
            return ()
        syllables: dict[int, Syllable] = {}
        for lyric in element.findall("lyric")[:MAX_VERSES]:
            text = " ".join(filter(None, map(text_of, lyric.findall("text"))))
            if not text:
                continue
            if lyric.find("end-line") is not None or lyric.find("end-paragraph") is not None:
                text += "\n"
            elif text_of([None, *lyric.findall("syllabic")][-1]) not in ("begin", "middle"):
                text += " "
            digits = re.search(r"[0-9]{1,3}$", lyric.get("number", ""))
            verse = int(digits[0]) if digits else 1
            if verse in syllables:
                verse = max(syllables) + 1
            singer = self.singers.setdefault(element.findtext("voice"), len(self.singers))
            syllables[verse] = Syllable(text, verse, singer)
        return tuple(syllables.values())

    def _attributes(self, element: Element, bar: Bar) -> None:
        if (divisions := number(element.findtext("divisions"))) > MIN_DIVISIONS:
            self.divisions = divisions
        for transpose in element.findall("transpose"):
            octaves = number(transpose.findtext("octave-change"))
            steps = transpose.findtext("diatonic")
            transposition = Transposition.of(
                number(transpose.findtext("chromatic")) + 12 * octaves,
                number(steps) + 7 * octaves if steps else None,
            )
            if staff := transpose.get("number"):
                self.staves[staff].transposition = transposition
            else:
                self.transposition = transposition
        if (time := element.find("time")) is not None and (metre := _metre(time)):
            self.metre = bar.metre = metre
        if (key := element.find("key[fifths]")) is not None and not bar.key:
            sharps = number(key.findtext("fifths")) + self.transposition.fifths
            bar.key = marks.key_signature(sharps, key.findtext("mode"))

    def _direction(self, element: Element, bar: Bar) -> None:
        """Words and symbols count where the file does not say how they sound."""
        sound = next(element.iter("sound"), Element("sound"))
        if tempo := number(sound.get("tempo")):
            bar.tempi[self.now] = tempo
        elif tempo := _metronome(element.find("direction-type/metronome")):
            bar.tempi.setdefault(self.now, tempo)
        if sounded := [sign for name, sign in SOUND_SIGNS.items() if sound.get(name, "no") != "no"]:
            for sign in sounded:
                setattr(bar.signs, sign, True)
            return
        marks.read_direction(" ".join(map(text_of, element.iter("words"))), bar.signs)
        if not (bar.signs.dal_segno or bar.signs.da_capo):  # or else they are part of its words
            is_at_end = self.metre and self.now > self.metre.quarters / 2
            bar.signs.segno |= element.find("direction-type/segno") is not None
            if element.find("direction-type/coda") is not None:
                (self.next_signs if is_at_end else bar.signs).coda = True

    def _bar_line(self, element: Element, bar: Bar) -> None:
        is_left = element.get("location") == "left" or not (self.now or bar.quarters)
        if element.get("location") == "right":
            is_left = False
        before = bar.signs
        if is_left:
            before = self.bars[-2].signs if len(self.bars) > 1 else Signs()
        after = bar.signs if is_left else self.next_signs
        for repeat in element.findall("repeat"):
            if repeat.get("direction") == "forward":
                after.repeat_start = True
            else:
                before.repeat_end = max(int(number(repeat.get("times"), 2)), 1)
        for ending in element.findall("ending"):
            if ending.get("type") == "start":
                passes = marks.ending_passes(ending.get("number"))
                bar.signs.ending = passes or marks.ending_passes(ending.text)
            else:
                before.ending_stop = True
        if element.findtext("bar-style") == "light-heavy":
            after.implied_start = True
        after.segno |= element.find("segno") is not None or "segno" in element.attrib
        after.coda |= element.find("coda") is not None or "coda" in element.attrib


def _metre(time: Element) -> Metre | None:
    """A mixed one, like 3/8 + 2/4, is counted in its shortest unit."""
    pairs = zip(time.findall("beats"), time.findall("beat-type"), strict=False)
    terms = [term for count, unit in pairs if (term := marks.metre(count.text, unit.text))]
    unit = max((term.denominator for term in terms), default=0)
    return marks.metre(str(sum(term.quarters for term in terms) * unit / 4), str(unit))


def _metronome(mark: Element | None) -> float:
    """In quarter notes a minute; 0 if there is none."""
    if mark is None:
        return 0
    unit = TYPE_QUARTERS.get(mark.findtext("beat-unit", ""), 0)
    rate = re.search(r"[0-9]+(\.[0-9]+)?", mark.findtext("per-minute", ""))
    return marks.dotted(unit, len(mark.findall("beat-unit-dot"))) * number(rate[0]) if rate else 0
