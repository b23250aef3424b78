"""`songsearch list`."""

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Where
from songsearch.commands.output import clock, counted, print_json, print_table, tell


def list_tracks(where: Where = None, as_json: Json = False, db: Db = None) -> None:
    """List the catalogue."""
    with open_library(db) as library:
        tracks = library.tracks(where)
        if as_json:
            for track in tracks:
                print_json(track.to_json())
            return
        rows = [(t.id, t.title, t.artist, t.type, clock(t.duration), t.path) for t in tracks]
        if rows:
            print_table(("id", "title", "artist", "type", "length", "path"), rows)
        tell(f"{counted(len(rows), 'track')} in {library.name}")
