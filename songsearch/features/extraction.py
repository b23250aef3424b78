"""Extract a track's features from its file: all of them, or only the kinds that are outdated."""

from collections import deque
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from songsearch._db import (
    AnalysisDocument,
    SectionDocument,
    TrackChanges,
    TrackDocument,
)
from songsearch._symbolic_search.melody.lines import (
    FEWEST_NOTES,
    main_line,
    melodic_lines,
    plain_line,
    top_line,
)
from songsearch._symbolic_search.melody.strings import readable_strings
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Floats, make_notes
from songsearch._transcribe.core.salience import SEARCH_STEP
from songsearch._transcribe.features.landmarks import LandmarkListener
from songsearch._transcribe.io.sources import Piece
from songsearch._transcribe.structure.bars import WrittenBars
from songsearch._transcribe.structure.sections import find_sections
from songsearch.features.kinds import (
    FINGERPRINTS,
    LANDMARKS,
    NOTES,
    RHYTHM,
    SECTIONS,
    Kinds,
    made_by,
)
from songsearch.features.packing import (
    UNPACK_ERRORS,
    Reading,
    pack,
    unpack,
    unpack_reading,
)

ANALYSIS_VERSION = 1  # a stored field that stays as it is: `made_by` tells analyses apart
NOTHING_HEARD = Reading(Music(make_notes()), [], 0.0, FINGERPRINTS)


@dataclass(frozen=True)
class Analysis:
    fields: TrackChanges  # for the track's document
    packed: bytes
    tags: dict[str, str]


def analyse(path: Path, piece: Piece, fingerprints_only: bool = False) -> Analysis:
    """Every kind of feature of a piece, or a recording's landmarks alone."""
    read = read_piece(path, piece, fingerprints_only)
    return _analysis(piece, read, _sections(read))


def analyse_outdated(path: Path, piece: Piece, track: TrackDocument, packed: bytes) -> Analysis:
    """What `analyse` gives, reusing those of a track's stored features that are still current."""
    if piece.read_score:  # reading it again costs little
        return analyse(path, piece)
    try:
        unpack(packed)  # nothing is reused of features that the index refuses
        earlier = unpack_reading(packed, track["duration"], track["analysis"]["model"])
    except UNPACK_ERRORS:
        return analyse(path, piece)
    read = _read_recording(path, earlier, kept=Kinds().current(track["analysis"]))
    return _analysis(piece, read, _sections(read) if read.bars else track["sections"])


def read_piece(path: Path, piece: Piece, fingerprints_only: bool = False) -> Reading:
    """Read a score or transcribe a recording, with times in seconds. Nothing is packed."""
    if piece.read_score:
        return _read_score(piece.read_score())
    kept = {NOTES, RHYTHM, SECTIONS} if fingerprints_only else set()
    return _read_recording(path, NOTHING_HEARD, kept)


def _read_score(music: Music) -> Reading:
    lines, duration = melodic_lines(music.notes), float(music.notes["offset"].max())
    lead = lines[0] if len(lines) == 1 else main_line([plain_line(line) for line in lines])
    return Reading(music, lines, duration, bars=WrittenBars(music.notes, lead))


def _read_recording(path: Path, earlier: Reading, kept: Set[str]) -> Reading:
    """The `kept` kinds come from `earlier`, and the others from the audio."""
    from songsearch._transcribe.io.audio import read_audio

    listener = LandmarkListener()
    tap = iter if LANDMARKS in kept else listener.tap
    # Sections are cut from the pitched network's activations, which are not stored, and they
    # depend on the notes and the beats. So that network runs unless all three are kept.
    if kept >= {NOTES, RHYTHM, SECTIONS}:
        deque(tap(read_audio(path)), maxlen=0)
        read = replace(earlier, duration=earlier.duration or listener.duration)
    elif RHYTHM in kept and earlier.model == "poly":
        notes = earlier.music.notes
        read = _transcribe(path, tap, Music(notes[notes["is_drum"]], earlier.music.beats))
    else:
        read = _transcribe(path, tap, None)
    return replace(read, landmarks=earlier.landmarks if LANDMARKS in kept else listener.landmarks())


def _transcribe(
    path: Path, tap: Callable[[Iterator[Floats]], Iterator[Floats]], known_rhythm: Music | None
) -> Reading:
    from songsearch._transcribe.analysis import transcribe_audio

    heard = transcribe_audio(path, tap=tap, known_rhythm=known_rhythm)
    polyphony = heard.polyphony
    assert polyphony
    music, lines = heard.music, [polyphony.lead, top_line(polyphony.notes)]
    if len(polyphony.singing) < len(polyphony.lead):
        lines.insert(0, polyphony.singing)
    if heard.voice:  # the network's notes too, because a clip of it may not pass for one voice
        music, lines = Music(polyphony.notes, heard.music.beats), [heard.music.notes]
    return Reading(
        music,
        [line for line in lines if len(line) >= FEWEST_NOTES],
        heard.duration,
        heard.model,
        bars=heard.bars,
        chroma=polyphony.chroma,
        find_chords=lambda: heard.chords,
        salience=polyphony.salience[::SEARCH_STEP],
    )


def _sections(read: Reading) -> list[SectionDocument]:
    if read.bars is None:
        return []
    return [
        cast(SectionDocument, vars(section)) for section in find_sections(read.bars, read.edges)
    ]


def _analysis(piece: Piece, read: Reading, sections: list[SectionDocument]) -> Analysis:
    fields: TrackChanges = {
        "type": "audio" if read.model else "score",
        "duration": round(read.duration, 3),
        "analysis": AnalysisDocument(
            version=ANALYSIS_VERSION,
            model=read.model,
            notes=len(read.music.notes),
            made_by=made_by(read.model),
        ),
        "strings": [readable_strings(plain_line(line)) for line in read.lines],
        "sections": sections,
    }
    return Analysis(fields, pack(read), {**piece.tags, **read.music.tags})
