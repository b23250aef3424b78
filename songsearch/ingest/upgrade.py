"""Recordings that release 0.1 read.

It took a file's first sound track, ignored timestamps and chapters, and misread some tags. So
`add` reads such a file once more, and analyses it again only if its sound comes out differently.
"""

from pathlib import Path

from songsearch._db import SightingDocument, Store, TrackDocument
from songsearch._transcribe.core.errors import UnreadableError
from songsearch.ingest.chapters import chapters_in

MAX_LENGTH_ERROR_SECONDS = 0.3  # between timestamps and decoded sound, in an ordinary file


def is_from_first_release(track: TrackDocument, sighting: SightingDocument | None) -> bool:
    """Whether that release was the last to read the recording, at a path or else at all."""
    if track["type"] != "audio":
        return False
    if sighting and track["content_hash"] in sighting["contents"]:
        return chapters_in(sighting) is None
    return "made_by" not in track["analysis"]


def was_mistimed(track: TrackDocument, path: Path) -> bool:
    """Whether the file has gaps, a late start or joins, which the stored analysis lacks."""
    from songsearch._transcribe.io.audio import identify_audio

    try:
        audio = identify_audio(path)
    except (UnreadableError, OSError):
        return False
    return audio.has_jumps or audio.seconds - track["duration"] > MAX_LENGTH_ERROR_SECONDS


def track_of_first_stream(store: Store, path: Path) -> TrackDocument | None:
    """The track that was made of a file's first sound track, if that is not its default one."""
    from songsearch._transcribe.io.audio_identity import first_track_hash

    try:
        content = first_track_hash(path)
    except (UnreadableError, OSError):
        return None
    track = store.track_with_content(content) if content else None
    return track if track and "made_by" not in track["analysis"] else None
