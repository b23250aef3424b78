"""List the files that hold the same recording: exact copies, other encodings and shorter edits."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from songsearch._db import FileDocument, Store, TrackDocument
from songsearch._symbolic_search.fingerprint.duplicates import containing_tracks
from songsearch._symbolic_search.fingerprint.hashes import track_landmarks
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.landmarks import LANDMARK_RATE, Landmarks
from songsearch.catalogue.fields import bitrate
from songsearch.catalogue.locations import real_path
from songsearch.catalogue.track import Track
from songsearch.ingest.copies import Copies
from songsearch.ingest.resemblance import SAME_SOUND_SHARE, overlap
from songsearch.progress import Progress
from songsearch.upkeep.report import DuplicateFile, DuplicateKind

SAME_LENGTH_SECONDS = 2.0  # within which the sound of two encodings lasts

logger = logging.getLogger("songsearch")


def duplicate_groups(
    store: Store, tracks: Iterable[Track], segments: list[IndexSegment], progress: Progress
) -> list[list[DuplicateFile]]:
    """Each group starts with its longest recording, at its highest bitrate.

    `segments` are those of the "landmarks" index. People delete by this list, so it leaves out
    files that have gone or changed since they were added.
    """
    present = {track.id: track for track in tracks if not track.missing}
    places = {
        track_id: (segment, number)
        for segment in segments
        for number, track_id in enumerate(segment.ids.tolist())
        if segment.mask[number] and track_id in present
    }
    seconds = {track_id: _seconds(track_landmarks(*place)) for track_id, place in places.items()}
    leaders = _leaders(places, seconds, segments, progress)
    members = defaultdict(list)
    for track_id, track in present.items():
        members[leaders.get(track_id, track_id)].append(track)
    groups = (group for group in members.values() if len(group) > 1 or len(group[0].paths) > 1)
    copies = Copies(store)
    listed = (list(_files(store, copies, group, seconds)) for group in groups)
    return [files for files in listed if len(files) > 1]


def _leaders(
    places: dict[str, tuple[IndexSegment, int]],
    seconds: dict[str, float],
    segments: list[IndexSegment],
    progress: Progress,
) -> dict[str, str]:
    """For each recording, the longest of its group.

    Each joins only the shortest one that holds it, so two mixes that share a song stay apart.
    """
    longest_first = sorted(places, key=lambda track_id: -seconds[track_id])
    ranks = {track_id: rank for rank, track_id in enumerate(longest_first)}
    holders: dict[str, set[str]] = defaultdict(set)
    for done, track_id in enumerate(longest_first):
        progress(done, len(places))
        peaks = track_landmarks(*places[track_id])
        proposed = containing_tracks(peaks, segments)
        for other in (other for other in proposed if other in ranks and other != track_id):
            longer, shorter = sorted([track_id, other], key=ranks.__getitem__)
            if longer not in holders[shorter] and _holds(track_landmarks(*places[other]), peaks):
                holders[shorter].add(longer)
    progress(len(places), len(places))
    leaders: dict[str, str] = {}
    for track_id in longest_first:
        holder = max(holders[track_id], key=ranks.__getitem__, default=None)
        leaders[track_id] = leaders[holder] if holder else track_id
    return leaders


def _holds(whole: Landmarks, part: Landmarks) -> bool:
    return overlap(part, whole).share >= SAME_SOUND_SHARE


def _seconds(peaks: Landmarks) -> float:
    """Without the silence at its ends."""
    return float(peaks["frame"][-1] - peaks["frame"][0]) / LANDMARK_RATE


def _files(
    store: Store, copies: Copies, group: list[Track], seconds: dict[str, float]
) -> Iterator[DuplicateFile]:
    """`seconds` is how long each recording's sound lasts."""
    files = {track.id: _files_now(copies, store.track(track.id)) for track in group}
    group = [track for track in group if files[track.id]]
    longest = max((seconds.get(track.id, 0) for track in group), default=0)
    edits = {t.id for t in group if seconds.get(t.id, longest) < longest - SAME_LENGTH_SECONDS}
    rates = {t.id: bitrate(min(files[t.id])) if t.type == "audio" else None for t in group}
    group = sorted(group, key=lambda track: (track.id in edits, -(rates[track.id] or 0)))
    for track in group:
        kind: DuplicateKind = "edit" if track.id in edits else "encoding"
        if track is group[0]:
            kind = "fullest"
        for path, file in files[track.id].items():
            is_book = file["place"] is not None
            yield DuplicateFile(
                track.id, "tune" if is_book else kind, track.title, track.artist, track.duration,
                rates[track.id], path,
            )  # fmt: skip
            kind = "copy"


def _files_now(copies: Copies, track: TrackDocument | None) -> dict[str, FileDocument]:
    """Those that still hold it, oldest first. Of one file's names, as by two mounts, only one."""
    files: dict[str, FileDocument] = {}
    if track is None:  # it has just been removed
        return files
    for file in reversed(track["files"]):
        if not os.path.exists(path := str(real_path(file["path"]))):
            continue
        if track["content_hash"] not in (copies.contents(file["path"]) or ()):
            logger.warning("%s has changed, and is left out until you add it again", path)
        elif not any(os.path.samefile(path, other) for other in files):
            files[path] = file
    return files
