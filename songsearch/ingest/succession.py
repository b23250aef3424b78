"""Keep a track that release 0.1 made of an ABC tune, when the same tune has another hash now."""

from functools import cache

from songsearch._db import Store, TrackChanges, TrackDocument
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.sources import Piece, list_pieces
from songsearch.catalogue.documents import change_track
from songsearch.catalogue.locations import real_path


def was_misread(track: TrackDocument, piece: Piece) -> bool:
    """Whether the track's analysis is the release's, of a tune whose text that read otherwise."""
    return piece.former_hash is not None and "made_by" not in track["analysis"]


def adopt_former_tracks(store: Store, path: str, pieces: list[Piece]) -> None:
    """Give such tracks the hashes of the pieces at a stored path.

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
