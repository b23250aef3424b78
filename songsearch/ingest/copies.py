"""What became of a track's other files."""

from songsearch._db import FileDocument, FileState, Inodes, Store, TrackDocument
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.sources import list_pieces
from songsearch.catalogue.files import is_as_seen
from songsearch.catalogue.locations import (
    former_files,
    inodes,
    is_deleted,
    is_in_reach,
    offline_files,
    real_path,
)
from songsearch.ingest.chapters import chapters_in


def moved_from(store: Store, track: TrackDocument, file: Inodes, state: FileState) -> str | None:
    """The path that this very file had before. None if it is a copy, or may be one."""
    for other in [*track["files"], *former_files(track)]:
        path: str = other["path"]
        if file["inode"] and other.get("inode") == file["inode"]:
            if inodes(path)["inode"] != file["inode"]:  # else a hard link
                return path
        elif is_deleted(other) and state.items() <= (store.sighting(path) or {}).items():
            return path  # a move to another drive keeps only the size and time
    return None


class Copies:
    """Reads each changed file once, however many tracks it holds."""

    def __init__(self, store: Store, any_header: bool = False) -> None:
        """With `any_header`, an ABC tune is still in a book whose header has changed."""
        self._store = store
        self._any_header = any_header
        self._contents: dict[str, set[str] | None] = {}

    def exist(self, track: TrackDocument, besides: str | None) -> bool:
        """Whether another file holds the track, or may: what is out of reach is not gone."""
        others = [file for file in track["files"] if file["path"] != besides]
        return bool(offline_files(track)) or any(self._may_hold(file, track) for file in others)

    def left_path(self, track: TrackDocument) -> str | None:
        """One of the track's paths that surely holds it no longer."""
        left = (file["path"] for file in track["files"] if not self._may_hold(file, track))
        return next(left, None)

    def contents(self, path: str) -> set[str] | None:
        """The content hashes at a stored path now, perhaps with tune hashes. None if unreadable."""
        if path not in self._contents:
            self._contents[path] = self._read(path)
        return self._contents[path]

    def _may_hold(self, file: FileDocument, track: TrackDocument) -> bool:
        if not is_in_reach(file):
            return True
        if is_deleted(file):
            return False
        contents = self.contents(file["path"])
        if contents is None or track["content_hash"] in contents:
            return True
        return self._any_header and file.get("tune_hash") in contents

    def _read(self, path: str) -> set[str] | None:
        """The file's content hashes, and if it has changed its tune hashes too."""
        sighting = self._store.sighting(path)
        # Release 0.1, which noted no chapters, may have hashed another sound track.
        if sighting and is_as_seen(sighting) and chapters_in(sighting) is not None:
            return set(sighting["contents"])
        try:
            pieces = list_pieces(real_path(path))
        except (UnreadableError, OSError, ValueError):
            return None
        tunes = {piece.tune_hash for piece in pieces if piece.tune_hash}
        return tunes | {piece.content_hash for piece in pieces}
