"""A piece's fresh analysis, and storing it in the place of a track's older one."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from songsearch._db import Store, TrackChanges, TrackDocument
from songsearch._transcribe.io.sources import Piece
from songsearch.catalogue.documents import change_track, clean_fields, new_stamp
from songsearch.catalogue.files import FileJob
from songsearch.features.extraction import Analysis
from songsearch.features.kinds import FINGERPRINTS
from songsearch.ingest.chapters import Parts, with_chapters
from songsearch.ingest.measuring import measure
from songsearch.ingest.pairing import Content, music_of
from songsearch.ingest.report import AddReport, Change


@dataclass(frozen=True)
class Analysed:
    piece: Piece
    analysis: Analysis

    @cached_property
    def tags(self) -> dict[str, str]:
        return clean_fields(self.analysis.tags)

    @property
    def duration(self) -> float:
        return self.analysis.fields["duration"]

    def fields(self) -> TrackChanges:
        """What a track's document says of its content."""
        return self.analysis.fields | {
            "content_hash": self.piece.content_hash,
            "truncated": self.piece.truncated,
            "measured": measure(self.analysis.packed),
            "stamp": new_stamp(),
        }

    def content(self) -> Content:
        notes, landmarks = music_of(self.analysis.packed)
        piece = self.piece
        return Content(notes, landmarks, self.tags, piece.place, piece.tune_hash, piece.truncated)


def needs_analysis(track: TrackDocument, job: FileJob) -> bool:
    unfinished = track["analysis"]["model"] == FINGERPRINTS and not job.fingerprints_only
    return unfinished or track["id"] in job.to_analyse


def piece_name(path: Path, piece: Piece) -> str:
    """As an error message names it."""
    return f"{path}, tune {piece.place}" if piece.place else str(path)


def renew_analysis(
    store: Store, known: TrackDocument, new: Analysed, path: str, chapters: Parts
) -> AddReport:
    """Store a new analysis of a track's content, read at a stored path. Edits made meanwhile stay.

    `chapters` are the file's, if they were read. Nothing changes if the track has gone, or has got
    other features since `known` was read.
    """
    fields = new.fields()

    def renew(track: TrackDocument) -> TrackChanges:
        if track["stamp"] != known["stamp"]:
            return {}
        tags, ranges = new.tags, track["ranges"]
        if track["type"] == "audio":  # its tags are no part of its content, and copies may differ
            tags |= track["tags"]
        if new.duration != track["duration"]:  # chapters were cut to the old one
            ranges = with_chapters(ranges, [], chapters, new.duration)
        files = [file.copy() for file in track["files"]]
        for file in files:
            if file["path"] == path and new.piece.number is not None:
                file["number"] = new.piece.number
        return fields | {"tags": tags, "ranges": ranges, "files": files}

    renewed = change_track(store, known["id"], renew, new.analysis.packed)
    if not renewed or renewed["stamp"] != fields["stamp"]:
        return AddReport()
    return AddReport(changed=1, changes=[Change.between(known, renewed, "analysed", path)])
