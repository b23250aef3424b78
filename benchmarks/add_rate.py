"""Tracks added a CPU second by a warm process: `python benchmarks/add_rate.py FOLDER...`.

It uses only the public API, so it measures whichever release is first on PYTHONPATH.
Each file is read once, into a new catalogue, and building the index counts.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from songsearch import Library

WARM_UP_FILES = 5


def add_rate(folder: Path) -> float:
    paths = sorted(folder.iterdir())
    with TemporaryDirectory() as work:
        library = Library(Path(work, "speed.db"), cache=Path(work))
        library.add(paths[:WARM_UP_FILES], jobs=1)
        start = time.process_time()
        added = library.add(paths[WARM_UP_FILES:], jobs=1).added
        return added / (time.process_time() - start)


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:]):
        print(f"{folder.name}: {add_rate(folder):.1f}", flush=True)
