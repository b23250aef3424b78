"""CSV and M3U, in which a person's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

# A tag could otherwise move the cursor, retitle the window or reverse the rest of the line.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
FORMULA_START = re.compile(r"[\s\ufeff\u200b]*[=+\-@＝＋－＠]")
UNDECODABLE = re.compile("[\ud800-\udfff]")


class PlaylistEntry(NamedTuple):
    path: str
    seconds: float
    name: str


def one_line(text: str) -> str:
    return CONTROLS.sub(" ", text)


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Each record with its line feed. A cell's own line breaks stay, within quotation marks."""
    yield _record(header)
    yield from map(_record, rows)


def csv_text(columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> str:
    """`columns` come first, and then any others that the rows have."""
    header = [*columns, *sorted({name for row in rows for name in row}.difference(columns))]
    return "".join(csv_lines(header, ([row.get(name) for name in header] for row in rows)))


def m3u_text(entries: Iterable[PlaylistEntry]) -> str:
    """An extended M3U playlist, to be saved as UTF-8. A file is listed once."""
    lines, seen = ["#EXTM3U"], set()
    for path, seconds, name in entries:
        if path not in seen:
            seen.add(path)
            lines += [f"#EXTINF:{round(seconds)},{one_line(name)}", _location(path)]
    return "\n".join(lines) + "\n"


def _record(cells: Sequence[object]) -> str:
    record = io.StringIO()
    csv.writer(record, lineterminator="\n").writerow(map(_inert, cells))
    return record.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    text = "\n".join(map(one_line, UNDECODABLE.sub("\ufffd", cell).splitlines()))
    return f"'{text}" if FORMULA_START.match(text) else text


def _location(path: str) -> str:
    """A path that one line of UTF-8 cannot hold is written as a URI."""
    is_awkward = CONTROLS.search(path) or UNDECODABLE.search(path) or path != path.strip()
    return Path(path).absolute().as_uri() if is_awkward else path
