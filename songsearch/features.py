"""A track's analysis, packed for the database and unpacked for the matchers."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from db import Document
from symbolic_search.lines import FEWEST_NOTES, describe, described_lines, melodic_lines, top_line
from symbolic_search.matching import Symbols, starts_of
from symbolic_search.strings import readable_strings
from transcribe.beats import Music
from transcribe.notes import Notes, make_notes
from transcribe.sources import Piece

ANALYSIS_VERSION = 1  # raise it when the same file would get other features
UNPACK_ERRORS = (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, OSError)


@dataclass(frozen=True)
class Analysis:
    fields: Document  # for the track's document
    packed: bytes
    tags: dict[str, str]


def analyse(path: Path, piece: Piece) -> Analysis:
    if piece.read_score:
        music = piece.read_score()
        lines, model, duration = melodic_lines(music.notes), None, music.notes["offset"].max()
    else:
        from transcribe.analysis import transcribe_audio

        heard = transcribe_audio(path)
        assert heard.polyphony
        polyphony = heard.polyphony
        if heard.voice:  # the network's notes too, because a clip of it may not pass for one voice
            music, lines = Music(polyphony.notes, heard.music.beats), [heard.music.notes]
        else:
            music, lines = (
                heard.music,
                [polyphony.singing, polyphony.lead, top_line(polyphony.notes)],
            )
        model, duration = heard.model, heard.duration
    lines = [line for line in lines if len(line) >= FEWEST_NOTES]
    fields = {
        "type": "score" if piece.read_score else "audio",
        "duration": round(float(duration), 3),
        "analysis": {"version": ANALYSIS_VERSION, "model": model, "notes": len(music.notes)},
        "strings": [readable_strings(describe(line)) for line in lines],
    }
    return Analysis(fields, pack(music, lines, not piece.read_score), {**piece.tags, **music.tags})


def pack(music: Music, lines: list[Notes], is_recording: bool) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer,
        notes=music.notes,
        beats=music.beats,
        lines=np.concatenate([make_notes(), *lines]),
        line_starts=starts_of([len(line) for line in lines]),
        is_recording=is_recording,
    )
    return buffer.getvalue()


def unpack(packed: bytes) -> Symbols:
    """Raises one of UNPACK_ERRORS if the bytes are damaged."""
    with np.load(io.BytesIO(packed)) as arrays:
        lines, beats = np.split(arrays["lines"], arrays["line_starts"])[1:-1], arrays["beats"]
        notes = arrays["notes"]
        return Symbols(notes, described_lines(notes, lines, beats), bool(arrays["is_recording"]))
