"""`songsearch serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Where
from songsearch.commands.output import tell


def serve(
    host: Annotated[str, Option(help="Any but a loopback address needs a token.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    token: Annotated[
        str | None, Option(envvar="SONGSEARCH_TOKEN", help="The secret that visitors must give.")
    ] = None,
    read_only: Annotated[
        bool, Option("--read-only", help="Visitors change nothing and see no log.")
    ] = False,
    where: Where = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name under which a proxy serves it.")
    ] = None,
    uploads: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where added files are kept.")
    ] = None,
    db: Db = None,
) -> None:
    """Serve the web page and the HTTP API."""
    from songsearch.web.server import run
    from songsearch.web.settings import Settings

    names = tuple(name.lower() for name in allow_host or ())
    settings = Settings(host, port, token or None, read_only, where, names, uploads)
    with open_library(db, adds=settings.takes_uploads, only=where) as library:
        run(library, settings, lambda address: tell(f"Serving {library.name} at {address}"))
