"""`songsearch show`."""

import os

from songsearch.catalogue.track import Track
from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, TrackNames
from songsearch.commands.output import clock, finish, print_json, print_table, say, span
from songsearch.errors import SongsearchError

SHOWN_LINES, SHOWN_STEPS = 3, 24


def show(names: TrackNames, as_json: Json = False, db: Db = None) -> None:
    """Show tracks: their fields, files, and interval and duration strings."""
    errors = []
    with open_library(db) as library:
        for name in names:
            try:
                for track in (library.track(found.id) for found in library.find(name)):
                    print_json(track.to_json()) if as_json else print_track(track)
            except SongsearchError as error:
                errors.append(error)
    finish(errors)


def print_track(track: Track) -> None:
    rows: list[tuple[str, object]] = [*track.metadata.items(), ("type", track.type)]
    rows += [("length", clock(track.duration)), ("added", f"{track.added.astimezone():%F %R}")]
    rows += [
        ("path", path + " (not there now)" * (not os.path.exists(path))) for path in track.paths
    ]
    rows += [("place", track.place)] * bool(track.place)
    rows += [("range", f"{span(part.start, part.end)} {part.title}") for part in track.ranges]
    rows += [("sections", " ".join(s.label for s in track.sections or ()))] * bool(track.sections)
    for line in (track.strings or [])[:SHOWN_LINES]:
        for name, string in line.items():
            steps = string.split()
            rows.append((name, " ".join(steps[:SHOWN_STEPS]) + " …" * (len(steps) > SHOWN_STEPS)))
    print_table(("id", track.id), rows)
    say()
