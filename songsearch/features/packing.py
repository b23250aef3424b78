"""A track's features as one compressed NumPy archive, which is how the database holds them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from songsearch._symbolic_search.melody.lines import FEWEST_NOTES, chroma_of_score, described_lines
from songsearch._symbolic_search.segments import TrackFeatures, starts_of
from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.chords import ChordSpan
from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.landmarks import (
    BINS,
    LANDMARK,
    LANDMARK_RATE,
    Landmarks,
    no_landmarks,
)
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch._transcribe.core.notes import Floats, Ints, Notes, make_notes
from songsearch._transcribe.core.salience import (
    CANDIDATES,
    FIELDS,
    LOWEST_LEAD_PITCH,
    SUNG,
    no_salience,
)
from songsearch._transcribe.core.written import Written
from songsearch._transcribe.structure.bars import Barwise, bar_edges
from songsearch.features.npz import from_npz, to_npz
from songsearch.features.written_json import written_from_json, written_to_json

UNPACK_ERRORS = (KeyError, ValueError)
RECORDING_ZLIB_LEVEL = 6
SCORE_ZLIB_LEVEL = 3  # twice as fast, and notes come out about as small
MAX_TIME_SECONDS = (MAX_HOURS + 1) * 3600
MAX_PITCH = 256
# A salience is stored as bytes: pitches in quarter semitones, probabilities in 64ths.
SALIENCE_ZEROS = np.array([LOWEST_LEAD_PITCH - 1, 0, 0], np.float32)
SALIENCE_STEPS = np.array([4, 64, 64], np.float32)
USUAL_NOTE = make_notes([0], [0], [0])
USUAL_BEAT = make_beats([0], [1])


@dataclass(frozen=True)
class Reading:
    """All that is read from a score, or heard in a recording.

    `bars` and `find_chords` are not stored.
    """

    music: Music
    lines: list[Notes]
    duration: float
    model: str | None = None  # None for a score
    bars: Barwise | None = None
    landmarks: Landmarks = field(default_factory=no_landmarks)
    chroma: Floats = field(default_factory=no_chroma)
    find_chords: Callable[[], list[ChordSpan]] = list
    salience: Floats = field(default_factory=no_salience)  # at SALIENCE_RATE

    @property
    def edges(self) -> Floats:
        """Where each bar starts and the last one ends, in seconds."""
        return bar_edges(self.music.beats, self.duration)


def pack(read: Reading) -> bytes:
    """The archive. Only a recording's has landmarks, chroma and a salience."""
    arrays: dict[str, Any] = {
        "notes": read.music.notes,
        "beats": read.music.beats,
        "lines": np.concatenate([make_notes(), *read.lines]),
        "line_starts": starts_of([len(line) for line in read.lines]),
    }
    if read.music.written != Written():
        arrays["written"] = np.frombuffer(written_to_json(read.music.written), np.uint8)
    if read.model:
        peaks = read.landmarks
        # Column by column, with the frames as steps, it compresses to a third.
        columns = np.diff(peaks["frame"], prepend=0), peaks["bin"], peaks["rank"]
        arrays["landmarks"] = np.array(columns, np.int32)
        arrays["harmony"] = read.chroma.astype(np.float16)
        arrays["salience"] = _salience_bytes(read.salience)
    return to_npz(arrays, RECORDING_ZLIB_LEVEL if read.model else SCORE_ZLIB_LEVEL)


def unpack(packed: bytes) -> TrackFeatures:
    """A track as the matchers see it. Raises one of UNPACK_ERRORS if the bytes are damaged."""
    arrays = from_npz(packed)
    music = _music(arrays)
    lines = described_lines(music.notes, _lines(arrays), music.beats)
    if "landmarks" not in arrays:
        chroma = chroma_of_score(music.notes, lines)
        return TrackFeatures(music.notes, lines, is_recording=False, chroma=chroma)
    return TrackFeatures(
        music.notes,
        lines,
        is_recording=True,
        landmarks=_landmarks(arrays),
        chroma=_chroma(arrays),
        salience=_salience(arrays),
    )


def unpack_music(packed: bytes) -> Music:
    """The notes and beats, and what a score says besides. Raises as `unpack` does."""
    return _written_music(from_npz(packed))


