"""`songsearch db`: upkeep."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

from songsearch.commands.options import Cluster, Db, Jobs, Json, Patience
from songsearch.commands.output import counted, finish, print_json, print_table, progress_bar, say
from songsearch.errors import SongsearchError
from songsearch.library import Library

app = Typer(no_args_is_help=True, help="Check, copy or reindex the catalogue.")


@app.command()
def check(as_json: Json = False, db: Db = None) -> None:
    """Read the whole catalogue and its index, and say what is wrong. Changes no data."""
    with Library(db, create=False) as library, progress_bar("Checking") as progress:
        report = library.check(progress=progress)
    if as_json:
        print_json(asdict(report))
    else:
        say(f"{counted(report.tracks, 'track')}, {counted(len(report.problems), 'problem')}.")
        if report.outdated:
            say(f"{report.outdated:,} with older features, still searched: see `db reindex`.")
        if fingerprints_only := report.unfinished - report.outdated:
            say(f"{fingerprints_only:,} with fingerprints only: see `db reindex`.")
        if report.offline:
            say(f"{report.offline:,} whose file is not there now:")
            rows = [(track.id, track.title, track.path) for track in report.missing]
            print_table(("id", "title", "path"), rows)
    finish(report.problems)


@app.command()
def copy(
    places: Annotated[
        list[str], Argument(metavar="[SOURCE] TARGET", help="Files or URIs. Default source: --db.")
    ],
    db: Db = None,
) -> None:
    """Copy everything, the log too, into a new database. This is how to back up."""
    if len(places) > 2:
        raise SongsearchError("give a target, or a source and a target")
    source = places[0] if len(places) == 2 else db
    with Library(source, create=False) as library, progress_bar("Copying") as progress:
        tracks, queries = library.copy_to(places[-1], progress=progress)
    say(f"Copied {counted(tracks, 'track')} and {counted(queries, 'log record')}.")


@app.command()
def reindex(
    everything: Annotated[bool, Option("--all", help="Analyse every track again.")] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
    patience: Patience = None,
    db: Db = None,
) -> None:
    """Analyse again what is old, unfinished or damaged, and build the index anew."""
    with Library(db, create=False) as library, progress_bar("Analysing") as progress:
        report = library.reindex(
            everything=everything, jobs=jobs, cluster=cluster, patience=patience, progress=progress
        )
    summary = f"The index is new, with {report.changed:,} analysed again"
    if report.unchanged:
        summary += f"; {report.unchanged:,} kept as they were, since their music is not at hand"
    say(f"{summary}.")
    finish(report.errors)
