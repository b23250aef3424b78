"""`songsearch add`."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Cluster, Db, Jobs, Json, Patience
from songsearch.commands.output import (
    complain,
    counted,
    finish,
    print_json,
    print_table,
    progress_bar,
    say,
    tell,
)
from songsearch.ingest.report import AddReport, Change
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
    watch: Annotated[
        bool, Option("--watch", help="Keep running, and add what is new or changed.")
    ] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
    patience: Patience = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Add recordings and scores to the catalogue.

    What it already has is skipped, so run it again after an interruption or a move.
    It never removes a track.
    """
    options: dict[str, Any] = {"metadata": metadata, "ranges": ranges, "patience": patience}
    options |= {"fingerprints_only": fingerprints_only, "jobs": jobs, "cluster": cluster}
    with open_library(db, adds=True) as library:
        try:
            if watch:
                reports = library.watch(paths, **options)
                tell(f"Watching {', '.join(map(str, paths))}; Ctrl-C stops it.")
                return keep_up(library, reports, as_json)
            with progress_bar("Adding") as progress:
                report = library.add(paths, progress=progress, **options)
        except KeyboardInterrupt:
            tell("Stopped. What was added is kept: run the same command to go on.")
            raise
        _show(report, len(library), as_json)
    finish(report.errors)


def keep_up(library: Library, reports: Iterable[AddReport], as_json: bool = False) -> None:
    """Print the first report of a watch, and each later one that has news."""
    for number, report in enumerate(reports):
        if number == 0 or replace(report, unchanged=0, ignored=0) != AddReport():
            _show(report, len(library), as_json)
            for error in report.errors:
                complain(error)
            sys.stdout.flush()


def _show(report: AddReport, size: int, as_json: bool) -> None:
    if as_json:
        print_json(asdict(report))
    else:
        _print_report(report, size)
    for warning in report.warnings:
        complain(warning)


def _print_report(report: AddReport, size: int) -> None:
    # A new analysis, or new fields under the same title, are only counted.
    listed = [
        change
        for change in report.changes
        if change.kind not in ("analysed", "updated") or "title" in change.fields
    ]
    if listed:
        rows = [(change.id, change.kind, change.title, _details(change)) for change in listed]
        print_table(("id", "change", "title", "path"), rows)
    for twin in report.duplicates:
        place = twin.same_as_path or "a track without a file"
        say(f"{twin.path} is the same recording as {place} ({twin.same_as})")
    for folder, count in Counter(Path(track.path or "").parent for track in report.missing).items():
        say(f"{counted(count, 'track')} missing from {folder}: see `list --where missing:yes`")
    updated = {change.id for change in report.changes if change.kind == "updated"}
    others = {
        "changed": report.changed,
        "found at a new path": report.moved,
        "displaced but kept": report.displaced,
        "unchanged": report.unchanged,
        "missing but kept": len(report.missing),
        "not music": report.ignored,
        "failed": len(report.errors),
    }
    counts = "".join(f", {count:,} {name}" for name, count in others.items() if count)
    fields = (
        f" Updated the fields or ranges of {counted(len(updated), 'track')}." if updated else ""
    )
    say(f"{report.added:,} added{counts}.{fields} The catalogue has {counted(size, 'track')}.")


def _details(change: Change) -> str:
    details = f"no longer at {change.path}" if change.kind == "displaced" else change.path
    if change.old_path:
        details += f", from {change.old_path}"
    if change.old_title:
        details += f' (was titled "{change.old_title}")'
    return details
