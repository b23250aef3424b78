"""`songsearch edit`."""

import os
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from songsearch.catalogue.editing import Edit
from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Where
from songsearch.commands.output import counted, print_json, print_table, tell
from songsearch.commands.show import print_track
from songsearch.errors import SongsearchError


def edit(
    arguments: Annotated[
        list[str] | None,
        Argument(
            metavar="[TRACK] FIELD=VALUE...",
            help="An id, its first digits, or a file; then the fields. FIELD= removes one.",
        ),
    ] = None,
    where: Where = None,
    pretend: Annotated[bool, Option("--pretend", help="Only say what would change.")] = False,
    ranges: Annotated[
        str | None, Option(metavar="CSV|CUE", help='Its titled parts; "" takes them away.')
    ] = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Set the fields of a track, or of all that meet a condition.

    Edits outlast retagging, moving and adding again.
    """
    arguments = arguments or []
    is_named = bool(arguments) and (where is None or "=" not in arguments[0])
    names, given = (arguments[:1], arguments[1:]) if is_named else ([], arguments)
    has_fields_only = bool(names) and "=" in names[0] and not given and not os.path.exists(names[0])
    if where is None and (not names or (has_fields_only and ranges is None)):
        raise SongsearchError("name the track to edit, or give a condition with --where")
    if not given and ranges is None:
        raise SongsearchError('give a field to set, like title="Blue in Green", or --ranges')
    if malformed := [field for field in given if "=" not in field]:
        raise SongsearchError(f'cannot read {malformed[0]!r}: write it like title="Blue in Green"')
    if ranges is not None and (where is not None or pretend):
        raise SongsearchError("--ranges goes with neither --where nor --pretend")
    fields = dict(field.split("=", 1) for field in given)
    with open_library(db) as library:
        if where is None and not pretend:
            return print_track(library.edit(names[0], fields, ranges=ranges), as_json)
        if where is None:
            names = [library.track(names[0]).id]  # as without --pretend, it must be one track
        edits = library.edit_all(fields, *names, where=where, pretend=pretend)
    _print_edits(edits, as_json)
    tell(f"{'Would change' if pretend else 'Changed'} {counted(len(edits), 'track')}.")


def _print_edits(edits: list[Edit], as_json: bool) -> None:
    if as_json:
        for each in edits:
            print_json(asdict(each))
    elif edits:
        rows = [
            (each.id, each.title, field, each.before[field], value)
            for each in edits
            for field, value in each.after.items()
        ]
        print_table(("id", "title", "field", "before", "after"), rows)
