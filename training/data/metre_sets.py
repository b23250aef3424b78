"""The Wellington session's recordings, with the metres of their written tunes."""

import re
from pathlib import Path

from songsearch._transcribe.core.written import Metre
from training.data.collections import irish_tunes
from training.data.workspace import Workspace

COMMON_TIMES = {"C": "4/4", "C|": "2/2"}
ALIKE = {Metre(2, 2): Metre(4, 4), Metre(2, 4): Metre(4, 4), Metre(12, 8): Metre(6, 8)}


def metre_class(metre: Metre) -> Metre:
    """Simple duple metres count as one, and so do compound duple ones."""
    return ALIKE.get(metre, metre)


def recorded_metres(workspace: Workspace) -> dict[Path, Metre]:
    """By recording, in the order of the tunes' names."""
    metres = {}
    for name, recording in irish_tunes(workspace).items():
        abc = (workspace.folder("irish-tunes") / f"{name}.abc").read_text(encoding="utf-8")
        if recording and (written := re.search(r"(?m)^\s*M: *(\d+/\d+|C\|?)", abc)):
            metres[recording] = Metre(
                *map(int, COMMON_TIMES.get(written[1], written[1]).split("/"))
            )
    return metres
