"""Results to stdout; messages and progress to stderr."""

import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

import typer

from songsearch.catalogue.exports import csv_lines, one_line

# Exit statuses.
NO_MATCH = 1
FAILED = 2
CLOSED_PIPE = 141  # as a shell reports a program that SIGPIPE ended

MAX_CELL_CHARACTERS = 44


def plain(value: object) -> str:
    """As text that is safe to print on one line."""
    return one_line("" if value is None else str(value))


def say(text: object = "") -> None:
    """Print a line of results to stdout."""
    print(plain(text))


def tell(message: object) -> None:
    """Print a message to stderr."""
    print(plain(message), file=sys.stderr)


def complain(message: object) -> None:
    """Print an error or a warning to stderr."""
    tell(f"songsearch: {message}")


def finish(errors: Sequence[object]) -> None:
    """End a batch that carried on past its errors."""
    for error in errors:
        complain(error)
    if errors:
        raise typer.Exit(FAILED)


def print_json(value: object) -> None:
    print(json.dumps(value, default=datetime.isoformat))


def print_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print_file(csv_lines(header, rows))


def print_file(pieces: Iterable[str]) -> None:
    """Print text that is meant to be saved: as UTF-8, whatever the system's own encoding."""
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdout.writelines(pieces)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rich takes minutes over 100,000 rows. The last column is never cut."""
    table = [[*map(_cut, row[:-1]), plain(row[-1])] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for *cells, last in table:
        padded = (
            cell + " " * (size - _width(cell)) for cell, size in zip(cells, widths, strict=False)
        )
        print("  ".join([*padded, last]).rstrip())


def _cut(value: object) -> str:
    text = plain(value)
    return text if len(text) <= MAX_CELL_CHARACTERS else text[: MAX_CELL_CHARACTERS - 1] + "…"


def _width(text: str) -> int:
    """In a terminal's columns, of which an East Asian letter takes two."""
    if text.isascii():
        return len(text)
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


def clock(seconds: float) -> str:
    """Like 3:07 or 1:03:07."""
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def span(start: float, end: float) -> str:
    return f"{clock(start)}-{clock(end)}"


def key_and_tempo(transposition: float | None, tempo: float | None) -> tuple[str, str]:
    """Two cells, like +2.0 (semitones) and x1.10."""
    return (
        "" if transposition is None else f"{transposition:+.1f}",
        f"x{tempo:.2f}" if tempo else "",
    )


def file_cell(path: str | None, number: int | None, missing: bool) -> str:
    """A file, with its tune's number if it is an ABC book, and a mark if it is not there."""
    parts = [path, None if number is None else f"X:{number}", "(missing)" if missing else None]
    return " ".join(filter(None, parts))


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
