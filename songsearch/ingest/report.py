"""What `add` did."""

from dataclasses import dataclass, field
from typing import Literal

from songsearch._db import (
    TrackDocument,
)
from songsearch.catalogue.locations import real_path

ChangeKind = Literal[
    "added",  # a new track, at a path that held another
    "edited",  # its file holds a new version of the same music
    "analysed",  # again, from the same content
    "moved",
    "found",  # at one more path: a copy, or a file that is back
    "displaced",  # the path no longer holds it
    "updated",  # only its fields, ranges or place in a file changed
]


@dataclass(frozen=True)
class Change:
    """What happened to one track at one path."""

    id: str
    kind: ChangeKind
    path: str
    title: str | None
    old_path: str | None = None  # if it moved
    old_title: str | None = None  # if that changed
    fields: list[str] = field(default_factory=list)  # that changed; also "ranges" and "place"

    @classmethod
    def between(
        cls,
        before: TrackDocument,
        after: TrackDocument,
        kind: ChangeKind,
        path: str,
        old_path: str | None = None,
    ) -> "Change":
        """From a track's document before and after. The paths are as stored."""
        old, new = before["metadata"], after["metadata"]
        fields = sorted(name for name in old | new if old.get(name) != new.get(name))
        if before["ranges"] != after["ranges"]:
            fields.append("ranges")
        if "lyrics" not in fields and _lyrics_text(before) != _lyrics_text(after):
            fields.append("lyrics")
        places = {f["place"] for f in [*before["files"], *after["files"]] if f["path"] == path}
        if len(places) > 1:
            fields.append("place")
        return cls(
            id=after["id"],
            kind=kind,
            path=str(real_path(path)),
            title=new.get("title"),
            old_path=str(real_path(old_path)) if old_path else None,
            old_title=old.get("title") if "title" in fields else None,
            fields=fields,
        )


def _lyrics_text(track: TrackDocument) -> str | None:
    file = track.get("lyrics_file")
    return file["text"] if file else None


@dataclass(frozen=True)
class Duplicate:
    """A new recording whose sound the catalogue had already, in another encoding."""

    id: str
    path: str | None
    same_as: str
    same_as_path: str | None


@dataclass(frozen=True)
class Missing:
    """A track none of whose files is there now. It stays in the catalogue."""

    id: str
    title: str | None
    path: str | None  # where it was


@dataclass
class AddReport:
    """Counts are of tracks, but `ignored` counts files that are not music."""

    added: int = 0
    changed: int = 0
    moved: int = 0  # or copied: known content at a new path
    unchanged: int = 0  # in music and path; see `changes` for their fields
    ignored: int = 0
    errors: list[str] = field(default_factory=list)
    duplicates: list[Duplicate] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # of the added tracks
    displaced: int = 0  # lost a path, and stay in the catalogue
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    missing: list[Missing] = field(default_factory=list)  # from the folders that were added

    def include(self, other: "AddReport") -> None:
        for name, value in vars(other).items():
            vars(self)[name] += value

    def join_moves(self) -> None:
        """A track that left one path and then turned up at another was not displaced."""
        moves = {(change.id, change.old_path) for change in self.changes if change.old_path}
        kept = [
            change
            for change in self.changes
            if change.kind != "displaced" or (change.id, change.path) not in moves
        ]
        self.displaced -= len(self.changes) - len(kept)
        self.changes = kept

    def note(self, change: Change) -> None:
        """List a change, unless it turned out to be none."""
        if change.kind != "updated" or change.fields:
            self.changes.append(change)
