"""`songsearch show`."""

import os

from songsearch.catalogue.track import Track
from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, TrackNames
from songsearch.commands.output import clock, finish, print_json, print_table, say, span
from songsearch.errors import SongsearchError

SHOWN_MELODIC_LINES = 3
SHOWN_STEPS = 24  # of an interval or duration string


def show(names: TrackNames, as_json: Json = False, db: Db = None) -> None:
    """Show tracks: their fields, files, and interval and duration strings."""
    errors = []
    with open_library(db) as library:
        for name in names:
            try:
                for found in library.find(name):
                    print_track(library.track(found.id), as_json)
            except SongsearchError as error:
                errors.append(error)
    finish(errors)


def print_track(track: Track, as_json: bool) -> None:
    if as_json:
        return print_json(track.to_json())
    rows: list[tuple[str, object]] = list(track.metadata.items())
    for name, measured in (("tempo", track.tempo), ("key", track.key)):
        if measured and name not in track.metadata:
            rows.append((name, measured))
    rows.append(("type", track.type))
    rows.append(("length", clock(track.duration)))
    rows.append(("added", f"{track.added.astimezone():%F %R}"))
    for path in track.paths:
        rows.append(("path", path if os.path.exists(path) else f"{path} (not there now)"))
    if track.place:
        rows.append(("place", track.place))
    if track.number is not None:
        rows.append(("number", track.number))
    for part in track.ranges:
        rows.append(("range", f"{span(part.start, part.end)} {part.title}"))
    if track.sections:
        rows.append(("sections", " ".join(section.label for section in track.sections)))
    for line in (track.strings or [])[:SHOWN_MELODIC_LINES]:
        rows += [(name, _opening(string)) for name, string in line.items()]
    print_table(("id", track.id), rows)
    say()


def _opening(string: str) -> str:
    steps = string.split()
    return string if len(steps) <= SHOWN_STEPS else " ".join([*steps[:SHOWN_STEPS], "…"])
