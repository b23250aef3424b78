"""`songsearch list`."""

from collections.abc import Sequence

from songsearch.catalogue.track import Track
from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Format, Json, Where, output_format
from songsearch.commands.output import (
    clock,
    complain,
    counted,
    file_cell,
    print_file,
    print_json,
    print_table,
    tell,
)
from songsearch.search.exports import to_csv, to_m3u
from songsearch.search.results import Hit


def list_tracks(
    where: Where = None, form: Format = None, as_json: Json = False, db: Db = None
) -> None:
    """List the catalogue."""
    form = output_format(form, as_json)
    with open_library(db) as library:
        tracks = library.tracks(where)
        if form == "json":
            for track in tracks:
                print_json(track.to_json())
        elif form == "csv":
            print_file([to_csv(tracks)])
        elif form == "m3u":
            print_playlist(list(tracks))
        else:
            if rows := list(map(_cells, tracks)):
                print_table(("id", "title", "artist", "type", "length", "path"), rows)
            tell(f"{counted(len(rows), 'track')} in {library.name}")


def print_playlist(items: Sequence[Track | Hit]) -> None:
    print_file([to_m3u(items)])
    if missing := sum(1 for item in items if item.missing):
        complain(f"left out {counted(missing, 'track')} whose file is not there now")


def _cells(track: Track) -> tuple[str | None, ...]:
    path = file_cell(track.path, track.number, track.missing)
    return track.id, track.title, track.artist, track.type, clock(track.duration), path
