"""Whether a changed file still holds the same music."""

from songsearch._symbolic_search.fingerprint.hashes import STRETCH
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._symbolic_search.matching import Melody, Query, Sound, segment_of
from songsearch._symbolic_search.melody.lines import tunefulness
from songsearch._transcribe.core.landmarks import spectrogram_of
from songsearch.features.extraction import UNPACK_ERRORS, unpack
from songsearch.search.phrases import phrases
from songsearch.search.results import CONFIDENT


def same_music(old: bytes, new: bytes) -> bool:
    """Would a search with the new features find the old?"""
    try:
        before, after = unpack(old), unpack(new)
    except UNPACK_ERRORS:
        return False
    lines = phrases(max(after.lines, key=tunefulness)) if after.lines else []
    frames = int(after.landmarks["frame"].max(initial=0))
    sound = Sound(spectrogram_of(after.landmarks, max(frames - STRETCH, 0) // 2, STRETCH))
    query = Query(tuple(Melody((line,)) for line in lines), after.notes, (sound,) * (frames > 0))
    for matcher in MATCHERS.values():
        segments = [
            segment for segment in [segment_of(matcher, {"old": before})] if segment.mask.any()
        ]
        matches = matcher.score(query, matcher.shortlist(query, segments)) if segments else []
        if any(match.confidence >= CONFIDENT for match in matches):
            return True
    return False
