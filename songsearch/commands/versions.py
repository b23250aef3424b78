"""`songsearch versions`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Where
from songsearch.commands.output import counted, print_json, print_table, progress_bar, tell
from songsearch.commands.search import print_hits


def versions(
    name: Annotated[
        str | None, Argument(metavar="[TRACK]", help="List this track's versions alone.")
    ] = None,
    where: Where = None,
    top: Annotated[int, Option(min=1, max=1000, help="How many of one track's.")] = 10,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Group the catalogue into works: covers, live takes and scores of one piece."""
    with open_library(db) as library:
        if name is not None:
            hits = library.versions_of(name, where=where, top=top)
            for hit in hits * as_json:
                print_json(asdict(hit))
            return None if as_json else print_hits(hits)
        with progress_bar("Comparing") as progress:
            works = library.versions(where, progress=progress)
    if as_json:
        for number, work in enumerate(works, 1):
            print_json({"work": number, "central": work[0].id, "tracks": list(map(asdict, work))})
        return
    rows = [
        (number, "*" * v.central, v.title, v.artist, f"{v.centrality:.0%}", v.id, v.path)
        for number, work in enumerate(works, 1)
        for v in work
    ]
    if rows:
        print_table(("work", "", "title", "artist", "confidence", "id", "path"), rows)
    tell(f"{counted(len(works), 'work')} with several versions; * marks the most central of each")
