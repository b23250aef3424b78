"""Copy a catalogue into another database."""

from songsearch._db import Store, TrackDocument
from songsearch.errors import SongsearchError
from songsearch.progress import Progress
from songsearch.upkeep.batches import batches

AMENDED = ("feedback", "chosen", "truth", "rank")  # the fields of a logged search that may change


def copy(source: Store, target: Store, progress: Progress) -> tuple[int, int]:
    """Returns the numbers of tracks and of queries. An interrupted copy is carried on."""
    if source.name == target.name:
        raise SongsearchError(f"{source.name} cannot be copied onto itself")
    copied = set()
    for track in target.tracks():
        original = source.track(track["id"])
        if not original or not track.items() <= original.items():
            raise SongsearchError(
                f"{target.name} has tracks that {source.name} lacks or has changed since:"
                " copy into a new database"
            )
        copied.add(track["id"])
    total = source.count()
    for heading in source.tracks():
        if heading["id"] not in copied and _copy_track(source, target, heading):
            copied.add(heading["id"])
            progress(len(copied), total)
    for sighting in source.sightings():
        target.put_sighting(sighting)
    queries = 0
    for batch in batches(source.queries()):
        target.log_queries(batch)
        for query in (query for query in batch if query["feedback"]):  # may be newer than a copy
            target.amend_query(
                query["id"], {name: query[name] for name in AMENDED if name in query}
            )
        queries += len(batch)
    return len(copied), queries


def _copy_track(source: Store, target: Store, heading: TrackDocument) -> bool:
    """Also while others write: a track is read again if its features went meanwhile."""
    stamp = None
    while (track := source.track(heading["id"])) and track["stamp"] != stamp:
        stamp = track["stamp"]
        for _, packed in source.features([stamp]):
            return target.insert_track(track, packed)
    # Its features are lost, but its edits are worth keeping.
    return track is not None and target.insert_track(track, b"")
