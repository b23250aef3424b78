"""Give each file the row of a metadata CSV that names it."""

import logging
from pathlib import Path

from songsearch.catalogue.documents import clean_fields
from songsearch.catalogue.file_names import FileNames, differ_only_in_suffix
from songsearch.catalogue.tables import read_table

logger = logging.getLogger("songsearch")


def read_metadata(csv: Path, files: list[Path], errors: list[str]) -> dict[Path, dict[str, str]]:
    """The fields for each file that a row names. Unclear rows are added to `errors`."""
    names = FileNames(files)
    found: dict[Path, dict[str, str]] = {}
    unused = []
    for line, row in read_table(csv, ["file"]):
        name = row.pop("file", "")
        named = names.named(name, csv.parent)
        fields = clean_fields(row)
        if not named:
            unused.append(f"line {line}: {name}")
        elif not differ_only_in_suffix(named):
            errors.append(f"{csv}, line {line}: {name} could be {named[0]} or {named[1]}")
        elif any(found.get(named[0], {}).get(key, value) != value for key, value in fields.items()):
            errors.append(f"{csv}, line {line}: an earlier row gives {name} other values")
        else:
            for file in named:
                found[file] = found.get(file, {}) | fields
    if unused:
        logger.warning("%s: %d rows name no file being added (%s)", csv, len(unused), unused[0])
    return found
