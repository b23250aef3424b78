"""Write a score as partwise MusicXML 4.0, whose schema fixes the order of the elements."""

from bisect import bisect_left, bisect_right
from itertools import cycle, pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import (
    DRUM_CHANNEL,
    PITCHED_CHANNELS,
    drum_key_name,
    family_name,
)
from songsearch._transcribe.core.keys import C_MAJOR, Key, Spelling
from songsearch._transcribe.core.parts import ProgramNamer
from songsearch._transcribe.engraving.drum_staff import drum_head
from songsearch._transcribe.engraving.note_values import Symbol, spell_voice
from songsearch._transcribe.engraving.quantising import TICKS, Event
from songsearch._transcribe.engraving.score import Score, ScorePart, Staff, lay_out

PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN"'
    ' "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
VOICES_PER_STAFF = 4  # as notation programs number them
ACCIDENTALS = {-1: "flat", 0: "natural", 1: "sharp"}


def save_musicxml(music: Music, path: Path, namer: ProgramNamer = family_name) -> None:
    """Sheet music at sounding pitch, quantised to the music's beats, which are quarter notes."""
    score = lay_out(music, namer)
    root = Element("score-partwise", version="4.0")
    if score.title:
        _add(_add(root, "work"), "work-title", score.title)
        _add(root, "movement-title", score.title)
    part_list = _add(root, "part-list")
    channels = cycle(PITCHED_CHANNELS)
    for number, part in enumerate(score.parts, 1):
        channel = DRUM_CHANNEL if part.is_drum else next(channels)
        _declare_part(_add(part_list, "score-part", id=f"P{number}"), part, channel)
        _add_measures(_add(root, "part", id=f"P{number}"), part, score)
    path.write_text(f"{PROLOGUE}{tostring(root, 'unicode')}\n", encoding="utf-8")


def _add(parent: Element, tag: str, text: object = None, **attributes: str) -> Element:
    element = SubElement(parent, tag, attributes)
    if text is not None:
        element.text = str(text)
    return element


def _declare_part(element: Element, part: ScorePart, channel: int) -> None:
    """Each drum is an instrument of its part, so that it plays back as itself."""
    _add(element, "part-name", part.name.capitalize())
    if part.is_drum:
        keys = {key for staff in part.staves for event in staff.events for key in event.pitches}
        names = {key: drum_key_name(key) for key in sorted(keys)}
    else:
        names = {0: part.name}
    ids = {key: _instrument_id(element.attrib["id"], key) for key in names}
    for key, name in names.items():
        _add(_add(element, "score-instrument", id=ids[key]), "instrument-name", name.capitalize())
    for key in names:  # MusicXML counts channels, programs and keys from 1
        midi = _add(element, "midi-instrument", id=ids[key])
        _add(midi, "midi-channel", channel + 1)
        _add(midi, "midi-program", part.program + 1)
        if part.is_drum:
            _add(midi, "midi-unpitched", key + 1)


def _instrument_id(part_id: str, drum_key: int) -> str:
    return f"{part_id}-I{drum_key + 1}"


def _add_measures(element: Element, part: ScorePart, score: Score) -> None:
    key = C_MAJOR if part.is_drum else score.key
    writers = [
        StaffWriter(element.attrib["id"], number, None if part.is_drum else key)
        for number in range(1, len(part.staves) + 1)
    ]
    by_bar = [_events_by_bar(staff, score.bar_lines) for staff in part.staves]
    previous_ticks = 0
    for bar, (start, end) in enumerate(pairwise(score.bar_lines)):
        measure = _add(element, "measure", number=str(bar + 1))
        measure.tail = "\n"
        if bar == 0:
            _add_opening(_add(measure, "attributes"), part, key, end - start)
        elif end - start != previous_ticks:
            _add_metre(_add(measure, "attributes"), end - start)
        previous_ticks = end - start
        if part is score.parts[0] and bar in score.tempo_marks:
            _add_tempo(measure, score.tempo_marks[bar])
        for writer, events in zip(writers, by_bar, strict=True):
            writer.add_bar(measure, events[bar], start, end - start)
    _add(_add(measure, "barline", location="right"), "bar-style", "light-heavy")


def _events_by_bar(staff: Staff, bar_lines: list[int]) -> list[list[Event]]:
    """An event that crosses a bar line is in both bars."""
    bars: list[list[Event]] = [[] for _ in bar_lines[1:]]
    for event in staff.events:
        first = bisect_right(bar_lines, event.start) - 1
        for bar in bars[first : bisect_left(bar_lines, event.end)]:
            bar.append(event)
    return bars


def _add_opening(attributes: Element, part: ScorePart, key: Key, bar_ticks: int) -> None:
    _add(attributes, "divisions", TICKS)
    signature = _add(attributes, "key")
    _add(signature, "fifths", key.sharps)
    _add(signature, "mode", "minor" if key.is_minor else "major")
    _add_metre(attributes, bar_ticks)
    _add(attributes, "staves", len(part.staves))
    for number, staff in enumerate(part.staves, 1):
        clef = _add(attributes, "clef", number=str(number))
        _add(clef, "sign", staff.clef.sign)
        _add(clef, "line", staff.clef.line)
        if staff.clef.octave_change:
            _add(clef, "clef-octave-change", staff.clef.octave_change)


