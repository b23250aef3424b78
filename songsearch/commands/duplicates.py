"""`songsearch duplicates`."""

from dataclasses import asdict

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Where
from songsearch.commands.output import clock, counted, print_json, print_table, progress_bar, tell

HEADER = ("group", "kind", "title", "length", "bitrate", "id", "path")


def duplicates(where: Where = None, as_json: Json = False, db: Db = None) -> None:
    """List exact copies, other encodings and shorter edits. For covers, see `versions`."""
    with open_library(db) as library, progress_bar("Comparing") as progress:
        groups = library.duplicates(where, progress=progress)
    if as_json:
        for number, files in enumerate(groups, 1):
            print_json({"group": number, "files": list(map(asdict, files))})
        return
    rows = [
        (number, file.kind, file.title, clock(file.duration), file.bitrate, file.id, file.path)
        for number, files in enumerate(groups, 1)
        for file in files
    ]
    if rows:
        print_table(HEADER, rows)
    tell(f"{counted(len(groups), 'group')} of duplicates; no file was touched")
