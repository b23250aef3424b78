"""Read MusicXML and kern through music21, as they would be played."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np

from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.limits import MAX_SCORE_BYTES
from songsearch._transcribe.core.notes import make_notes, to_seconds
from songsearch._transcribe.io.text import decode_text

if TYPE_CHECKING:
    from music21.stream import Stream

DEFAULT_BPM = 120


def read_notation(data: bytes, kind: str) -> Music:
    from music21 import converter
    from music21.musicxml.xmlToM21 import MusicXMLImporter

    score: Any
    with _parsing("kern" if kind == "kern" else "MusicXML"):
        if kind == "kern":
            score = converter.parseData("\n".join(decode_text(data).splitlines()), format="humdrum")
        else:
            root = ElementTree.fromstring(_unpacked(data) if kind == "mxl" else data)
            if root.tag != "score-partwise":
                raise UnreadableError("not partwise MusicXML")
            importer = MusicXMLImporter()  # it puts a piano's staves in its own stream
            importer.xmlRootToScore(root, score := importer.stream)
        about = score.metadata
        tags = {"title": about.bestTitle, "composer": about.composer} if about else {}
        return _played(score, {name: str(value) for name, value in tags.items() if value})


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    except UnreadableError:
        raise
    except Exception as error:  # music21 raises every kind of error on bad input
        raise UnreadableError(f"not valid {name}: {' '.join(str(error).split())[:120]}") from error


def _unpacked(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_SCORE_BYTES:
            raise UnreadableError(f"unpacks to more than the limit of {MAX_SCORE_BYTES >> 20} MB")
        container = ElementTree.fromstring(archive.read("META-INF/container.xml"))
        return archive.read(container.findall(".//{*}rootfile")[0].attrib["full-path"])


def _played(score: "Stream[Any]", tags: dict[str, str]) -> Music:
    """Sounding pitch, with ties joined and repeats taken."""
    from music21 import exceptions21, harmony, repeat

    if score.recurse().getElementsByClass(repeat.RepeatMark):
        with suppress(exceptions21.Music21Exception):  # unbalanced repeats are played straight
            score = score.expandRepeats()
    rows: list[list[float]] = []
    for number, part in enumerate(list(score.getElementsByClass("Part")) or [score]):
        part.toSoundingPitch(inPlace=True)
        program = part.getInstrument(returnDefault=True).midiProgram or 0
        ending: dict[int, list[float]] = {}
        for chord in part.flatten().notes:
            if isinstance(chord, harmony.Harmony) or not chord.quarterLength:
                continue  # a chord symbol or a grace note
            start, end = float(chord.offset), float(chord.offset + chord.quarterLength)
            for note in getattr(chord, "notes", [chord]):
                for pitch in (pitch.midi for pitch in note.pitches):
                    tied = note.tie is not None and note.tie.type != "start"
                    if tied and pitch in ending and abs(ending[pitch][1] - start) < 1e-6:
                        ending[pitch][1] = end
                    else:
                        rows.append([start, end, pitch, number, program])
                        ending[pitch] = rows[-1]
    onset, offset, pitches, instrument, programs = np.array(rows).reshape(-1, 5).T
    tempo_map = _tempo_map(score)
    onset, offset = to_seconds(np.array([onset, offset]), tempo_map)
    notes = make_notes(onset, offset, pitches, instrument=instrument, program=programs)
    quarters, positions = np.array(list(_beats(part))).reshape(-1, 2).T
    return Music(notes, make_beats(to_seconds(quarters, tempo_map), positions), tags)


def _tempo_map(score: "Stream[Any]") -> dict[float, float]:
    seconds_a_quarter = {0.0: 60 / DEFAULT_BPM}
    for mark in score.flatten().getElementsByClass("MetronomeMark"):
        if (mark.numberSounding or mark.number or 0) > 0:
            seconds_a_quarter[float(mark.offset)] = 60 / mark.getQuarterBPM()
    return seconds_a_quarter


def _beats(part: "Stream[Any]") -> Iterator[tuple[float, int]]:
    """Each beat's place in quarter notes and in its bar, which may be an upbeat."""
    metre = None
    for bar in part.getElementsByClass("Measure"):
        if metre := bar.timeSignature or metre:
            step = float(metre.barDuration.quarterLength) / metre.beatCount
            for position in range(metre.beatCount):
                place = position * step - float(bar.paddingLeft)
                if 0 <= place < bar.quarterLength:
                    yield float(bar.offset) + place, position + 1
