"""Recurring phrases, in the words that users see."""

from pathlib import Path

import numpy as np

from songsearch._db import Store
from songsearch._symbolic_search.matching import IndexSegment
from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.patterns import find_patterns
from songsearch._transcribe.core.keys import note_name
from songsearch._transcribe.io.sources import list_pieces
from songsearch.catalogue.track import Track
from songsearch.errors import as_user_error
from songsearch.features.extraction import analyse, unpack
from songsearch.search.results import Occurrence, Pattern

SHORTEST, LONGEST = 6, 64  # notes


def file_segment(path: Path) -> IndexSegment:
    """A file that is not in the catalogue. Its tracks' ids are their names."""
    with as_user_error(path):
        pieces = list_pieces(path)
        tracks = [unpack(analyse(path, piece).packed) for piece in pieces]
    names = [path.name + (f" ({piece.place})" if piece.place else "") for piece in pieces]
    return MelodyMatcher().segment_of(dict(zip(names, tracks, strict=True)))


def patterns(store: Store, segments: list[IndexSegment], length: int, top: int) -> list[Pattern]:
    with as_user_error():
        if not SHORTEST <= length <= LONGEST:
            raise ValueError(f"a phrase must have from {SHORTEST} to {LONGEST} notes")
    across = sum(int(segment.mask.sum()) for segment in segments) > 1
    found = []
    for group in find_patterns(segments, length, top, across):
        beats = np.maximum(
            np.round(12 * group.prototype[:, IOI] / np.median(group.prototype[:, IOI])) / 12, 0.08
        )
        notes = (
            note_name(pitch) + f":{count:.2g}" * (count != 1)
            for pitch, count in zip(group.prototype[:, PITCH].tolist(), beats.tolist(), strict=True)
        )
        places = []
        for track_id, *numbers in group.occurrences:
            document = store.track(track_id)
            name = (track_id, Track.of(document).title) if document else (None, track_id)
            places.append(Occurrence(*name, *(round(number, 2) + 0.0 for number in numbers)))
        found.append(Pattern(" ".join(notes), group.tracks, places))
    return found
