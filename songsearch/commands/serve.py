"""`songsearch serve`."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated

from typer import Option

from songsearch.commands.add import keep_up
from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Where
from songsearch.commands.output import complain, tell

WATCH_PATIENCE_SECONDS = 3600  # for one file. With a limit, it is analysed in another process.
SILENT_WAIT_SECONDS = 1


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
    watch: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", exists=True, help="Keep up with it, as `add --watch` does."),
    ] = None,
    db: Db = None,
) -> None:
    """Serve the web page and the HTTP API."""
    from songsearch.web.server import run
    from songsearch.web.settings import Settings

    names = tuple(name.lower() for name in allow_host or ())
    settings = Settings(host, port, token or None, read_only, where, names, uploads)
    adds = settings.takes_uploads or bool(watch)
    with (
        open_library(db, adds=adds, only=where) as library,
        _watching(db, watch) if watch else nullcontext(),
    ):
        run(library, settings, lambda address: tell(f"Serving {library.name} at {address}"))


@contextmanager
def _watching(db: str | None, folders: list[Path]) -> Iterator[None]:
    """In a thread, and on the whole catalogue whatever the server shows of it."""
    stop = threading.Event()

    def check_for_stop(done: int, total: int) -> None:
        if stop.is_set():
            raise InterruptedError

    def watch() -> None:
        try:
            with open_library(db, adds=True) as library:
                reports = library.watch(
                    folders,
                    stop=stop,
                    jobs=1,
                    patience=WATCH_PATIENCE_SECONDS,
                    progress=check_for_stop,
                )
                keep_up(library, reports)
        except Exception as error:  # whatever it is, the server goes on
            if not stop.is_set():
                complain(f"the folders are no longer watched: {error}")

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(SILENT_WAIT_SECONDS)
        if thread.is_alive():
            tell("Finishing the file that is being added…")
            thread.join()
