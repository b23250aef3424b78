"""Options that several verbs share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from songsearch.errors import SongsearchError
from songsearch.search import modes

FormatName = Literal["table", "json", "csv", "m3u"]

Db = Annotated[
    str | None,
    Option(
        metavar="URI|FILE",
        help="A mongodb:// URI or an SQLite file. Default: $SONGSEARCH_DB, or your data folder.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON, one line for each item.")]
Format = Annotated[
    FormatName | None, Option("--format", case_sensitive=False, help="m3u is a playlist.")
]
Run = Annotated[str | None, Option(metavar="NAME", help="Log it under this experiment's name.")]
Where = Annotated[
    str | None,
    Option(metavar="EXPR", help="Only tracks like: genre:jazz AND year>=1960 AND NOT artist:Monk"),
]
TrackNames = Annotated[
    list[str], Argument(metavar="TRACK...", help="An id, its first digits, a file or a folder.")
]
Mode = Annotated[modes.Mode, Option(case_sensitive=False, help="What kind of query it is.")]
Using = Annotated[
    str | None,
    Option(
        metavar="MATCHERS",
        help="Only these matchers, like fingerprint,melody.",
    ),
]
Weights = Annotated[
    str | None,
    Option(
        metavar="NAME=N,...",
        help="Weigh interval, contour, rhythm, metre, degree and salience (each 1 by default), "
        "or name a preset: pitch, rhythm, contour, tonal.",
    ),
]
Strict = Annotated[bool, Option("--strict", help="Exact occurrences only, in any key and tempo.")]
Jobs = Annotated[int | None, Option(min=1, max=4096, help="Processes. Default: one a core.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Analyse on this Dask scheduler's workers.")
]
Patience = Annotated[
    float | None,
    Option(metavar="SECONDS", min=1, max=1e6, help="Give up on a file that takes longer."),
]
Picture = Annotated[Path | None, Option(metavar="FILE", help="Draw it as .png or .svg.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a file that exists.")]


def output_format(name: FormatName | None, as_json: bool) -> FormatName:
    if as_json and name not in (None, "json"):
        raise SongsearchError(f"--json does not go with --format {name}")
    return "json" if as_json else name or "table"
