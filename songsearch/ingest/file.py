"""Bring one file into the catalogue. Workers run this, each with its own connection.

A track is its content. A sighting says which contents a path held at a given size and time; it is
written last, so a file that was interrupted is simply looked at again.
"""

from dataclasses import dataclass, field

from songsearch._db import Document, Store
from songsearch._transcribe.io.sources import Piece, list_pieces
from songsearch.catalogue.documents import (
    change_track,
    clean_fields,
    merged_metadata,
    new_id,
    new_stamp,
    now,
    stored_path,
)
from songsearch.catalogue.files import FileJob, file_state, is_as_seen
from songsearch.errors import SongsearchError, as_user_error
from songsearch.features.extraction import FINGERPRINTS, Analysis, analyse
from songsearch.ingest.report import AddReport
from songsearch.ingest.resemblance import same_music


def needs_analysis(track: Document, job: FileJob) -> bool:
    unfinished = track["analysis"]["model"] == FINGERPRINTS and not job.fingerprints_only
    return unfinished or track["id"] in job.damaged


def ingest(store: Store, job: FileJob) -> AddReport:
    return Ingest(store, job).run()


def reanalyse(store: Store, job: FileJob) -> AddReport:
    """Only those of the job's `damaged` tracks that the file still holds; nothing else changes."""
    work = Ingest(store, job)
    with as_user_error(job.path):
        for piece in list_pieces(job.path):
            if (known := store.track_with_content(piece.content_hash)) and known[
                "id"
            ] in job.damaged:
                work.analyse(piece, [], known)
    return work.report


def _was_edited(track: Document) -> bool:
    return bool(track["edits"] or track["ranges"].get("given"))


@dataclass
class Ingest:
    store: Store
    job: FileJob
    report: AddReport = field(default_factory=AddReport)

    def __post_init__(self) -> None:
        self.path = stored_path(self.job.path)

    def run(self) -> AddReport:
        try:
            with as_user_error(self.job.path):
                state = file_state(self.job.path)
                pieces = list_pieces(self.job.path)
        except SongsearchError as error:
            if self.job.expected or isinstance(error.__cause__, OSError):
                return AddReport(errors=[str(error)])
            return AddReport(ignored=1)

        pieces = list({piece.content_hash: piece for piece in reversed(pieces)}.values())[::-1]
        contents = [piece.content_hash for piece in pieces]
        before = (self.store.sighting(self.path) or {"contents": []})["contents"]
        displaced = [
            track
            for content in set(before) - set(contents)
            if (track := self.store.track_with_content(content)) and self._here(track)
        ]
        for piece in pieces:
            known = self.store.track_with_content(piece.content_hash)
            if known and not needs_analysis(known, self.job):
                self._link(known, piece)
            elif not self.job.links_only:
                self.analyse(piece, displaced, known)
        if self.job.links_only:
            return AddReport(moved=self.report.moved)
        if not self.report.errors:
            for track in displaced:
                self._unlink(track)
        else:  # so that it is tried again, and what it held is not forgotten
            state = {"size": None, "modified_ns": None}
            contents += [track["content_hash"] for track in displaced]
        self.store.put_sighting({"path": self.path, **state, "contents": contents})
        return self.report

    def _here(self, track: Document) -> list[Document]:
        return [file for file in track["files"] if file["path"] == self.path]

    def _elsewhere(self, track: Document) -> list[Document]:
        return [file for file in track["files"] if file["path"] != self.path]

    def _seen_here(self, track: Document, piece: Piece) -> Document:
        return {
            "files": [{"path": self.path, "place": piece.place}, *self._elsewhere(track)],
            "imported": track["imported"] | self.job.metadata,
        }

    def _link(self, known: Document, piece: Piece) -> None:
        def link(track: Document) -> Document:
            # A retagged file has the last word; a bare copy does not wipe the original's tags.
            tags = clean_fields(piece.tags)
            if piece.read_score or not self._here(track):
                tags = track["tags"] | tags
            return self._seen_here(track, piece) | {"tags": tags}

        change_track(self.store, known["id"], link)
        self.report.include(AddReport(unchanged=1) if self._here(known) else AddReport(moved=1))

    def analyse(self, piece: Piece, displaced: list[Document], damaged: Document | None) -> None:
        try:
            with as_user_error(
                f"{self.job.path}" + (f", tune {piece.place}" if piece.place else "")
            ):
                analysis = analyse(self.job.path, piece, self.job.fingerprints_only)
        except SongsearchError as error:
            self.report.errors.append(str(error))
            return
        tags = clean_fields(analysis.tags)
        fresh = analysis.fields | {"content_hash": piece.content_hash, "tags": tags}

        if earlier := damaged or self._earlier_version(piece, analysis, displaced):

            def replace(track: Document) -> Document:
                return (
                    fresh
                    | self._seen_here(track if damaged else track | {"files": []}, piece)
                    | {"stamp": new_stamp()}
                    | ({"tags": track["tags"] | tags} if damaged else {})
                )

            if change_track(self.store, earlier["id"], replace, analysis.packed):
                self.report.changed += 1
                displaced[:] = [track for track in displaced if track is not earlier]
                return
            if damaged:  # removed meanwhile
                return

        track: Document = {"id": new_id(), "revision": 0, "stamp": new_stamp(), "added": now()}
        track |= (
            {"edits": {}, "ranges": {}}
            | fresh
            | self._seen_here({"files": [], "imported": {}}, piece)
        )
        if self.store.insert_track(track | {"metadata": merged_metadata(track)}, analysis.packed):
            self.report.include(AddReport(added=1, ids=[track["id"]]))
        elif known := self.store.track_with_content(piece.content_hash):
            self._link(known, piece)  # another worker had a copy

    def _earlier_version(
        self, piece: Piece, analysis: Analysis, displaced: list[Document]
    ) -> Document | None:
        """The track that this piece is an edit of: it lay here, and now lies nowhere else."""
        for track in displaced:
            if any(is_as_seen(self.store.sighting(f["path"])) for f in self._elsewhere(track)):
                continue
            has_history = _was_edited(track) or track["imported"] or self._elsewhere(track)
            if not has_history and piece.place is None and self._here(track)[0]["place"] is None:
                return track  # nothing of the old music can rub off on the new
            stored = self.store.features([track["stamp"]])
            if any(same_music(old, analysis.packed) for _, old in stored):
                return track
        return None

    def _unlink(self, track: Document) -> None:
        left = change_track(self.store, track["id"], lambda t: {"files": self._elsewhere(t)})
        if left and not (left["files"] or _was_edited(left)):
            self.store.delete_track(track["id"])
