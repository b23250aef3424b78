"""A track's tags, when its files disagree."""

from songsearch._db import SightingDocument, TrackDocument

Tags = dict[str, str]


def merged_tags(tags: Tags, file_before: Tags | None, file_now: Tags) -> Tags:
    """What was changed in a known file changes in the track. Otherwise a file only fills gaps."""
    if file_before is None:
        return file_now | tags
    erased = {name for name in file_before.keys() - file_now if file_before[name] == tags.get(name)}
    kept = {name: value for name, value in tags.items() if name not in erased}
    changed = {name: value for name, value in file_now.items() if file_before.get(name) != value}
    return file_now | kept | changed


def tags_last_seen(track: TrackDocument, sighting: SightingDocument | None) -> Tags | None:
    """Those that the track's recording had at a path. None if that is not known."""
    if not sighting or track["type"] != "audio":
        return None
    if track["content_hash"] not in sighting["contents"]:
        return None
    if "tags" in sighting:
        return dict(sighting["tags"])
    is_oldest_file = [file["path"] for file in track["files"][-1:]] == [sighting["path"]]
    return dict(track["tags"]) if is_oldest_file else None
