"""`songsearch edit`."""

from typing import Annotated

from typer import Argument

from songsearch.commands.options import Db, Json
from songsearch.commands.output import print_json
from songsearch.commands.show import print_track
from songsearch.errors import SongsearchError
from songsearch.library import Library


def edit(
    name: Annotated[str, Argument(metavar="TRACK", help="An id, its first digits, or a file.")],
    fields: Annotated[list[str], Argument(metavar="FIELD=VALUE...", help="FIELD= removes one.")],
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Set a track's fields. Edits outlast retagging, moving and adding again."""
    if malformed := [field for field in fields if "=" not in field]:
        raise SongsearchError(f'cannot read {malformed[0]!r}: write it like title="Blue in Green"')
    with Library(db) as library:
        track = library.edit(name, dict(field.split("=", 1) for field in fields))
    print_json(track.to_json()) if as_json else print_track(track)
