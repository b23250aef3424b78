"""Write a sheet as partwise MusicXML 4.0, whose schema fixes the order of the elements."""

import re
from itertools import cycle, zip_longest
from xml.etree.ElementTree import Element, tostring

from songsearch._transcribe.core.instruments import (
    DRUM_CHANNEL,
    PITCHED_CHANNELS,
    drum_key_name,
    program_name,
)
from songsearch._transcribe.core.keys import Spelling
from songsearch._transcribe.core.written import Signs
from songsearch._transcribe.engraving.chord_symbols import KINDS
from songsearch._transcribe.engraving.musicxml_notes import StaffWriter, add, instrument_id
from songsearch._transcribe.engraving.note_values import VALUES
from songsearch._transcribe.engraving.sheet import (
    TICKS,
    ChordSymbol,
    Measure,
    Sheet,
    SheetPart,
    Tempo,
)

PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN"'
    ' "http://www.musicxml.org/dtds/partwise.dtd">\n'
)
MAX_LABEL_CHARACTERS = 16
ABBREVIABLE = re.compile(r"\b([^\W\daeiouy]*[aeiouy]+[^\W\daeiouy]+)[^\W\d]{3,}", re.IGNORECASE)
MIN_MULTIPLE_REST_BARS = 3
# The words for each sign at a measure's end, and the attribute that makes it sound.
JUMPS = {
    "to_coda": ("To Coda", {"tocoda": "coda"}),
    "fine": ("Fine", {"fine": "yes"}),
    "da_capo": ("D.C.", {"dacapo": "yes"}),
    "dal_segno": ("D.S.", {"dalsegno": "segno"}),
}


def to_musicxml(sheet: Sheet) -> str:
    """At sounding pitch."""
    root = Element("score-partwise", version="4.0")
    if sheet.title:
        add(add(root, "work"), "work-title", sheet.title)
        add(root, "movement-title", sheet.title)
    if sheet.composer:
        add(add(root, "identification"), "creator", sheet.composer, type="composer")
    part_list = add(root, "part-list")
    channels = cycle(PITCHED_CHANNELS)
    for number, part in enumerate(sheet.parts, 1):
        channel = DRUM_CHANNEL if part.is_drum else next(channels)
        _declare_part(add(part_list, "score-part", id=f"P{number}"), part, sheet, channel)
        _add_measures(add(root, "part", id=f"P{number}"), part, sheet)
    return f"{PROLOGUE}{tostring(root, 'unicode')}\n"


def _declare_part(element: Element, part: SheetPart, sheet: Sheet, channel: int) -> None:
    """Each drum is an instrument of its part, so that it plays back as itself."""
    add(element, "part-name", part.name)
    if part.name and len(sheet.parts) > 1:  # for the systems after the first
        add(element, "part-abbreviation", _abbreviated(part.name))
    if part.is_drum:
        symbols = (s for measure in sheet.measures for s in measure.staves[part.staves[0]].symbols)
        keys = {head.pitch for symbol in symbols for head in symbol.heads}
        names = {key: drum_key_name(key).capitalize() for key in sorted(keys)}
    else:
        names = {0: part.name or program_name(part.program).capitalize()}
    ids = {key: instrument_id(element.attrib["id"], key) for key in names}
    for key, name in names.items():
        add(add(element, "score-instrument", id=ids[key]), "instrument-name", name)
    for key in names:  # MusicXML counts channels, programs and keys from 1
        midi = add(element, "midi-instrument", id=ids[key])
        add(midi, "midi-channel", channel + 1)
        add(midi, "midi-program", part.program + 1)
        if part.is_drum:
            add(midi, "midi-unpitched", key + 1)


def _abbreviated(name: str) -> str:
    """Like "Ac. grand piano": words are cut before their second vowel until the name fits."""
    cuts = 1
    while len(name) > MAX_LABEL_CHARACTERS and cuts:
        name, cuts = ABBREVIABLE.subn(r"\1.", name, count=1)
    return name


def _multiple_rests(sheet: Sheet) -> dict[int, int]:
    """Their lengths in bars, by first measure. Only a single staff has them."""
    if sheet.parts[-1].staves.stop > 1:
        return {}
    lengths: dict[int, int] = {}
    first = None
    for index, measure in enumerate(sheet.measures):
        is_silent = all(symbol.value is None for symbol in measure.staves[0].symbols)
        if not is_silent or measure.chords or measure.signs != Signs() or measure.closes_bracket:
            first = None
            continue
        if first is None or measure.settings != sheet.measures[first].settings:
            first = index
        lengths[first] = index - first + 1
    return {first: bars for first, bars in lengths.items() if bars >= MIN_MULTIPLE_REST_BARS}


def _add_measures(element: Element, part: SheetPart, sheet: Sheet) -> None:
    is_top = part is sheet.parts[0]
    writers = [
        StaffWriter(element.attrib["id"], number, part.is_drum)
        for number in range(1, len(part.staves) + 1)
    ]
    before, number, ending = None, 0, ""
    rests = _multiple_rests(sheet)
    for index, (measure, after) in enumerate(zip_longest(sheet.measures, sheet.measures[1:])):
        if not measure.skipped:
            number += 1
        bar = add(element, "measure", number=str(number))
        bar.tail = "\n"
        if measure.skipped:
            bar.attrib |= {"number": f"{number}X" if before else "0", "implicit": "yes"}
        ending = _passes(measure.signs) or ending
        _add_left_bar_line(bar, measure.signs)
        _add_attributes(bar, part, measure, before, sheet.has_metre)
        if index in rests:
            add(add(add(bar, "attributes"), "measure-style"), "multiple-rest", rests[index])
        if is_top:
            _add_opening_marks(bar, measure, before)
            for tick, chord in measure.chords.items():
                _add_chord(bar, chord, tick)
        for writer, staff in zip(writers, part.staves, strict=True):
            writer.add_bar(bar, measure.staves[staff], measure.ticks)
        for name, (words, sound) in JUMPS.items():
            if is_top and getattr(measure.signs, name):
                add(_direction(bar, "words", words), "sound", **sound)
        _add_right_bar_line(bar, measure, after, ending)
        before = measure


