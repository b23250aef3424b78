"""Recordings and ABC tunes that release 0.1 read.

It took a file's first sound track, ignored timestamps and chapters, and misread some tags. So
`add` reads such a file once more, and analyses it again only if its sound comes out differently.
It also dropped some lines of ABC tunes. Such a tune has another hash now, and keeps its track.
"""

from functools import cache
from pathlib import Path

from songsearch._db import SightingDocument, Store, TrackChanges, TrackDocument
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.sources import Piece, list_pieces
from songsearch.catalogue.documents import change_track
from songsearch.catalogue.locations import real_path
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


def was_misread(track: TrackDocument, piece: Piece) -> bool:
    """Whether the track's analysis is the release's, of a tune whose text that read otherwise."""
    return piece.former_hash is not None and "made_by" not in track["analysis"]


def adopt_former_tracks(store: Store, path: str, pieces: list[Piece]) -> None:
    """Give misread tracks the hashes of the pieces at a stored path.

    Their analyses stay outdated, so an interrupted upgrade is finished by `db reindex`.
    """
    present = {piece.content_hash for piece in pieces}
    contents_at = cache(_contents_at)
    renamed: dict[str, str] = {}
    for piece in pieces:
        if not piece.former_hash or piece.former_hash in present:
            continue
        track = store.track_with_content(piece.former_hash)
        if not track or not was_misread(track, piece):
            continue
        # A tune in another file may really lack the lines that the release dropped from this one.
        if any(piece.former_hash in contents_at(file["path"]) for file in track["files"]):
            continue
        if _rehash(store, track, path, piece):
            renamed[piece.former_hash] = piece.content_hash
    if renamed and (sighting := store.sighting(path)):
        sighting["contents"] = [renamed.get(content, content) for content in sighting["contents"]]
        store.put_sighting(sighting)


def _contents_at(path: str) -> set[str]:
    try:
        return {piece.content_hash for piece in list_pieces(real_path(path))}
    except (UnreadableError, OSError):
        return set()


def _rehash(store: Store, known: TrackDocument, path: str, piece: Piece) -> bool:
    def rehash(track: TrackDocument) -> TrackChanges:
        if track["content_hash"] != known["content_hash"]:
            return {}
        files = [file.copy() for file in track["files"]]
        for file in files:
            if file["path"] == path and piece.tune_hash:
                file["tune_hash"] = piece.tune_hash
        return {"content_hash": piece.content_hash, "files": files}

    track = change_track(store, known["id"], rehash)
    return track is not None and track["content_hash"] == piece.content_hash
