"""Read a CSV file as people and spreadsheets save it."""

import csv
import io
import re
from pathlib import Path

from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.io.text import decode_text
from songsearch.catalogue.documents import field_name
from songsearch.errors import SongsearchError, as_user_error

MAX_BYTES = 256 << 20
SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50  # a title or notes may stand above it
PLAIN_SPACES = str.maketrans("\u00a0\u202f", "  ")  # for no-break spaces, as pasted from a page
FENCE = re.compile(r"```\w*\s*")  # around a table that was copied from Markdown

Row = dict[str, str]


def read_table(path: Path, *headers: list[str]) -> list[tuple[int, Row]]:
    """Each row with its line number. The header is the first line with one set of columns."""
    with as_user_error(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MB")
        text = decode_text(path.read_bytes()).replace("\x1a", "")
    lines = ["\n" if FENCE.fullmatch(line) else line for line in io.StringIO(text, newline=None)]
    for above, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for separator in SEPARATORS:
            names = [field_name(name) for name in line.split(separator)]
            if any(set(required) <= set(names) for required in headers):
                return _rows(path, lines[above:], separator, above)
    wanted = ", or ".join(" and ".join(f"a {name!r}" for name in names) for names in headers)
    raise SongsearchError(f"{path}: no header line with {wanted} column; is it saved as CSV?")


def _rows(path: Path, lines: list[str], separator: str, above: int) -> list[tuple[int, Row]]:
    # Strict, or a stray quotation mark would swallow the rows after it; padding after one is fine.
    unpadded = (re.sub(rf'" +(?={re.escape(separator)}|$)', '"', line) for line in lines)
    reader = csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True)
    rows = []
    try:
        names = [field_name(name) for name in next(reader)]
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise csv.Error(f"two columns are named {repeated[0]!r}")
        for cells in ([cell.strip() for cell in cells] for cells in reader):
            if any(cells[len(names) :]):
                raise csv.Error(
                    f"more cells than the header has: quote a value with a {separator!r}"
                )
            if any(cells) and [field_name(cell) for cell in cells] != names:
                row = {
                    name: cell if name == "file" else cell.translate(PLAIN_SPACES)
                    for name, cell in zip(names, cells, strict=False)
                    if name and cell
                }
                rows.append((above + reader.line_num, row))
    except csv.Error as error:
        reason = re.sub(
            r"unexpected end of data|.* expected after .*",
            "a quotation mark is unpaired",
            str(error),
        )
        raise SongsearchError(f"{path}, line {above + reader.line_num}: {reason}") from error
    return rows
