"""Find damaged segments without reading a large index before every search.

A segment that passed its checksum has a mark beside it, which records the file's size and times.
Any write changes those, and so the segment is verified again before it is used. A failing disk
changes no time, so each process also scrubs the segments that were verified longest ago.
"""

import errno
from contextlib import suppress
from pathlib import Path

from songsearch.index.array_file import is_intact

SCRUB_BYTES = 32 << 20  # a process reads segments until it has read this much
MARK_SUFFIX = ".verified"


def version(file: Path) -> str | None:
    """Changes with every write to the file. None if it is gone."""
    with suppress(OSError):
        status = file.stat()
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return None


def mark_of(file: Path) -> Path:
    return file.with_suffix(MARK_SUFFIX)


def verify(file: Path) -> bool:
    """Whether the file passes its checksum now. Its mark is renewed or deleted accordingly."""
    before = version(file)
    try:
        intact = is_intact(file)
    except OSError as error:
        if error.errno != errno.EIO:
            raise
        intact = False  # a bad sector
    with suppress(OSError):
        if intact:
            mark_of(file).write_text(str(before))
        else:
            mark_of(file).unlink()
    return intact


def is_sound(file: Path) -> bool:
    """Whether the file is as it was when last verified, or else passes its checksum now."""
    with suppress(OSError):
        if mark_of(file).read_bytes() == str(version(file)).encode():
            return True
    return verify(file)


def due_for_scrubbing(files: list[Path]) -> list[Path]:
    """All of a small index, and of a large one those that were verified longest ago."""
    marked = []
    for file in files:
        with suppress(OSError):  # one without a mark is verified anyway
            marked.append((mark_of(file).stat().st_mtime_ns, file.stat().st_size, file))
    due, total_bytes = [], 0
    for _verified, size, file in sorted(marked):
        if total_bytes < SCRUB_BYTES:
            due.append(file)
            total_bytes += size
    return due