def unpack_reading(packed: bytes, duration: float, model: str | None) -> Reading:
    """The inverse of `pack`, given what the track's document holds. Raises as `unpack` does."""
    arrays = from_npz(packed)
    music, lines = _written_music(arrays), _lines(arrays)
    if model is None:
        return Reading(music, lines, duration)
    return Reading(
        music,
        lines,
        duration,
        model,
        landmarks=_landmarks(arrays),
        chroma=_chroma(arrays),
        salience=_salience(arrays),
    )


def _salience_bytes(salience: Floats) -> Ints:
    """Shape (FIELDS, CANDIDATES, frames), in which it compresses best."""
    steps = np.rint((salience - SALIENCE_ZEROS) * SALIENCE_STEPS).astype(np.uint8)
    steps[~steps[..., SUNG:].any(axis=2)] = 0  # an improbable candidate's pitch is only noise
    return np.ascontiguousarray(steps.T)


# The compiled matchers check no bounds, so what follows checks every value that they index by.


def _music(arrays: dict[str, Any]) -> Music:
    beats = _with_fields_of(USUAL_BEAT, arrays["beats"], {"time", "position"})
    return Music(_notes(arrays["notes"]), beats)


def _written_music(arrays: dict[str, Any]) -> Music:
    if "written" not in arrays:
        return _music(arrays)
    return replace(_music(arrays), written=written_from_json(arrays["written"].tobytes()))


def _notes(stored: NDArray[np.void]) -> Notes:
    notes = _with_fields_of(USUAL_NOTE, stored, {"onset", "offset", "pitch"})
    _require((np.abs([notes["onset"], notes["offset"]]) < MAX_TIME_SECONDS).all())
    _require((np.abs(notes["pitch"]) < MAX_PITCH).all())
    return notes


def _lines(arrays: dict[str, Any]) -> list[Notes]:
    starts = arrays["line_starts"]
    _require(starts.dtype == np.int64 and starts.ndim == 1)
    notes = _notes(arrays["lines"])
    lines = [notes[start:end] for start, end in pairwise(starts.tolist())]
    _require(all(len(line) >= FEWEST_NOTES for line in lines))
    return lines


def _landmarks(arrays: dict[str, Any]) -> Landmarks:
    columns = arrays["landmarks"]
    _require(columns.dtype == np.int32 and columns.ndim == 2 and len(columns) == 3)
    steps, bins, ranks = columns
    _require((columns >= 0).all() and (bins < BINS).all() and (ranks < BINS).all())
    _require(steps.sum(dtype=np.int64) <= MAX_TIME_SECONDS * LANDMARK_RATE)
    landmarks = np.empty(len(steps), LANDMARK)
    landmarks["frame"], landmarks["bin"], landmarks["rank"] = steps.cumsum(), bins, ranks
    return landmarks


def _chroma(arrays: dict[str, Any]) -> Floats:
    chroma: Floats = arrays["harmony"]
    _require(chroma.dtype == np.float16 and chroma.shape[1:] == no_chroma().shape[1:])
    _require(np.isfinite(chroma).all())
    return chroma.astype(np.float32)


def _salience(arrays: dict[str, Any]) -> Floats:
    if "salience" not in arrays:  # release 0.1 stored none
        return no_salience()
    steps: Ints = arrays["salience"]
    _require(steps.dtype == np.uint8 and steps.shape[:-1] == (FIELDS, CANDIDATES))
    return steps.T / SALIENCE_STEPS + SALIENCE_ZEROS


def _with_fields_of(
    usual: NDArray[np.void], stored: NDArray[np.void], needed: set[str]
) -> NDArray[np.void]:
    """Records from another version: a field that they lack is as in `usual`; others are dropped."""
    _require(stored.ndim == 1)
    if stored.dtype == usual.dtype:
        return stored
    shared = set(stored.dtype.names or ()) & set(usual.dtype.names or ())
    _require(needed <= shared)
    records = np.repeat(usual, len(stored))
    for name in shared:
        _require(np.can_cast(stored.dtype[name], usual.dtype[name], "same_kind"))
        records[name] = stored[name]
    return records


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("damaged features")
