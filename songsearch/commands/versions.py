"""`songsearch versions`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Where
from songsearch.commands.output import (
    counted,
    file_cell,
    print_json,
    print_table,
    progress_bar,
    tell,
)
from songsearch.commands.search import print_hits
from songsearch.search.results import Version, plausible


def versions(
    name: Annotated[
        str | None, Argument(metavar="[TRACK]", help="List this track's versions alone.")
    ] = None,
    where: Where = None,
    top: Annotated[int, Option(min=1, max=1000, help="How many of one track's.")] = 10,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Group the catalogue into works: covers, live takes, scores and settings of one piece."""
    with open_library(db) as library:
        if name is not None:
            hits = library.versions_of(name, where=where, top=top)
            if as_json:
                for hit in hits:
                    print_json(asdict(hit))
            elif shown := plausible(hits):
                print_hits(shown)
            else:
                tell("No track is like another version of it.")
            return
        with progress_bar("Comparing") as progress:
            works = library.versions(where, progress=progress)
    if as_json:
        for number, work in enumerate(works, 1):
            print_json({"work": number, "central": work[0].id, "tracks": list(map(asdict, work))})
        return
    rows = [(number, *_cells(each)) for number, work in enumerate(works, 1) for each in work]
    if rows:
        print_table(("work", "", "title", "artist", "confidence", "id", "path"), rows)
    tell(f"{counted(len(works), 'work')} with several versions; * marks the most central of each")


def _cells(version: Version) -> tuple[str | None, ...]:
    mark = "*" if version.central else ""
    confidence = f"{version.centrality:.0%}"
    path = file_cell(version.path, version.number, missing=False)
    return mark, version.title, version.artist, confidence, version.id, path
