"""`songsearch add`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from songsearch.commands.options import Cluster, Db, Jobs, Json, Patience
from songsearch.commands.output import counted, finish, print_json, progress_bar, say, tell
from songsearch.library import Library


def add(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Audio, scores or folders.")],
    metadata: Annotated[
        Path | None, Option(metavar="CSV", help="More fields; its `file` column names the track.")
    ] = None,
    ranges: Annotated[
        Path | None, Option(metavar="CSV|CUE", help="Titled parts: file,start,end,title.")
    ] = None,
    fingerprints_only: Annotated[
        bool,
        Option(
            "--fingerprints-only", help="Enough for clips, and far faster; add again for the rest."
        ),
    ] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
    patience: Patience = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Add recordings and scores to the catalogue.

    What it already has is skipped, so run it again after an interruption or a move.
    """
    with Library(db) as library:
        try:
            with progress_bar("Adding") as progress:
                report = library.add(
                    paths, metadata=metadata, ranges=ranges, fingerprints_only=fingerprints_only,
                    jobs=jobs, cluster=cluster, patience=patience, progress=progress,
                )  # fmt: skip
        except KeyboardInterrupt:
            tell("Stopped. What was added is kept: run the same command to go on.")
            raise
        size = len(library)
    if as_json:
        print_json(asdict(report))
    else:
        others = {
            "changed": report.changed,
            "found at a new path": report.moved,
            "unchanged": report.unchanged,
            "not music": report.ignored,
            "failed": len(report.errors),
        }
        for twin in report.duplicates:
            say(f"{twin.path} is the same recording as {twin.same_as_path} ({twin.same_as})")
        counts = "".join(f", {count:,} {name}" for name, count in others.items() if count)
        say(f"{report.added:,} added{counts}. The catalogue has {counted(size, 'track')}.")
    finish(report.errors)
