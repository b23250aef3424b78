"""The command line: a module for each verb, each a thin caller of Library."""

import logging
import os
import sys

import typer

from songsearch.commands import (
    add,
    compare,
    database,
    demo,
    duplicates,
    edit,
    evaluate,
    listing,
    log,
    patterns,
    remove,
    scan,
    search,
    serve,
    show,
    structure,
    transcribe,
    versions,
)
from songsearch.commands.options import Db
from songsearch.commands.output import complain
from songsearch.commands.statuses import Commands, check_memory_limit, run_and_exit
from songsearch.errors import SongsearchError
from songsearch.private_folders import private_folder

app = typer.Typer(
    name="songsearch",
    cls=Commands,
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(add.add)
app.command()(search.search)
app.command()(transcribe.transcribe)
app.command()(structure.structure)
app.command()(scan.scan)
app.command()(compare.compare)
app.command()(versions.versions)
app.command()(duplicates.duplicates)
app.command()(patterns.patterns)
app.command("list")(listing.list_tracks)
app.command()(show.show)
app.command()(edit.edit)
app.command()(remove.remove)
app.command()(log.log)
app.command()(evaluate.evaluate)
app.command()(serve.serve)
app.add_typer(database.app, name="db")


@app.callback()
def choose_database(context: typer.Context, db: Db = None) -> None:
    """Search your own recordings and scores by hum, clip or typed notes."""
    check_memory_limit(str(context.invoked_subcommand))
    upkeep = {verb: {"db": db} for verb in ("check", "copy", "reindex")}
    context.default_map = {str(context.invoked_subcommand): {"db": db, **upkeep}}


class _Complaints(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


def main() -> None:
    run_and_exit(_run)


def _run() -> None:
    # Our matrices are small: starting a pool of threads costs more than it saves.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _give_matplotlib_a_folder()
    if sys.stdout is None:
        raise SongsearchError("the standard output is closed")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    logging.getLogger("songsearch").handlers = [_Complaints()]
    app(prog_name="songsearch")


def _give_matplotlib_a_folder() -> None:
    """Without a home it would warn, and list every font again, each time that it draws."""
    has_home = os.access(os.path.expanduser("~"), os.W_OK)
    if not has_home and (folder := private_folder("matplotlib")):
        os.environ.setdefault("MPLCONFIGDIR", str(folder))
