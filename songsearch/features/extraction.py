"""A track's analysis, packed for the database and unpacked for the matchers."""

import io
import zipfile
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from songsearch._db import Document
from songsearch._symbolic_search.matching import TrackFeatures, starts_of
from songsearch._symbolic_search.melody.lines import (
    FEWEST_NOTES,
    chroma_of_score,
    describe,
    described_lines,
    main_line,
    melodic_lines,
    top_line,
)
from songsearch._symbolic_search.melody.strings import readable_strings
from songsearch._transcribe.core.beats import BEAT, Music
from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.instruments import VOICE
from songsearch._transcribe.core.landmarks import (
    BINS,
    LANDMARK,
    LANDMARK_RATE,
    Landmarks,
    no_landmarks,
)
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch._transcribe.core.notes import NOTE, Floats, Notes, make_notes
from songsearch._transcribe.features.landmarks import LandmarkListener
from songsearch._transcribe.io.sources import Piece
from songsearch._transcribe.structure.bars import Barwise, HeardBars, WrittenBars, bar_edges
from songsearch._transcribe.structure.sections import find_sections

ANALYSIS_VERSION = 1  # raise it when the same file would get other features
FINGERPRINTS = "fingerprints"  # the `model` of an analysis that has nothing else
UNPACK_ERRORS = (KeyError, ValueError)
MOST_UNPACKED_BYTES = 512 << 20
LATEST = (MAX_HOURS + 1) * 3600  # seconds


@dataclass(frozen=True)
class Reading:
    """All that is read from a score, or heard in a recording."""

    music: Music
    lines: list[Notes]
    duration: float
    model: str | None = None  # None for a score
    bars: Barwise | None = None
    sung: Notes = field(default_factory=make_notes)
    landmarks: Landmarks = field(default_factory=no_landmarks)
    chroma: Floats = field(default_factory=no_chroma)

    @property
    def edges(self) -> Floats:
        return bar_edges(self.music.beats, self.duration)


@dataclass(frozen=True)
class Analysis:
    fields: Document  # for the track's document
    packed: bytes
    tags: dict[str, str]


def read_piece(path: Path, piece: Piece, fingerprints_only: bool = False) -> Reading:
    if piece.read_score:
        music = piece.read_score()
        lines, duration = melodic_lines(music.notes), float(music.notes["offset"].max())
        lead = lines[0] if len(lines) == 1 else main_line([describe(line) for line in lines])
        return Reading(music, lines, duration, bars=WrittenBars(music.notes, lead))

    from songsearch._transcribe.io.audio import read_audio

    listener = LandmarkListener()
    if fingerprints_only:
        deque(listener.tap(read_audio(path)), maxlen=0)
        silent = Music(make_notes())
        return Reading(silent, [], listener.duration, FINGERPRINTS, landmarks=listener.landmarks())

    from songsearch._transcribe.analysis import transcribe_audio

    heard = transcribe_audio(path, tap=listener.tap)
    polyphony = heard.polyphony
    assert polyphony
    music, lines = heard.music, [polyphony.singing, polyphony.lead, top_line(polyphony.notes)]
    if heard.voice:  # the network's notes too, because a clip of it may not pass for one voice
        music, lines = Music(polyphony.notes, heard.music.beats), [heard.music.notes]
    return Reading(
        music, [line for line in lines if len(line) >= FEWEST_NOTES], heard.duration, heard.model,
        HeardBars(polyphony.activity), polyphony.lead[polyphony.lead["program"] == VOICE.program],
        listener.landmarks(), polyphony.chroma,
    )  # fmt: skip


def analyse(path: Path, piece: Piece, fingerprints_only: bool = False) -> Analysis:
    read = read_piece(path, piece, fingerprints_only)
    sections = find_sections(read.bars, read.edges, read.sung) if read.bars else []
    fields = {
        "type": "audio" if read.model else "score",
        "duration": round(read.duration, 3),
        "analysis": {
            "version": ANALYSIS_VERSION,
            "model": read.model,
            "notes": len(read.music.notes),
        },
        "strings": [readable_strings(describe(line)) for line in read.lines],
        "sections": [vars(section) for section in sections],
    }
    return Analysis(fields, pack(read), {**piece.tags, **read.music.tags})


def is_unfinished(track: Document) -> bool:
    analysis = track["analysis"]
    return bool(analysis["version"] < ANALYSIS_VERSION or analysis["model"] == FINGERPRINTS)


def pack(read: Reading) -> bytes:
    arrays: dict[str, Any] = {
        "notes": read.music.notes,
        "beats": read.music.beats,
        "lines": np.concatenate([make_notes(), *read.lines]),
        "line_starts": starts_of([len(line) for line in read.lines]),
    }
    if read.model:
        peaks = read.landmarks
        # Column by column, with the frames as steps, it compresses to a third.
        columns = np.diff(peaks["frame"], prepend=0), peaks["bin"], peaks["rank"]
        arrays["landmarks"] = np.array(columns, np.int32)
        arrays["harmony"] = read.chroma.astype(np.float16)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def unpack_music(packed: bytes) -> Music:
    arrays = _checked(packed)
    return Music(arrays["notes"], arrays["beats"])


def unpack(packed: bytes) -> TrackFeatures:
    """Raises one of UNPACK_ERRORS if the bytes are damaged."""
    arrays = _checked(packed)
    notes, parts = arrays["notes"], np.split(arrays["lines"], arrays["line_starts"])[1:-1]
    _require(all(len(part) >= FEWEST_NOTES for part in parts))
    lines = described_lines(notes, parts, arrays["beats"])
    if "landmarks" not in arrays:
        return TrackFeatures(notes, lines, False, chroma=chroma_of_score(notes, lines))
    columns, chroma = arrays["landmarks"], arrays["harmony"]
    _require(columns.dtype == np.int32 and columns.ndim == 2 and len(columns) == 3)
    _require(chroma.dtype == np.float16 and chroma.shape[1:] == no_chroma().shape[1:])
    # The compiled matchers check no bounds.
    _require((columns >= 0).all() and (columns[1:] < BINS).all() and np.isfinite(chroma).all())
    _require(columns[0].sum(dtype=np.int64) <= LATEST * LANDMARK_RATE)
    landmarks = np.empty(columns.shape[1], LANDMARK)
    landmarks["frame"] = columns[0].cumsum()
    landmarks["bin"], landmarks["rank"] = columns[1:]
    return TrackFeatures(notes, lines, True, landmarks, chroma.astype(np.float32))


def _checked(packed: bytes) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            _require(sum(entry.file_size for entry in archive.infolist()) < MOST_UNPACKED_BYTES)
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
    except Exception as error:  # zipfile and NumPy's header parser raise a dozen kinds
        raise ValueError("damaged features") from error
    for name, dtype in ("notes", NOTE), ("lines", NOTE), ("beats", BEAT), ("line_starts", np.int64):
        _require(arrays[name].dtype == dtype and arrays[name].ndim == 1)
    for notes in (arrays["notes"], arrays["lines"]):
        _require((np.abs([notes["onset"], notes["offset"]]) < LATEST).all())
        _require((np.abs(notes["pitch"]) < 256).all())
    return arrays


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("damaged features")
