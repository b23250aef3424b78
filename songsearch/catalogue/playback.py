"""Some seconds of a track, as WAV that any browser plays."""

from pathlib import Path

from songsearch._db import Store
from songsearch._transcribe.io.audio import identify_audio, read_excerpt
from songsearch.catalogue.documents import stored_path
from songsearch.catalogue.files import is_as_seen
from songsearch.catalogue.track import Track
from songsearch.display.synthesis import wav_bytes
from songsearch.errors import NotFoundError, as_user_error


def recorded_excerpt(store: Store, track: Track, start: float, seconds: float) -> bytes:
    """Only from a file that still holds what was catalogued."""
    document = store.track(track.id)
    content = document["content_hash"] if document else None
    for path in filter(Path.is_file, map(Path, track.paths)):
        sighting = store.sighting(stored_path(path))
        with as_user_error(path.name):
            is_known = sighting and is_as_seen(sighting) and content in sighting["contents"]
            if is_known or identify_audio(path).content_hash == content:
                return wav_bytes(*read_excerpt(path, start, seconds, track.duration))
    raise NotFoundError("the track's file is not there now, or has changed")
