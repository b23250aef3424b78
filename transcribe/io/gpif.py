"""Read the score in a Guitar Pro 7 or 8 file: a ZIP archive that holds GPIF, an XML format.

GPIF has a list each of bars, voices, beats, notes and rhythms, which refer to each other by id.
"""

import io
import zipfile
import zlib
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, fromstring

from songsearch._transcribe.core.errors import TooManyError, UnreadableError
from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.limits import MAX_SCORE_BYTES, MAX_SCORE_NOTES
from songsearch._transcribe.core.notes import DEFAULT_VELOCITY
from songsearch._transcribe.core.written import Metre, Signs
from songsearch._transcribe.io.score import Bar, Note, Part, Score
from songsearch._transcribe.io.tablature import (
    Track,
    fretted_pitch,
    join_endings,
    mark_direction,
    syllable,
)

MEMBER = "Content/score.gpif"
TAGS = {"title": "Title", "artist": "Artist", "album": "Album", "composer": "Music"}
NOTE_VALUES = ("Whole", "Half", "Quarter", "Eighth", "16th", "32nd", "64th", "128th", "256th")
QUARTERS = {"Long": 16, "DoubleWhole": 8} | {name: 4 / 2**i for i, name in enumerate(NOTE_VALUES)}
TEMPO_UNIT_QUARTERS = {"1": 0.5, "2": 1, "3": 1.5, "4": 2, "5": 3}
VELOCITIES = {"PPP": 15, "PP": 31, "P": 47, "MP": 63, "MF": 79, "F": 95, "FF": 111, "FFF": 127}
SHARPS = {"": 0, "#": 1, "x": 2, "##": 2, "b": -1, "bb": -2}
SIMILE_BARS_BACK = {"Simple": 1, "FirstOfDouble": 2, "SecondOfDouble": 2}
MAX_PROGRAM = 127
MAX_ELEMENTS_READ = 4 * MAX_SCORE_NOTES  # a few ids can stand for a great many notes
DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ParseError, LookupError, ValueError,
    ArithmeticError,
)  # fmt: skip


@dataclass
class Staff:
    track: Track
    open_strings: list[int]  # MIDI pitches with the capo, from the lowest string
    drum_keys: list[int]  # by articulation
    voices: list[list[Element]]  # of each bar so far


