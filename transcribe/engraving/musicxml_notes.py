"""One staff's notes, dynamics and pedal as MusicXML."""

from xml.etree.ElementTree import Element, SubElement

from songsearch._transcribe.engraving.drum_staff import drum_head
from songsearch._transcribe.engraving.sheet import Head, Lyric, PedalMark, StaffBar, Symbol

VOICES_PER_STAFF = 4  # as notation programs number them
ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
# By whether a syllable starts its word, and whether it ends it.
SYLLABIC = {
    (True, True): "single",
    (True, False): "begin",
    (False, False): "middle",
    (False, True): "end",
}


def add(parent: Element, tag: str, content: object = None, /, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    if content is not None:
        element.text = str(content)
    return element


def instrument_id(part_id: str, drum_key: int) -> str:
    return f"{part_id}-I{drum_key + 1}"


class StaffWriter:
    """Writes one staff of a part, a bar at a time."""

    def __init__(self, part_id: str, number: int, is_drum: bool) -> None:
        self._part_id = part_id
        self._number = number
        self._is_drum = is_drum
        self._dynamic = ""

    def add_bar(self, measure: Element, bar: StaffBar, ticks: int) -> None:
        pedal = sorted(bar.pedal.items())
        for voice, symbols in bar.voices.items():
            if self._number > 1 or voice:
                add(add(measure, "backup"), "duration", ticks)
            for symbol in symbols:
                if symbol.heads and bar.dynamic not in ("", self._dynamic):
                    self._dynamic = bar.dynamic
                    add(self._below(measure, "dynamics"), bar.dynamic)
                while pedal and pedal[0][0] < symbol.end:
                    tick, mark = pedal.pop(0)
                    self._add_pedal(measure, mark, tick - symbol.start)
                for head in symbol.heads or (None,):
                    self._fill_note(add(measure, "note"), symbol, head, voice)

    def _below(self, measure: Element, kind: str, offset: int = 0) -> Element:
        direction = add(measure, "direction", placement="below")
        mark = add(add(direction, "direction-type"), kind)
        if offset:
            add(direction, "offset", offset)
        add(direction, "staff", self._number)
        return mark

    def _add_pedal(self, measure: Element, mark: PedalMark, offset: int) -> None:
        self._below(measure, "pedal", offset).attrib |= {"type": mark, "line": "yes"}

    def _fill_note(self, note: Element, symbol: Symbol, head: Head | None, voice: int) -> None:
        """`head` is one of the symbol's, or None for a rest."""
        is_first = head is None or head == symbol.heads[0]
        drum = drum_head(head.pitch) if head and self._is_drum else None
        ties = [
            kind for kind, on in (("stop", symbol.ends_tie), ("start", symbol.starts_tie)) if on
        ]
        if symbol.is_hidden:
            note.set("print-object", "no")
        if not is_first:
            add(note, "chord")
        if drum:
            unpitched = add(note, "unpitched")
            add(unpitched, "display-step", drum.letter)
            add(unpitched, "display-octave", drum.octave)
        elif head:
            _add_pitch(note, head)
        else:
            add(note, "rest", **({} if symbol.value else {"measure": "yes"}))
        add(note, "duration", symbol.end - symbol.start)
        for kind in ties:
            add(note, "tie", type=kind)
        if head and drum:
            add(note, "instrument", id=instrument_id(self._part_id, head.pitch))
        add(note, "voice", VOICES_PER_STAFF * (self._number - 1) + voice + 1)
        if symbol.value:
            add(note, "type", symbol.value.name)
            for _ in range(symbol.value.dots):
                add(note, "dot")
        if head and head in symbol.accidentals and head.sharps in ACCIDENTALS:
            add(note, "accidental", ACCIDENTALS[head.sharps])
        if symbol.tuplet:
            ratio = add(note, "time-modification")
            add(ratio, "actual-notes", symbol.tuplet.actual)
            add(ratio, "normal-notes", symbol.tuplet.normal)
        if symbol.stem and head:
            add(note, "stem", symbol.stem)
        if drum and drum.shape != "normal":
            add(note, "notehead", drum.shape)
        add(note, "staff", self._number)
        if not is_first:
            _add_notations(note, ties, [])
            return
        for level, beam in enumerate(symbol.beams, 1):
            add(note, "beam", beam, number=str(level))
        _add_notations(note, ties, _tuplet_edges(symbol))
        for lyric in symbol.lyrics:
            _add_lyric(note, lyric)


def _add_pitch(note: Element, head: Head) -> None:
    pitch, spelling = add(note, "pitch"), head.spelling
    add(pitch, "step", spelling.letter)
    if spelling.sharps:
        add(pitch, "alter", spelling.sharps)
    add(pitch, "octave", max(spelling.octave, 0))  # MusicXML lacks MIDI's lowest octave


def _add_notations(note: Element, ties: list[str], tuplet_edges: list[str]) -> None:
    if not ties and not tuplet_edges:
        return
    notations = add(note, "notations")
    for kind in ties:
        add(notations, "tied", type=kind)
    for kind in tuplet_edges:
        add(notations, "tuplet", type=kind)


def _tuplet_edges(symbol: Symbol) -> list[str]:
    if not symbol.tuplet:
        return []
    edges = {"start": symbol.start == symbol.tuplet.start, "stop": symbol.end == symbol.tuplet.end}
    return [kind for kind, is_there in edges.items() if is_there]


def _add_lyric(note: Element, lyric: Lyric) -> None:
    element = add(note, "lyric", number=str(lyric.verse))
    add(element, "syllabic", SYLLABIC[lyric.starts_word, lyric.ends_word])
    add(element, "text", lyric.text)
