"""Give each file the row of a metadata CSV that names it."""

import logging
import re
from datetime import date, timedelta
from pathlib import Path

from songsearch.catalogue.documents import clean_fields
from songsearch.catalogue.file_names import FileNames, differ_only_in_suffix
from songsearch.catalogue.tables import read_table

SPREADSHEET_EPOCH = date(1899, 12, 30)  # day 0; in some workbooks it is in 1904
DAY_NUMBER = re.compile(r"([0-9]{4,5})(?:[.,][0-9]+)?")
YEAR_AS_NUMBER = re.compile(r"([12])[, ]?([0-9]{3})(?:[.,]0+)?")  # like 1964.0 or 1,964
LAST_YEAR = 2099  # a greater number is no year
SHORT_DATE = re.compile(r"[0-9]{1,2}[-./ ](?:[0-9]{1,2}|[^\W\d_]{3,9})[-./ ][0-9]{2}(?: .*)?")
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
        if named:
            fields = _with_clear_dates(fields, f"{csv}, line {line}", errors)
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


def _with_clear_dates(fields: dict[str, str], subject: str, errors: list[str]) -> dict[str, str]:
    """Leave out a spreadsheet's day number, and point out a date that gives no year."""
    kept = dict(fields)
    for name in ("date", "year"):
        value = fields.get(name, "")
        if (number := DAY_NUMBER.fullmatch(value)) and int(number[1]) > LAST_YEAR:
            day = SPREADSHEET_EPOCH + timedelta(days=int(number[1]))
            errors.append(
                f"{subject}: the {name} {value} is a spreadsheet's day number, probably for {day}:"
                " format the column as YYYY-MM-DD and save it again"
            )
            del kept[name]
        elif year := YEAR_AS_NUMBER.fullmatch(value):
            kept[name] = year[1] + year[2]
    if SHORT_DATE.fullmatch(fields.get("date", "")) and "year" not in fields:
        logger.warning(
            "%s: the date %s gives no year: write its four digits", subject, fields["date"]
        )
    return kept