def read_gpif(data: bytes) -> Score:
    """A part for each staff. Raises UnreadableError."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if archive.getinfo(MEMBER).file_size > MAX_SCORE_BYTES:
                limit = MAX_SCORE_BYTES >> 20
                raise UnreadableError(f"unpacks to more than the limit of {limit} MB")
            return _Reader(fromstring(archive.read(MEMBER))).score()
    except UnreadableError:
        raise
    except DAMAGE as error:
        raise UnreadableError("is a damaged or password-protected Guitar Pro file") from error


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


def _properties(element: Element) -> dict[str | None, str]:
    found = element.iterfind("Properties/Property")
    return {each.get("name"): "".join(each.itertext()).strip() for each in found}


class _Reader:
    def __init__(self, root: Element) -> None:
        self.root = root
        self.lists = {
            name: {element.get("id"): element for element in root.iterfind(f"{name}/*")}
            for name in ("Bars", "Voices", "Beats", "Notes", "Rhythms")
        }
        self.elements_read = 0

    def score(self) -> Score:
        tracks = [(track, _staves(track)) for track in self.root.iterfind("Tracks/Track")]
        staves = [staff for _, own in tracks for staff in own]
        has_upbeat = self.root.find("MasterTrack/Anacrusis") is not None
        for index, master in enumerate(self.root.iterfind("MasterBars/MasterBar")):
            metre = Metre(*map(int, _text(master, "Time").partition("/")[::2]))
            if min(metre) < 1:
                raise ValueError(metre)
            mode = "minor" if _text(master, "Key/Mode").lower() == "minor" else "major"
            key = KeySignature(int(_text(master, "Key/AccidentalCount") or 0), mode)
            for staff, content in zip(staves, self._listed(master, "Bars"), strict=False):
                bar = Bar(metre=metre, key=key, signs=_signs(master))
                staff.track.part.bars.append(bar)
                filled = self._read_bar(content, staff)
                bar.quarters = filled if has_upbeat and not index else metre.quarters
        for track, (first, *others) in tracks:
            for staff in (first, *others):
                join_endings(staff.track.part.bars)
            if not any(note.lyrics for _, note in first.track.sung):
                for verse, line in enumerate(track.findall("Lyrics/Line")[:5], 1):
                    first_bar = int(_text(line, "Offset") or 0)
                    first.track.set_lyrics(_text(line, "Text"), first_bar, verse)
        if staves:
            self._mark_tempi(staves[0].track.part.bars)
        tags = {name: _text(self.root, f"Score/{tag}") for name, tag in TAGS.items()}
        parts = [staff.track.part for staff in staves]
        return Score(parts, {name: value for name, value in tags.items() if value})

    def _listed(self, parent: Element, name: str) -> list[Element]:
        """The elements whose ids a parent lists. An empty slot is -1."""
        ids = _text(parent, name).split()
        self.elements_read += len(ids)
        if self.elements_read > MAX_ELEMENTS_READ:
            raise TooManyError(MAX_SCORE_NOTES, "notes")
        return [self.lists[name][each] for each in ids if each in self.lists[name]]

    def _mark_tempi(self, bars: list[Bar]) -> None:
        for mark in self.root.iterfind("MasterTrack/Automations/Automation[Type='Tempo']"):
            beats_a_minute, _, unit = _text(mark, "Value").partition(" ")
            if 0 <= (index := int(_text(mark, "Bar"))) < len(bars):
                share = min(max(0.0, float(_text(mark, "Position") or 0)), 1.0)
                tempo = float(beats_a_minute) * TEMPO_UNIT_QUARTERS.get(unit, 1)
                bars[index].tempi[share * bars[index].quarters] = tempo

    def _read_bar(self, content: Element, staff: Staff) -> float:
        """Returns how many quarter notes it fills."""
        back = SIMILE_BARS_BACK.get(_text(content, "SimileMark"), 0)
        is_simile = 0 < back <= len(staff.voices)
        staff.voices.append(staff.voices[-back] if is_simile else self._listed(content, "Voices"))
        filled = 0.0
        for number, voice in enumerate(staff.voices[-1]):
            start = 0.0
            for beat in self._listed(voice, "Beats"):
                if beat.find("GraceNotes") is None:
                    start += self._read_beat(beat, start, number, staff)
            filled = max(filled, start)
        return filled

    def _read_beat(self, beat: Element, start: float, voice: int, staff: Staff) -> float:
        """Returns its length in quarter notes."""
        quarters = _quarters(self.lists["Rhythms"][beat.findall("Rhythm")[0].get("ref")])
        velocity = VELOCITIES.get(_text(beat, "Dynamic"), DEFAULT_VELOCITY)
        chord = []
        for written in self._listed(beat, "Notes"):
            properties = _properties(written)
            if "Muted" in properties:
                continue
            note = Note(start, quarters, _pitch(written, properties, staff), velocity=velocity)
            note.ends_tie = written.find("Tie[@destination='true']") is not None
            if (
                "ConcertPitch" in properties
                and "Harmonic" not in properties
                and not staff.drum_keys
            ):
                note.sharps = SHARPS.get(_text(written, "*/*[@name='ConcertPitch']/*/Accidental"))
            staff.track.add(note, (voice, properties.get("String", f"pitch {note.pitch}")))
            chord.append(note)
        for verse, line in enumerate(beat.findall("Lyrics/Line") if chord else (), 1):
            chord[0].lyrics += syllable(line.text or "", verse)
        if not voice:
            staff.track.offer_syllable(chord)
        return quarters


def _staves(track: Element) -> list[Staff]:
    is_drum = _text(track, "InstrumentSet/Type") == "drumKit"
    keys = track.iterfind("InstrumentSet//OutputMidiNumber") if is_drum else ()
    drum_keys = [int(key.text or 0) for key in keys]
    program = min(max(int(_text(track, "Sounds/Sound/MIDI/Program") or 0), 0), MAX_PROGRAM)
    staves = []
    for staff in track.findall("Staves/Staff") or [track]:
        capo = int(_properties(staff).get("CapoFret") or 0)
        tuning = _text(staff, "Properties/Property[@name='Tuning']/Pitches").split()
        part = Part([], _text(track, "Name"), program, is_drum)
        staves.append(Staff(Track(part), [int(pitch) + capo for pitch in tuning], drum_keys, []))
    return staves


def _signs(master: Element) -> Signs:
    signs = Signs(ending=frozenset(map(int, _text(master, "AlternateEndings").split())))
    if (repeat := master.find("Repeat")) is not None:
        signs.repeat_start = repeat.get("start") == "true"
        signs.repeat_end = int(repeat.get("count", 2)) if repeat.get("end") == "true" else 0
    for direction in master.iterfind("Directions/*"):
        mark_direction(signs, direction.text or "")
    return signs


def _quarters(rhythm: Element) -> float:
    quarters = QUARTERS[_text(rhythm, "NoteValue")]
    for dots in rhythm.iterfind("AugmentationDot"):
        quarters *= 2 - 0.5 ** abs(int(dots.get("count", 1)))
    for tuplet in (*rhythm.iterfind("PrimaryTuplet"), *rhythm.iterfind("SecondaryTuplet")):
        quarters *= abs(int(tuplet.get("den", 1)) / int(tuplet.get("num", 1)))
    return quarters


def _pitch(note: Element, properties: dict[str | None, str], staff: Staff) -> int:
    if staff.drum_keys:
        articulation = int(_text(note, "InstrumentArticulation") or -1)
        if 0 <= articulation < len(staff.drum_keys):
            return staff.drum_keys[articulation]
    elif "Fret" in properties and 0 <= int(properties.get("String", -1)) < len(staff.open_strings):
        is_natural = properties.get("HarmonicType", "").lower() == "natural"
        open_string = staff.open_strings[int(properties["String"])]
        return fretted_pitch(open_string, int(properties["Fret"]), is_natural_harmonic=is_natural)
    return int(properties.get("Midi", -1))