def _add_metre(attributes: Element, bar_ticks: int) -> None:
    time = _add(attributes, "time")
    _add(time, "beats", bar_ticks // TICKS)
    _add(time, "beat-type", 4)


def _add_tempo(measure: Element, bpm: int) -> None:
    direction = _add(measure, "direction", placement="above")
    metronome = _add(_add(direction, "direction-type"), "metronome")
    _add(metronome, "beat-unit", "quarter")
    _add(metronome, "per-minute", bpm)
    _add(direction, "sound", tempo=str(bpm))


class StaffWriter:
    """Writes one staff's notes, a bar at a time. A drum staff has no key."""

    def __init__(self, part_id: str, number: int, key: Key | None) -> None:
        self._part_id = part_id
        self._number = number
        self._key = key
        self._accidentals: dict[tuple[int, int], str] = {}  # of this bar, by tick and pitch

    def add_bar(self, measure: Element, events: list[Event], start: int, ticks: int) -> None:
        voices = sorted({event.voice for event in events}) or [0]
        self._find_accidentals(events, start)
        for voice in voices:
            if self._number > 1 or voice != voices[0]:
                _add(_add(measure, "backup"), "duration", ticks)
            stem = None
            if len(voices) > 1 or self._key is None:
                stem = "down" if voice else "up"
            for symbol in spell_voice([e for e in events if e.voice == voice], start, ticks):
                # Where the other voice fills the time, a rest would only clutter the staff.
                is_hidden = (
                    len(voices) > 1
                    and not (symbol.pitches or symbol.is_triplet)
                    and (
                        voice == 1 or _is_covered(start + symbol.start, start + symbol.end, events)
                    )
                )
                for pitch in symbol.pitches or (None,):
                    note = _add(measure, "note")
                    if is_hidden:
                        note.set("print-object", "no")
                    self._fill_note(note, symbol, pitch, voice, stem)

    def _find_accidentals(self, events: list[Event], bar_start: int) -> None:
        """An accidental holds for its line or space, in both voices, until the bar ends."""
        self._accidentals = {}
        if self._key is None:
            return
        in_force: dict[tuple[str, int], int] = {}
        for event in events:
            if event.start < bar_start:
                continue  # tied over
            for pitch in event.pitches:
                letter, sharps, octave = self._key.spell(pitch)
                if sharps != in_force.get((letter, octave), self._key.signature_sharps(letter)):
                    self._accidentals[event.start - bar_start, pitch] = ACCIDENTALS[sharps]
                    in_force[letter, octave] = sharps

    def _fill_note(
        self, note: Element, symbol: Symbol, pitch: int | None, voice: int, stem: str | None
    ) -> None:
        """`pitch` is one of the symbol's, or None for a rest."""
        is_first = pitch is None or pitch == symbol.pitches[0]
        head = drum_head(pitch) if pitch is not None and self._key is None else None
        ties = [
            kind for kind, on in (("stop", symbol.ends_tie), ("start", symbol.starts_tie)) if on
        ]
        if not is_first:
            _add(note, "chord")
        if head:
            unpitched = _add(note, "unpitched")
            _add(unpitched, "display-step", head.letter)
            _add(unpitched, "display-octave", head.octave)
        elif pitch is not None and self._key:
            _add_pitch(note, self._key.spell(pitch))
        else:
            _add(note, "rest", **({} if symbol.value else {"measure": "yes"}))
        _add(note, "duration", symbol.end - symbol.start)
        for kind in ties:
            _add(note, "tie", type=kind)
        if pitch is not None and head:
            _add(note, "instrument", id=_instrument_id(self._part_id, pitch))
        _add(note, "voice", VOICES_PER_STAFF * (self._number - 1) + voice + 1)
        if symbol.value:
            _add(note, "type", symbol.value.name)
            if symbol.value.is_dotted:
                _add(note, "dot")
        if pitch is not None and not symbol.ends_tie and (symbol.start, pitch) in self._accidentals:
            _add(note, "accidental", self._accidentals[symbol.start, pitch])
        if symbol.is_triplet:
            ratio = _add(note, "time-modification")
            _add(ratio, "actual-notes", 3)
            _add(ratio, "normal-notes", 2)
        if stem and pitch is not None:
            _add(note, "stem", stem)
        if head and head.shape != "normal":
            _add(note, "notehead", head.shape)
        _add(note, "staff", self._number)
        if is_first:
            for level, beam in enumerate(symbol.beams, 1):
                _add(note, "beam", beam, number=str(level))
        _add_notations(note, ties, _tuplet_edge(symbol) if is_first else None)


def _add_pitch(note: Element, spelling: Spelling) -> None:
    pitch = _add(note, "pitch")
    _add(pitch, "step", spelling.letter)
    if spelling.sharps:
        _add(pitch, "alter", spelling.sharps)
    _add(pitch, "octave", max(spelling.octave, 0))  # MusicXML lacks MIDI's lowest octave


def _add_notations(note: Element, ties: list[str], tuplet_edge: str | None) -> None:
    if not ties and not tuplet_edge:
        return
    notations = _add(note, "notations")
    for kind in ties:
        _add(notations, "tied", type=kind)
    if tuplet_edge:
        _add(notations, "tuplet", type=tuplet_edge)


def _tuplet_edge(symbol: Symbol) -> str | None:
    if symbol.is_triplet and symbol.start % TICKS == 0:
        return "start"
    if symbol.is_triplet and symbol.end % TICKS == 0:
        return "stop"
    return None


def _is_covered(start: int, end: int, events: list[Event]) -> bool:
    """Whether some event sounds at every tick between two. The events are in order."""
    for event in events:
        if event.start <= start:
            start = max(start, event.end)
    return start >= end
