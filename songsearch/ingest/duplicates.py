"""New recordings that the catalogue had already, in another encoding."""

from songsearch._db import Store
from songsearch._symbolic_search.fingerprint.duplicates import find_duplicates
from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatcher
from songsearch.catalogue.track import Track
from songsearch.index.index import Index
from songsearch.ingest.pairing import is_same_music, stored_content
from songsearch.ingest.report import Duplicate


def duplicates(store: Store, index: Index, new: list[str]) -> list[Duplicate]:
    """The index proposes pairs from two samples, which a shared drum loop may fill.

    So each pair is confirmed over its whole length.
    """
    if not new:
        return []
    found = []
    for new_id, old_id in find_duplicates(index.segments(FingerprintMatcher.index_name), new):
        ours, theirs = store.track(new_id), store.track(old_id)
        if not ours or not theirs:
            continue
        if is_same_music(stored_content(store, theirs), stored_content(store, ours)):
            found.append(Duplicate(new_id, Track.of(ours).path, old_id, Track.of(theirs).path))
    return found