def _add_attributes(
    bar: Element, part: SheetPart, measure: Measure, before: Measure | None, has_metre: bool
) -> None:
    attributes = Element("attributes")
    if not before:
        add(attributes, "divisions", TICKS)
    if not part.is_drum and (not before or measure.key != before.key):
        signature = add(attributes, "key")
        add(signature, "fifths", measure.key.sharps)
        if measure.key.mode:
            add(signature, "mode", measure.key.mode)
    if has_metre and (not before or measure.metre != before.metre):
        time = add(attributes, "time")
        add(time, "beats", measure.metre.numerator)
        add(time, "beat-type", measure.metre.denominator)
    if not before:
        add(attributes, "staves", len(part.staves))
    for number, staff in enumerate(part.staves, 1):
        sign, line, octave_change = clef = measure.staves[staff].clef
        if not before or clef != before.staves[staff].clef:
            element = add(attributes, "clef", number=str(number))
            add(element, "sign", sign)
            add(element, "line", line)
            if octave_change:
                add(element, "clef-octave-change", octave_change)
    if len(attributes):
        bar.append(attributes)


def _direction(bar: Element, kind: str, text: str | None = None, **attributes: str) -> Element:
    direction = add(bar, "direction", placement="above")
    add(add(direction, "direction-type"), kind, text, **attributes)
    return direction


def _add_opening_marks(bar: Element, measure: Measure, before: Measure | None) -> None:
    if measure.signs.section:
        _direction(bar, "rehearsal", measure.signs.section)
    for sign in ("segno", "coda"):
        if getattr(measure.signs, sign):
            add(_direction(bar, sign), "sound", **{sign: sign})
    if measure.tempo and (not before or measure.tempo != before.tempo):
        _add_tempo(bar, measure.tempo)
    if measure.swing != bool(before and before.swing):
        direction = _direction(bar, "words", "Swing" if measure.swing else "Straight")
        swing = add(add(direction, "sound"), "swing")
        if measure.swing:
            add(swing, "first", 2)
            add(swing, "second", 1)
        else:
            add(swing, "straight")


def _add_tempo(bar: Element, tempo: Tempo) -> None:
    direction = _direction(bar, "metronome")
    metronome = direction[0][0]
    quarters_a_minute = tempo.beat_quarters * tempo.beats_a_minute
    unit = VALUES.get(round(tempo.beat_quarters * TICKS))
    add(metronome, "beat-unit", unit.name if unit else "quarter")
    if unit and unit.dots:
        add(metronome, "beat-unit-dot")
    add(metronome, "per-minute", tempo.beats_a_minute if unit else round(quarters_a_minute))
    add(direction, "sound", tempo=f"{quarters_a_minute:g}")


def _add_chord(bar: Element, chord: ChordSymbol | None, tick: int) -> None:
    harmony = add(bar, "harmony", placement="above")
    if chord is None:
        add(add(harmony, "root"), "root-step", "C").set("text", "")
        add(harmony, "kind", "none").set("text", "N.C.")
    else:
        kind, suffix = KINDS[chord.quality]
        _add_chord_note(harmony, "root", chord.root)
        add(harmony, "kind", kind).set("text", suffix)
        if chord.bass:
            _add_chord_note(harmony, "bass", chord.bass)
    if tick:
        add(harmony, "offset", tick)


def _add_chord_note(harmony: Element, role: str, spelling: Spelling) -> None:
    element = add(harmony, role)
    add(element, f"{role}-step", spelling.letter)
    if spelling.sharps:
        add(element, f"{role}-alter", spelling.sharps)


def _passes(signs: Signs) -> str:
    return ", ".join(map(str, sorted(signs.ending)))


def _add_left_bar_line(bar: Element, signs: Signs) -> None:
    if signs.repeat_start or signs.ending:
        line = add(bar, "barline", location="left")
        if signs.repeat_start:
            add(line, "bar-style", "heavy-light")
        if signs.ending:
            add(line, "ending", f"{_passes(signs)}.", number=_passes(signs), type="start")
        if signs.repeat_start:
            add(line, "repeat", direction="forward")


def _add_right_bar_line(bar: Element, measure: Measure, after: Measure | None, ending: str) -> None:
    line, signs = Element("barline", location="right"), measure.signs
    if not after or signs.repeat_end or after.signs.implied_start:
        add(line, "bar-style", "light-heavy")
    elif after.signs.section or after.key != measure.key or measure.has_double_line:
        add(line, "bar-style", "light-light")
    if measure.closes_bracket:
        add(line, "ending", number=ending, type="stop" if signs.repeat_end else "discontinue")
    if signs.repeat_end:
        add(line, "repeat", direction="backward", times=str(signs.repeat_end))
        if signs.repeat_end > 2 and not measure.closes_bracket:
            _direction(bar, "words", f"{signs.repeat_end} times", halign="right")
    if len(line):
        bar.append(line)
