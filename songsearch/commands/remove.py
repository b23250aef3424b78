"""`songsearch remove`."""

from typing import Annotated

from typer import Argument, Option

from songsearch.commands.options import Db, Where
from songsearch.commands.output import finish, say
from songsearch.errors import SongsearchError
from songsearch.library import Library
from songsearch.results import Track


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
    if not names and where is None:
        raise SongsearchError("name the tracks to remove, or give --where")
    errors = []
    with Library(db) as library:
        chosen = {track.id: track for track in library.tracks(where)} if where is not None else {}
        named: dict[str, Track] = {}
        for name in names or ():
            try:
                named |= {track.id: track for track in library.find(name)}
            except SongsearchError as error:
                errors.append(error)
        for track in (named if names else chosen).values():
            if where is None or track.id in chosen:
                if not pretend:
                    library.remove(track.id)
                say(f"{'would remove' if pretend else 'removed'} {track.id}  {track.title or ''}")
    finish(errors)
