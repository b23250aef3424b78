"""Which files a name in a CSV or cue sheet means."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from songsearch.catalogue.documents import folded


class FileNames:
    """An index of some files, by the names that a person might give them."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_path: dict[str, Path] = {}
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_number: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            self._by_path[os.path.realpath(file)] = file
            for name in {folded(file.name), folded(file.stem)}:
                self._by_name[name].append(file)
            if file.stem.isdigit():  # spreadsheets drop leading zeros
                self._by_number[file.stem.lstrip("0")].append(file)

    def named(self, name: str, folder: Path | None = None) -> list[Path]:
        """The files that fit best: by a path from `folder`, or else by the end of a path.

        Letter case, the kind of slash, the suffix and a number's leading zeros do not matter.
        """
        name = name.replace("\\", "/").replace("\0", "")
        if folder is not None:
            if exact := self._by_path.get(os.path.realpath(folder / name)):
                return [exact]
            if "/" in name and os.path.isfile(folder / name):
                return []  # it names a file, but none of these
        return self._by_ending(name)

    def _by_ending(self, name: str) -> list[Path]:
        """Those that share most folders with the name; they may have moved since it was written."""
        *folders, last = PureWindowsPath(folded(name)).parts or [""]
        candidates = self._by_name.get(last, [])
        if not candidates and last.isdigit():
            candidates = self._by_number.get(last.lstrip("0"), [])

        def shared_folders(file: Path) -> int:
            actual = [folded(part) for part in reversed(file.absolute().parent.parts)]
            return len(os.path.commonprefix([actual, folders[::-1]]))

        most = max(map(shared_folders, candidates), default=0)
        named_folders = [folder for folder in folders if folder != ".."]
        if most < len(named_folders) and not PureWindowsPath(name).root:
            return []  # a file of that name in some other folder
        return [file for file in candidates if shared_folders(file) == most]


def differ_only_in_suffix(files: list[Path]) -> bool:
    """True for one file, or for encodings of it that lie side by side."""
    return len({file.with_suffix("") for file in files}) == 1
