"""A track's ranges from the chapters or the cue sheet inside its file."""

from songsearch._db import RangeDocument, SightingDocument, TrackDocument

Parts = list[RangeDocument]
Layers = dict[str, Parts]


def with_chapters(
    layers: Layers,
    file_before: Parts | None,
    file_now: Parts,
    duration: float,
) -> Layers:
    """As with tags, a change in a known file changes the track, and another file only fills a gap.

    `file_before` is None if the file was not seen with this track.
    """
    if file_now == file_before or (file_before is None and (not file_now or "embedded" in layers)):
        return layers
    inside: Parts = [
        part | {"end": part["end"] and min(part["end"], duration)}
        for part in file_now
        if part["start"] < duration
    ]
    return layers | {"embedded": inside}


def chapters_in(sighting: SightingDocument | None) -> Parts | None:
    return sighting.get("chapters") if sighting else None


def chapters_last_seen(track: TrackDocument, sighting: SightingDocument | None) -> Parts | None:
    """Those that the track's recording had at a path. None if that is not known."""
    if not sighting or track["content_hash"] not in sighting["contents"]:
        return None
    return chapters_in(sighting)
