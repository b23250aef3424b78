"""Give tracks the ranges of cue sheets and CSV files, but not those of a stale sheet.

A sheet is stale if it was written for other sound: the music that was at the path before, or the
recording before it was trimmed. The track remembers what that sheet said, in a layer of its ranges
that is never shown, so the sheet stays stale wherever the two are moved.
"""

from pathlib import Path

from songsearch._db import SightingDocument, Store, TrackChanges, TrackDocument
from songsearch.catalogue import ranges
from songsearch.catalogue.documents import change_track, stored_path
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError
from songsearch.ingest.chapters import Parts
from songsearch.ingest.report import AddReport, Change, Duplicate

STALE_CUE = "stale_cue"  # the layer
SAME_LENGTH_SECONDS = 0.3  # within which two encodings of one sound end


def sheet_last_seen(track: TrackDocument) -> Parts | None:
    """What the cue sheet beside the track's file said, whether or not it was applied."""
    return track["ranges"].get(STALE_CUE) or track["ranges"].get("cue")


def mark_stale(store: Store, track_id: str, sheet: Parts) -> None:
    """The sheet was not written for the track, unless the track has its ranges already."""

    def mark(track: TrackDocument) -> TrackChanges:
        if track["ranges"].get("cue") == sheet:
            return {}
        return {"ranges": track["ranges"] | {STALE_CUE: sheet}}

    change_track(store, track_id, mark)


def inherit_staleness(store: Store, duplicate: Duplicate) -> None:
    """A sheet that is stale for a recording is stale for its other encodings."""
    new, old = store.track(duplicate.id), store.track(duplicate.same_as)
    if not new or not old or STALE_CUE not in old["ranges"]:
        return
    if abs(new["duration"] - old["duration"]) <= SAME_LENGTH_SECONDS:
        mark_stale(store, new["id"], old["ranges"][STALE_CUE])


def apply_ranges(store: Store, layer: str, by_file: dict[Path, Parts], report: AddReport) -> None:
    """`layer` is "cue" or "given"."""
    added = set(report.ids)
    for path, parts in by_file.items():
        sighting = store.sighting(stored_path(path))
        if not sighting:
            continue
        for track in filter(None, map(store.track_with_content, sighting["contents"])):
            if layer == "cue" and _is_stale(parts, sighting, track):
                report.warnings.append(
                    f"{path}: its cue sheet was written before the sound changed;"
                    " if it still fits, give it to `edit --ranges`"
                )
                continue
            try:
                titled = ranges.set_ranges(store, Track.of(track), layer, parts)
            except SongsearchError as error:
                report.errors.append(f"{path}: {error}")
                continue
            if titled and track["id"] not in added:
                report.note(Change.between(track, titled, "updated", sighting["path"]))
            if layer == "cue" and STALE_CUE in track["ranges"]:  # the sheet was rewritten
                change_track(store, track["id"], _unmarked)


def _unmarked(track: TrackDocument) -> TrackChanges:
    layers = track["ranges"]
    return {"ranges": {layer: parts for layer, parts in layers.items() if layer != STALE_CUE}}


def _is_stale(parts: Parts, sighting: SightingDocument, track: TrackDocument) -> bool:
    """Whether a cue sheet still says what it said of other sound."""
    return any(
        stale and stale != track["ranges"].get("cue") and parts[: len(stale)] == stale
        for stale in (sighting.get("stale_cue"), track["ranges"].get(STALE_CUE))
    )
