"""`songsearch compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from songsearch.commands.options import Json, Overwrite, Picture
from songsearch.commands.output import key_and_tempo, print_json, print_table, say, span
from songsearch.display.saving import PICTURES, check_output
from songsearch.tools import comparison
from songsearch.tools.comparison import LOWEST_MEASURED_CHANCE, SharedPassage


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
    rows = map(_cells, found.passages)
    print_table(("in A", "in B", "shared", "key", "tempo", "by chance"), rows)
    say()
    say("This measures resemblance. It says nothing of who took what, or of the law.")


def _cells(passage: SharedPassage) -> tuple[str, ...]:
    chance = f"1 pair in {1 / passage.chance:,.0f}"
    if passage.chance <= LOWEST_MEASURED_CHANCE:
        chance += " or fewer"
    return (
        span(passage.a_start, passage.a_end),
        span(passage.b_start, passage.b_end),
        passage.kind,
        *key_and_tempo(passage.transposition, passage.tempo_ratio),
        chance,
    )
