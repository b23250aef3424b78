"""Give each file the row of a metadata CSV that names it."""

import logging
import os
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from songsearch.catalogue.documents import clean_fields, folded
from songsearch.catalogue.tables import read_table

logger = logging.getLogger("songsearch")


class FileNames:
    def __init__(self, files: list[Path]) -> None:
        self._by_path = {os.path.realpath(file): file for file in files}
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            for name in {folded(file.name), folded(file.stem)}:
                self._by_name[name].append(file)

    def named(self, name: str, folder: Path) -> list[Path]:
        """By a path from the folder, or a path's end; the suffix may go."""
        name = name.replace("\\", "/").replace("\0", "")
        exact = self._by_path.get(os.path.realpath(folder / name))
        elsewhere = "/" in name and os.path.isfile(folder / name)  # a file not being added
        return [exact] if exact else [] if elsewhere else _closest(name, self._by_name)


def read_metadata(csv: Path, files: list[Path], errors: list[str]) -> dict[Path, dict[str, str]]:
    names = FileNames(files)
    found: dict[Path, dict[str, str]] = {}
    unused = []
    for line, row in read_table(csv, ["file"]):
        named = names.named(name := row.pop("file", ""), csv.parent)
        fields = clean_fields(row)
        if not named:
            unused.append(f"line {line}: {name}")
        elif len(named) > 1 and len({file.with_suffix("") for file in named}) > 1:
            errors.append(f"{csv}, line {line}: {name} could be {named[0]} or {named[1]}")
        elif any(found.get(named[0], {}).get(key, value) != value for key, value in fields.items()):
            errors.append(f"{csv}, line {line}: an earlier row gives {name} other values")
        else:
            for file in named:
                found[file] = found.get(file, {}) | fields
    if unused:
        logger.warning("%s: %d rows name no file being added (%s)", csv, len(unused), unused[0])
    return found


def _closest(name: str, by_name: dict[str, list[Path]]) -> list[Path]:
    """The files that share most folders with the name; they may have moved since it was written."""
    *folders, last = PureWindowsPath(folded(name)).parts or [""]
    candidates = by_name.get(last, [])

    def shared(file: Path) -> int:
        actual = [folded(part) for part in reversed(file.absolute().parent.parts)]
        return len(os.path.commonprefix([actual, folders[::-1]]))

    most = max(map(shared, candidates), default=0)
    if (
        most < len([folder for folder in folders if folder != ".."])
        and not PureWindowsPath(name).root
    ):
        return []  # a file of that name in some other folder
    return [file for file in candidates if shared(file) == most]
