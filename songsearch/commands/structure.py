"""`songsearch structure`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from songsearch.commands.options import Json, Overwrite
from songsearch.commands.output import print_json, print_table, say, span, tell
from songsearch.display.saving import check_output
from songsearch.tools import structure as structuring
from songsearch.tools.structure import FORMATS, METHODS, Structure

SHOWN_CHORDS = 4  # of each section; `--json` has them all


def structure(
    music: Annotated[Path, Argument(metavar="AUDIO", help="A recording or a score.")],
    method: Annotated[
        str, Option(metavar="M", help=f"How bars are compressed: {', '.join(METHODS)}.")
    ] = METHODS[0],
    out: Annotated[
        list[Path] | None, Option("--out", "-o", help="Write .lab, .png or .svg; may be repeated.")
    ] = None,
    patterns: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Draw its bar patterns, and write a WAV of each."),
    ] = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Show how a piece is built: its tempo, metre, key, sections and chords. Needs no database."""
    for path in out or ():
        check_output(path, FORMATS, overwrite)
    if patterns:
        check_output(patterns / "patterns.png", FORMATS, overwrite)
    found = structuring.structure(music, method=method.lower())
    for path in dict.fromkeys(out or ()):
        found.save(path, overwrite=overwrite)
    if as_json:
        print_json(found.to_json())
    else:
        _print_sections(found)
    if patterns:
        written = found.save_patterns(patterns, overwrite=overwrite)
        tell(f"{written[0]}, and {len(written) - 1} patterns beside it")


def _print_sections(found: Structure) -> None:
    bars = f"{len(found.downbeats):,} bars of {found.metre}"
    pulse = f"{found.tempo:g} beats a minute, {bars}" if found.tempo else "No steady beat"
    say(f"{pulse}, in {found.key}" if found.key else pulse)
    rows = [
        (
            span(part.start, part.end),
            part.label,
            part.name,
            "preview" if part.preview else "",
            _opening_chords(found, part.start, part.end),
        )
        for part in found.sections
    ]
    print_table(("at", "label", "name", "", "chords"), rows)


def _opening_chords(found: Structure, start: float, end: float) -> str:
    labels = [
        chord.label
        for chord in found.chords
        if min(chord.end, end) > max(chord.start, start) and chord.label != "N"
    ]
    return " ".join(labels[:SHOWN_CHORDS]) + (" ..." if len(labels) > SHOWN_CHORDS else "")
