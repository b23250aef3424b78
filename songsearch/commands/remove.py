"""`songsearch remove`."""

from typing import Annotated

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Where
from songsearch.commands.output import say


def remove(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[TRACK]...", help="An id, its first digits, a file or a folder."),
    ] = None,
    where: Where = None,
    pretend: Annotated[bool, Option("--pretend", help="Only say what would go.")] = False,
    db: Db = None,
) -> None:
    """Take tracks out of the catalogue. No file is touched."""
    with open_library(db) as library:
        for track in library.remove(*names or (), where=where, pretend=pretend):
            say(f"{'would remove' if pretend else 'removed'} {track.id}  {track.title or ''}")
