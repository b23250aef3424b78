"""Bring one file into the catalogue. Workers run this, each with its own connection.

- A track is its content, at however many paths.
- New content takes over a track only if it is the same music, in the track's only file.
- Otherwise the track loses that path and nothing else. No track is deleted here.

A sighting says which contents a path held at a given size and time. It is written last, so a file
that was interrupted is simply looked at again.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import cast

from songsearch._db import (
    FileDocument,
    FileState,
    SightingDocument,
    Store,
    TrackChanges,
    TrackDocument,
)
from songsearch._transcribe.core.chapters import Outline
from songsearch._transcribe.core.errors import NeedsExportError
from songsearch._transcribe.io.sources import Piece, list_pieces
from songsearch.catalogue import locations
from songsearch.catalogue.documents import (
    change_track,
    clean_fields,
    merged_metadata,
    new_id,
    now,
    stored_path,
)
from songsearch.catalogue.files import FileJob, file_state
from songsearch.catalogue.ranges import embedded_ranges
from songsearch.errors import SongsearchError, as_user_error
from songsearch.features.extraction import analyse
from songsearch.features.kinds import FINGERPRINTS
from songsearch.ingest import upgrade
from songsearch.ingest.analysis import Analysed, needs_analysis, piece_name, renew_analysis
from songsearch.ingest.chapters import Parts, chapters_last_seen, with_chapters
from songsearch.ingest.copies import Copies, moved_from
from songsearch.ingest.cues import STALE_CUE, mark_stale, sheet_last_seen
from songsearch.ingest.pairing import (
    carried_ranges,
    is_remnant,
    pair_contents,
    stored_content,
)
from songsearch.ingest.report import AddReport, Change, ChangeKind
from songsearch.ingest.stray_tunes import Strays
from songsearch.ingest.tags import merged_tags, tags_last_seen


def ingest(store: Store, job: FileJob) -> AddReport:
    """Bring the catalogue up to date with one file. Repeating it does no harm."""
    try:
        with as_user_error(job.path):
            state = file_state(job.path)
            pieces = list_pieces(job.path)
            outline = _outline(job, pieces[0])
    except SongsearchError as error:
        if job.expected or isinstance(error.__cause__, OSError):
            return AddReport(errors=[str(error)])
        if job.links_only:  # the next pass counts it
            return AddReport()
        if isinstance(error.__cause__, NeedsExportError):
            return AddReport(ignored=1, warnings=[str(error)])
        return AddReport(ignored=1)
    distinct: dict[str, Piece] = {}
    for piece in pieces:
        distinct.setdefault(piece.content_hash, piece)
    upgrade.adopt_former_tracks(store, stored_path(job.path), pieces)
    return Ingest(store, job, state, outline).run(list(distinct.values()))


def _outline(job: FileJob, piece: Piece) -> Outline:
    if piece.read_score:
        return Outline([], None, sound_tracks=0)
    from songsearch._transcribe.io.chapters import read_outline

    return read_outline(job.path)


class Ingest:
    def __init__(self, store: Store, job: FileJob, state: FileState, outline: Outline) -> None:
        self.store, self.job, self.state = store, job, state
        self.path = stored_path(job.path)
        self.inodes = locations.inodes(self.path)
        self.sighting = store.sighting(self.path)
        self.copies = Copies(store)
        self.report = AddReport()
        self.outline = outline
        self.chapters = embedded_ranges(job.path, outline, self.report.warnings)
        self.refused_places: set[int | None] = set()
        # What a cue sheet said of sound that is no longer here, or no longer at those times.
        self.stale_cue = self.sighting.get("stale_cue") if self.sighting else None

    def run(self, pieces: list[Piece]) -> AddReport:
        missing = self._tracks_missing_from(pieces)
        unknown = []
        for piece in pieces:
            if known := self.store.track_with_content(piece.content_hash):
                self._update(known, piece)
            else:
                unknown.append(piece)
        if self.job.links_only:
            return AddReport(moved=self.report.moved, changes=self.report.changes)

        analysed = self._not_strays(filter(None, map(self._analyse, unknown)), missing)
        if unknown and (misread := self._track_of_wrong_stream()):
            new = self._analyse(unknown[0], misread)
            if new and not self._take_over(misread, new):
                self._insert(new)
        elif missing and unknown:
            self._succeed(missing, list(analysed))
        else:
            for each in analysed:
                self._insert(each)

        kept = []
        for track in self._tracks_missing_from(pieces) if missing else []:
            # What cannot be read at a track's place may be that track, damaged.
            if self._entry_of(track)["place"] in self.refused_places:
                kept.append(track)
            else:
                self._displace(track)
        self._mark_stale_cue(pieces[0])
        self._put_sighting(pieces, kept)
        return self.report

    def _tracks_missing_from(self, pieces: list[Piece]) -> list[TrackDocument]:
        """Those that the catalogue has at this path, and the file does not."""
        contents = {piece.content_hash for piece in pieces}
        before = self.sighting["contents"] if self.sighting else []
        tracks = (self.store.track_with_content(old) for old in before if old not in contents)
        return [track for track in tracks if track and locations.file_at(track, self.path)]

    def _track_of_wrong_stream(self) -> TrackDocument | None:
        if self.outline.sound_tracks <= 1:
            return None
        track = upgrade.track_of_first_stream(self.store, self.job.path)
        return track if track and not self.copies.exist(track, besides=self.path) else None

    def _entry_of(self, track: TrackDocument) -> FileDocument:
        file = locations.file_at(track, self.path)
        assert file
        return file

    def _seen_here(
        self, track: TrackDocument, piece: Piece, origin: str | None = None
    ) -> TrackChanges:
        file: FileDocument = {"path": self.path, "place": piece.place, **self.inodes}
        if piece.number is not None:
            file["number"] = piece.number
        if piece.tune_hash:
            file["tune_hash"] = piece.tune_hash
        imported = track["imported"] | self.job.metadata
        return locations.with_file(track, file, origin) | {"imported": imported}

    def _update(self, known: TrackDocument, piece: Piece) -> None:
        """Known content: note where it is, and finish its analysis if need be."""
        is_due = not self.job.links_only and (
            needs_analysis(known, self.job)
            or self._was_mistimed(known)
            or upgrade.was_misread(known, piece)
        )
        kind, linked = self._link(known, piece)
        if is_due:
            if linked and (new := self._analyse(piece, linked)):
                renewal = renew_analysis(self.store, linked, new, self.path, self.chapters)
                self.report.include(renewal)
        elif kind != "updated":
            self.report.moved += 1
        elif known["id"] not in self.job.counted:
            self.report.unchanged += 1
        self._warn_if_truncated(piece, known)

    def _was_mistimed(self, known: TrackDocument) -> bool:
        is_old = upgrade.is_from_first_release(known, self.sighting)
        return is_old and upgrade.was_mistimed(known, self.job.path)

    def _link(self, known: TrackDocument, piece: Piece) -> tuple[ChangeKind, TrackDocument | None]:
        kind: ChangeKind = "updated"
        origin = None
        if not locations.file_at(known, self.path):
            origin = moved_from(self.store, known, self.inodes, self.state)
            if not origin and piece.tune_hash:  # a tune also moves by being cut from its book
                origin = self.copies.left_path(known)
            kind = "moved" if origin else "found"
        last_seen = self.store.sighting(origin) if origin else self.sighting

        def link(track: TrackDocument) -> TrackChanges:
            before = tags_last_seen(track, last_seen)
            tags = merged_tags(track["tags"], before, clean_fields(piece.tags))
            chapters = chapters_last_seen(track, last_seen)
            ranges = with_chapters(track["ranges"], chapters, self.chapters, track["duration"])
            return self._seen_here(track, piece, origin) | {"tags": tags, "ranges": ranges}

        if linked := change_track(self.store, known["id"], link):
            self.report.note(Change.between(known, linked, kind, self.path, origin))
        if linked and linked["content_hash"] != piece.content_hash:  # another worker took it over
            return kind, None
        return kind, linked

    def _analyse(self, piece: Piece, replaces: TrackDocument | None = None) -> Analysed | None:
        is_full = replaces is not None and replaces["analysis"]["model"] != FINGERPRINTS
        fingerprints_only = self.job.fingerprints_only and not is_full
        try:
            with as_user_error(piece_name(self.job.path, piece)):
                return Analysed(piece, analyse(self.job.path, piece, fingerprints_only))
        except SongsearchError as error:
            self._refuse(piece, str(error))
            return None

    def _refuse(self, piece: Piece, message: str) -> None:
        self.report.errors.append(message)
        self.refused_places.add(piece.place)

    def _not_strays(
        self, analysed: Iterable[Analysed], missing: list[TrackDocument]
    ) -> Iterator[Analysed]:
        """Give stray tunes their tracks back, and yield the rest. This file's tracks go first."""
        strays = Strays(self.store, self.job, self.state)
        own = {self._entry_of(track).get("tune_hash") for track in missing}
        for new in analysed:
            stray = None if new.piece.tune_hash in own else strays.track_of(new.piece)
            if not stray or not self._take_over(stray.track, new, origin=stray.origin):
                yield new

    def _succeed(self, missing: list[TrackDocument], analysed: list[Analysed]) -> None:
        """Let each new piece take over the track that it is a version of, or else add it."""
        tracks = {stored_content(self.store, track, self.path): track for track in missing}
        pieces = {new.content(): new for new in analysed}
        predecessors = pair_contents(list(tracks), list(pieces))
        for content, new in pieces.items():
            if content.truncated and (whole := [old for old in tracks if is_remnant(content, old)]):
                message = f"is cut short, so track {tracks[whole[0]]['id']} keeps its analysis"
                self._refuse(new.piece, f"{self.job.path}: {message}")
                continue
            old = predecessors.get(content)
            if old and not self.copies.exist(tracks[old], besides=self.path):
                track = tracks[old]
                if self._take_over(track, new, partial(carried_ranges, old=old, new=content)):
                    continue
            if added := self._insert(new):
                self.report.note(Change.between(added, added, "added", self.path))

    def _take_over(
        self,
        known: TrackDocument,
        new: Analysed,
        carry: Callable[[Parts], Parts] = list,
        origin: str | None = None,
    ) -> bool:
        """`carry` moves ranges onto the new sound. `origin` is the path that the track comes from.

        False if another worker gave the track, or this content, another home first.
        """

        def take_over(track: TrackDocument) -> TrackChanges:
            if track["content_hash"] != known["content_hash"]:
                return {}
            stale = [file["path"] for file in track["files"] if file["path"] != self.path]
            track = track | locations.without_files(track, stale)
            tags = new.tags
            if track["type"] == "audio":
                tags = merged_tags(track["tags"], tags_last_seen(track, self.sighting), tags)
            ranges = {
                layer: parts if layer == STALE_CUE else carry(parts)
                for layer, parts in track["ranges"].items()
            }
            if self.chapters:  # else they were lost in converting, and the old ones still fit
                before = chapters_last_seen(track, self.sighting) or []
                ranges = with_chapters(ranges, before, self.chapters, new.duration)
            seen = self._seen_here(track, new.piece, origin)
            return new.fields() | seen | {"tags": tags, "ranges": ranges}

        edited = change_track(self.store, known["id"], take_over, new.analysis.packed)
        if not edited or edited["content_hash"] != new.piece.content_hash:
            return False
        if edited["ranges"].get("cue") != known["ranges"].get("cue"):
            self.stale_cue = sheet_last_seen(known)
        self.report.changed += 1
        self.report.note(Change.between(known, edited, "edited", self.path, origin))
        self._warn_if_truncated(new.piece, edited)
        return True

    def _insert(self, new: Analysed) -> TrackDocument | None:
        added = {"id": new_id(), "revision": 0, "added": now(), "files": [], "tags": new.tags}
        ranges = with_chapters({}, None, self.chapters, new.duration)
        layers: TrackChanges = {"imported": {}, "edits": {}, "ranges": ranges}
        track = cast(TrackDocument, added | layers | new.fields())
        track.update(self._seen_here(track, new.piece))
        track["metadata"] = merged_metadata(track)
        if self.store.insert_track(track, new.analysis.packed):
            self.report.include(AddReport(added=1, ids=[track["id"]]))
            self._warn_if_truncated(new.piece, track)
            return track
        if known := self.store.track_with_content(new.piece.content_hash):
            self._update(known, new.piece)  # another worker had a copy
        return None

    def _warn_if_truncated(self, piece: Piece, track: TrackDocument) -> None:
        if piece.truncated:
            message = f"is cut short: only its first {track['duration']:.1f} s are in the catalogue"
            self.report.warnings.append(f"{self.job.path}: {message}")

    def _displace(self, known: TrackDocument) -> None:
        offline = not locations.is_in_reach(self._entry_of(known))
        displaced = change_track(
            self.store, known["id"], lambda t: locations.without_files(t, [self.path], offline)
        )
        if displaced:
            self.stale_cue = sheet_last_seen(known) or self.stale_cue
            self.report.displaced += 1
            self.report.note(Change.between(known, displaced, "displaced", self.path))

    def _mark_stale_cue(self, piece: Piece) -> None:
        """On a track that is new at this path."""
        if not self.stale_cue or not self.sighting:
            return
        is_new = self.report.added or piece.content_hash not in self.sighting["contents"]
        if is_new and (track := self.store.track_with_content(piece.content_hash)):
            mark_stale(self.store, track["id"], self.stale_cue)

    def _put_sighting(self, pieces: list[Piece], kept: list[TrackDocument]) -> None:
        contents = [piece.content_hash for piece in pieces]
        contents += [track["content_hash"] for track in kept]
        sighting: SightingDocument = {"path": self.path, **self.state, "contents": contents}
        if self.report.errors:  # so that it is tried again
            sighting |= {"size": None, "modified_ns": None}
        before = self.sighting or sighting
        if not kept:
            sighting["tags"] = clean_fields(pieces[0].tags)
            sighting["chapters"] = self.chapters
        elif "tags" in before:
            sighting["tags"] = before["tags"]
        if before.get("has_lyrics"):
            sighting["has_lyrics"] = True
        if self.stale_cue:
            sighting["stale_cue"] = self.stale_cue
        self.store.put_sighting(sighting)
