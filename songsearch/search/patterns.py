"""Recurring phrases, in the words that users see."""

from pathlib import Path

import numpy as np

from songsearch._db import Store
from songsearch._symbolic_search.melody import patterns as recurring
from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.keys import note_name
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.io.sources import list_pieces
from songsearch.catalogue.track import Track
from songsearch.errors import as_user_error
from songsearch.features.extraction import analyse
from songsearch.features.packing import unpack
from songsearch.search.results import Occurrence, Pattern

MIN_NOTES = 6
MAX_NOTES = 64
BEAT_DIVISIONS = 12  # to which a prototype's lengths are rounded
MIN_BEATS = 0.08


def file_segment(path: Path) -> IndexSegment:
    """A file that is not in the catalogue. Its tracks' ids are their names."""
    with as_user_error(path):
        pieces = list_pieces(path)
        tracks = [unpack(analyse(path, piece).packed) for piece in pieces]
    names = [path.name + (f" ({piece.place})" if piece.place else "") for piece in pieces]
    return MelodyMatcher().segment_of(dict(zip(names, tracks, strict=True)))


def patterns(store: Store, segments: list[IndexSegment], length: int, top: int) -> list[Pattern]:
    """The `top` phrases of `length` notes that recur in one track, or that several tracks share."""
    with as_user_error():
        if not MIN_NOTES <= length <= MAX_NOTES:
            raise InputError(f"a phrase must have from {MIN_NOTES} to {MAX_NOTES} notes")
    across = sum(np.count_nonzero(segment.mask) for segment in segments) > 1
    found = []
    for group in recurring.find_patterns(segments, length, top, bool(across)):
        occurrences = [_titled(store, occurrence) for occurrence in group.occurrences]
        found.append(Pattern(_as_typed(group.prototype), group.tracks, occurrences))
    return found


def _as_typed(line: Floats) -> str:
    """As `search --notes` takes it. The median note lasts one beat."""
    divisions = np.round(BEAT_DIVISIONS * line[:, IOI] / np.median(line[:, IOI]))
    lengths = np.maximum(divisions / BEAT_DIVISIONS, MIN_BEATS)
    return " ".join(
        note_name(pitch) if beats == 1 else f"{note_name(pitch)}:{beats:.2g}"
        for pitch, beats in zip(line[:, PITCH].tolist(), lengths.tolist(), strict=True)
    )


def _titled(store: Store, found: recurring.Occurrence) -> Occurrence:
    document = store.track(found.track_id)
    return Occurrence(
        id=found.track_id if document else None,
        title=Track.of(document).title if document else found.track_id,
        start=_rounded(found.start),
        end=_rounded(found.end),
        transposition=_rounded(found.transposition),
        distance=_rounded(found.distance),
    )


def _rounded(number: float) -> float:
    return round(number, 2) + 0.0  # which turns -0.0 into 0.0
