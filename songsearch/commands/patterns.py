"""`songsearch patterns`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Where
from songsearch.commands.output import counted, print_json, print_table, say, span, tell

SHOWN_OCCURRENCES = 8  # of each pattern


def patterns(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[TRACK]...", help="Ids, files or folders. Default: the whole catalogue."),
    ] = None,
    where: Where = None,
    length: Annotated[int, Option(help="Notes in a phrase.")] = 12,
    top: Annotated[int, Option(min=1, help="How many patterns.")] = 10,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Find the phrases that recur in a piece, or that several pieces share."""
    with open_library(db) as library:
        found = library.patterns(*names or (), where=where, length=length, top=top)
    if not found:
        tell(f"No phrase of {length} notes recurs.")
    for pattern in found:
        if as_json:
            print_json(asdict(pattern))
            continue
        times, tracks = len(pattern.occurrences), counted(pattern.tracks, "track")
        say(f"{times:,} times in {tracks}: {pattern.prototype}")
        rows = [
            (at.title, span(at.start, at.end), f"{at.transposition:+.0f}", at.distance, at.id)
            for at in pattern.occurrences[:SHOWN_OCCURRENCES]
        ]
        print_table(("title", "at", "key", "distance", "id"), rows)
        say()
