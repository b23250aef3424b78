"""`songsearch compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from songsearch.commands.options import Json, Overwrite, Picture
from songsearch.commands.output import key_and_tempo, print_json, print_table, say, span
from songsearch.display.saving import PICTURES, check_output
from songsearch.tools import comparison


def compare(
    a: Annotated[Path, Argument(metavar="A", help="A recording or a score.")],
    b: Annotated[Path, Argument(metavar="B")],
    picture: Picture = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """List the passages that two pieces share. Needs no database."""
    if picture:
        check_output(picture, PICTURES, overwrite)
    found = comparison.compare(a, b)
    if picture:
        found.save_picture(picture, overwrite=overwrite)
    if as_json:
        return print_json(found.to_json())
    if not found.passages:
        return say("They share nothing that unrelated pieces do not often share.")
    rows = [
        (
            *(span(p.a_start, p.a_end), span(p.b_start, p.b_end), p.kind),
            *key_and_tempo(p.transposition, p.tempo_ratio),
            f"1 pair in {1 / p.chance:,.0f}" + " or fewer" * (p.chance <= 1e-4),
        )
        for p in found.passages
    ]
    print_table(("in A", "in B", "shared", "key", "tempo", "by chance"), rows)
    say()
    say("This measures resemblance. It says nothing of who took what, or of the law.")
