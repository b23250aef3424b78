"""Write sheet music, as MusicXML through music21."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from music21 import (
    chord,
    clef,
    instrument,
    key,
    layout,
    metadata,
    meter,
    note,
    percussion,
    pitch,
    stream,
    tempo,
    tie,
)

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import family_name
from songsearch._transcribe.core.keys import Key, find_key
from songsearch._transcribe.core.notes import Notes
from songsearch._transcribe.core.timeline import Timeline
from songsearch._transcribe.engraving.quantising import TICKS, Event, quantise, split_hands

DRUM_PLACES = {36: "F4", 38: "C5", 42: "G5", 45: "D5", 49: "A5"}
CYMBALS = (42, 49)
NOTE_VALUES = (96, 72, 48, 36, 24, 18, 16, 12, 9, 8, 6, 4, 3)  # ticks
TEMPO_BARS, TEMPO_CHANGE = 4, 0.12  # a new tempo is marked once it lasts so long and differs so

Staff = tuple[Notes, list[Event]]


def save_musicxml(music: Music, path: Path) -> None:
    timeline, tonality = Timeline.of(music), find_key(music.notes)
    parts = [_staves(notes, timeline) for notes in _parts(music.notes)] or [[(music.notes, [])]]
    events = [event for staves in parts for _, events in staves for event in events]
    edges = TICKS * np.cumsum([0, *timeline.bars])
    first = np.searchsorted(edges, min((e.start for e in events), default=0), side="right") - 1
    edges = edges[first : np.searchsorted(edges, max((e.end for e in events), default=1)) + 1]

    title = "".join(filter(str.isprintable, music.tags.get("title", "")))
    score = stream.Score([metadata.Metadata(title=title, composer="")])
    for staves in parts:
        written = [_staff(*staff, edges.tolist(), tonality, len(staves) > 1) for staff in staves]
        for staff in written:
            score.insert(0, staff)
        if len(written) > 1:
            score.insert(0, layout.StaffGroup(written, symbol="brace", barTogether=True))
    bars = list(score.parts[0].getElementsByClass(stream.Measure))
    for number, bpm in _tempo_marks(timeline, edges // TICKS):
        bars[number].insert(0, tempo.MetronomeMark(text="", number=bpm))
    score.write("musicxml", path, makeNotation=False)


def _parts(notes: Notes) -> list[Notes]:
    """From the highest down, then the piano, then the drums."""
    parts = [notes[notes["instrument"] == number] for number in np.unique(notes["instrument"])]
    return sorted(parts, key=lambda p: (p["is_drum"][0], p["program"][0] == 0, -p["pitch"].mean()))


def _staves(notes: Notes, timeline: Timeline) -> list[Staff]:
    """Two for a piano, and for any other part that reaches far into both clefs."""
    if notes["is_drum"][0]:
        return [(notes, quantise(notes, timeline, voices=1))]
    low, high = np.quantile(notes["pitch"], [0.1, 0.9])
    paired = notes["program"][0] == 0 or (low < 53 and high > 66)
    hands = split_hands(notes, timeline) if paired else (notes,)
    return [(notes, quantise(hand, timeline, voices=2)) for hand in hands]


def _staff(notes: Notes, events: list[Event], edges: list[int], tonality: Key, paired: bool) -> Any:
    staff, is_drum = stream.PartStaff() if paired else stream.Part(), bool(notes["is_drum"].any())
    program = int(notes["program"].max(initial=0))
    player = instrument.UnpitchedPercussion() if is_drum else instrument.Instrument()
    player.midiProgram, player.midiChannel = program, 9 if is_drum else None
    staff.partName = player.instrumentName = family_name(program, is_drum).capitalize()
    staff.insert(0, player)

    bars: list[list[Event]] = [[] for _ in edges[1:]]
    for event in events:
        first, last = np.searchsorted(edges, [event.start + 1, event.end])
        for bar in bars[first - 1 : last]:
            bar.append(event)
    length = 0
    for number, (start, end) in enumerate(zip(edges, edges[1:], strict=False)):
        measure = stream.Measure(number=number + 1)
        if not number:
            measure.clef = clef.PercussionClef() if is_drum else _clef(events, paired)
            mode = "minor" if tonality.is_minor else "major"
            measure.keySignature = key.KeySignature(0 if is_drum else tonality.sharps).asKey(mode)
        if end - start != length:
            measure.timeSignature = meter.TimeSignature(f"{(length := end - start) // TICKS}/4")
        _fill(measure, bars[number], start, end, None if is_drum else tonality)
        staff.append(measure)
    measure.rightBarline = "final"
    staff.makeAccidentals(
        inPlace=True, cautionaryNotImmediateRepeat=False, cautionaryPitchClass=False
    )
    stream.makeNotation.makeBeams(staff, inPlace=True, setStemDirections=False)
    return staff


def _clef(events: list[Event], paired: bool) -> Any:
    middle = np.median([p for event in events for p in event.pitches] or [59])
    if middle >= 60:
        return clef.TrebleClef()
    if middle < 38 and not paired:
        return clef.Bass8vbClef()
    return clef.BassClef() if paired or middle < 55 else clef.Treble8vbClef()


def _fill(measure: Any, events: list[Event], start: int, end: int, tonality: Key | None) -> None:
    numbers = sorted({event.voice for event in events}) or [0]
    sounding = np.zeros(end - start, bool)
    for event in events:
        sounding[max(event.start - start, 0) : event.end - start] = True
    for number in numbers:
        voice = stream.Voice(id=number + 1) if any(numbers) else measure
        at, written = start, []
        for event in [*(e for e in events if e.voice == number), Event(end, end, ())]:
            for a, b in _values(
                at - start, max(event.start, at) - start, end - start, is_rest=True
            ):
                written.append(note.Rest(quarterLength=(b - a) / TICKS, fullMeasure="auto"))
                # The other voice fills the time, so a rest would only clutter the staff.
                written[-1].style.hideObjectOnPrint = bool(
                    sounding[a:b].all() or number > numbers[0]
                )
            at = min(event.end, end)
            for a, b in _values(max(event.start, start) - start, at - start, end - start):
                written.append(_chord(event.pitches, tonality))
                written[-1].quarterLength = (b - a) / TICKS
                begun, goes_on = event.start < start + a, event.end > start + b
                if begun or goes_on:
                    written[-1].tie = tie.Tie(("stop", "continue")[goes_on] if begun else "start")
                if len(numbers) > 1 or tonality is None:
                    written[-1].stemDirection = "down" if number else "up"
        voice.append(written)
        stream.makeNotation.makeTupletBrackets(voice, inPlace=True)
        if voice is not measure:
            measure.insert(0, voice)


def _values(start: int, end: int, bar: int, *, is_rest: bool = False) -> Iterator[tuple[int, int]]:
    """Cut a stretch of a bar into note values that show where its beats are."""
    while start < end:
        in_beat = start % TICKS
        limit = min(end, start - in_beat + TICKS) if in_beat else end
        syncopated = in_beat == TICKS // 2 and not is_rest and start // TICKS % 2 == 0
        limit = min(end, start + 3 * TICKS // 2) if syncopated else limit
        if is_rest and start % (2 * TICKS) and (start, end) != (0, bar):
            limit = min(limit, start - in_beat + TICKS)
        if limit - start > TICKS and limit % (TICKS // 2):  # the odd end is tied on
            limit -= limit % TICKS
        in_threes = start % 3 or limit % 3
        fitting = (
            v for v in NOTE_VALUES if v <= limit - start and (v % 4 if in_threes else v % 3) == 0
        )
        value = next(fitting, limit - start)
        yield start, start + value
        start += value


def _chord(pitches: tuple[int, ...], tonality: Key | None) -> Any:
    if tonality is None:
        heads = [note.Unpitched(DRUM_PLACES[drum]) for drum in pitches]
        for drum, head in zip(pitches, heads, strict=True):
            head.notehead = "x" if drum in CYMBALS else "normal"
        return percussion.PercussionChord(heads) if len(heads) > 1 else heads[0]
    spelled = [
        pitch.Pitch(f"{letter}{'#' * sharps}{'-' * -sharps}", octave=octave)
        for letter, sharps, octave in map(tonality.spell, pitches)
    ]
    return chord.Chord(spelled) if len(spelled) > 1 else note.Note(spelled[0])


def _tempo_marks(timeline: Timeline, edges: np.ndarray) -> Iterator[tuple[int, int]]:
    bpm, marked = 60 * np.diff(edges) / np.diff(timeline.times[edges]), 1.0
    for bar in range(max(len(bpm) - TEMPO_BARS, 0) + 1):
        ahead = bpm[bar : bar + TEMPO_BARS]
        if (np.abs(np.log(ahead / marked)) > TEMPO_CHANGE).all():
            marked = float(np.median(ahead))
            yield bar, round(marked)
