"""List the files that hold the same recording: exact copies, other encodings and shorter edits."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from songsearch._symbolic_search.fingerprint.duplicates import containing_tracks
from songsearch._symbolic_search.fingerprint.hashes import track_landmarks
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.landmarks import LANDMARK_RATE, Landmarks
from songsearch.catalogue.fields import bitrate
from songsearch.catalogue.track import Track
from songsearch.ingest.resemblance import SAME_SOUND_SHARE, overlap
from songsearch.progress import Progress
from songsearch.upkeep.report import DuplicateFile, DuplicateKind

SAME_LENGTH_SECONDS = 2.0  # within which the sound of two encodings lasts


def duplicate_groups(
    tracks: Iterable[Track], segments: list[IndexSegment], progress: Progress
) -> list[list[DuplicateFile]]:
    """Each group starts with its longest recording, at its highest bitrate.

    `segments` are those of the "landmarks" index. Files that are not there now are left out.
    """
    present = {track.id: track for track in tracks if not track.missing}
    places = {
        track_id: (segment, number)
        for segment in segments
        for number, track_id in enumerate(segment.ids.tolist())
        if segment.mask[number] and track_id in present
    }
    groups = {track_id: {track_id} for track_id in present}
    for done, (track_id, place) in enumerate(places.items()):
        progress(done, len(places))
        peaks = track_landmarks(*place)
        for other in containing_tracks(peaks, segments):
            is_new = other in places and other not in groups[track_id]
            if is_new and _holds(track_landmarks(*places[other]), peaks):
                joined = groups[track_id] | groups[other]
                groups.update(dict.fromkeys(joined, joined))
    progress(len(places), len(places))

    members = defaultdict(list)
    for track_id, track in present.items():
        members[min(groups[track_id])].append(track)
    listed = []
    for group in members.values():
        if len(group) > 1 or len(group[0].paths) > 1:
            seconds = {
                t.id: _seconds(track_landmarks(*places[t.id])) for t in group if t.id in places
            }
            listed.append(list(_files(group, seconds)))
    return [files for files in listed if len(files) > 1]


def _holds(whole: Landmarks, part: Landmarks) -> bool:
    return overlap(part, whole).share >= SAME_SOUND_SHARE


def _seconds(peaks: Landmarks) -> float:
    """Without the silence at its ends."""
    return float(peaks["frame"][-1] - peaks["frame"][0]) / LANDMARK_RATE


def _files(group: list[Track], seconds: dict[str, float]) -> Iterator[DuplicateFile]:
    """`seconds` is how long each recording's sound lasts."""
    longest = max(seconds.values(), default=0)
    edits = {i for i, length in seconds.items() if length < longest - SAME_LENGTH_SECONDS}
    rates = {t.id: bitrate(t.path) if t.path and t.type == "audio" else None for t in group}
    group = sorted(group, key=lambda track: (track.id in edits, -(rates[track.id] or 0)))
    for track in group:
        kind: DuplicateKind = "edit" if track.id in edits else "encoding"
        if track is group[0]:
            kind = "fullest"
        for path in filter(os.path.exists, reversed(track.paths)):
            yield DuplicateFile(
                track.id, kind, track.title, track.artist, track.duration, rates[track.id], path
            )
            kind = "copy"
