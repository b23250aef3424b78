"""`songsearch edit`."""

from typing import Annotated

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json
from songsearch.commands.show import print_track
from songsearch.errors import SongsearchError


def edit(
    name: Annotated[str, Argument(metavar="TRACK", help="An id, its first digits, or a file.")],
    fields: Annotated[
        list[str] | None, Argument(metavar="FIELD=VALUE...", help="FIELD= removes one.")
    ] = None,
    ranges: Annotated[
        str | None, Option(metavar="CSV|CUE", help='Its titled parts; "" takes them away.')
    ] = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Set a track's fields. Edits outlast retagging, moving and adding again."""
    if not (fields := fields or []) and ranges is None:
        raise SongsearchError('give a field to set, like title="Blue in Green", or --ranges')
    if malformed := [field for field in fields if "=" not in field]:
        raise SongsearchError(f'cannot read {malformed[0]!r}: write it like title="Blue in Green"')
    with open_library(db) as library:
        track = library.edit(name, dict(field.split("=", 1) for field in fields), ranges=ranges)
    print_track(track, as_json)
