"""The Lakh arrangements whose markers name their sections, as their arrangers wrote them."""

import io
import re
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import mido
import numpy as np

from songsearch._transcribe.core.notes import Floats
from training.data.hearings import cached
from training.data.workspace import Workspace

NAMING_MARKER = re.compile(rb"(?is)\xff\x06[\x01-\x30].{0,12}(vers|chorus|refr)")
CHORUS = re.compile(r"(?i)^(?!.*pre).*(chorus|refr)")
VERSE = re.compile(r"(?i)vers|stroph|couplet")
MIN_NAMED_SECTIONS = 3
MIN_SECTION_SECONDS = 4  # a marker that another follows sooner is no section's
MAX_SECTION_SECONDS = 75  # a longer one means that markers are missing


class MarkedSong(NamedTuple):
    midi: Path
    times: Floats  # of the boundaries, and of the end
    roles: list[str]  # "chorus", "verse" or "other"


def marked_songs(workspace: Workspace) -> list[MarkedSong]:
    def find() -> list[MarkedSong]:
        songs: list[MarkedSong] = []
        for name, data in _arrangements(workspace):
            if len(NAMING_MARKER.findall(data)) >= MIN_NAMED_SECTIONS:
                (midi := workspace.folder("marked") / name).write_bytes(data)
                with suppress(OSError, EOFError, ValueError, mido.KeySignatureError):
                    songs += _marked(midi, mido.MidiFile(file=io.BytesIO(data), clip=True))
        return songs

    return cached(workspace, "marked", "labels", find)


def _arrangements(workspace: Workspace) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(workspace.data / "training-midi/lakh.tar.xz") as files:
        for member in files:
            if member.name.endswith(".mid") and (file := files.extractfile(member)):
                yield Path(member.name).name, file.read()
    for path in sorted((workspace.data / "hum-arrangements/catalogue").glob("*.mid")):
        yield path.name, path.read_bytes()


def _marked(path: Path, midi: mido.MidiFile) -> Iterator[MarkedSong]:
    now, end, markers = 0.0, 0.0, {0.0: ""}
    for message in midi:
        now += message.time
        if message.type == "marker":
            markers[now] = message.text
        elif message.type == "note_on":
            end = now
    starts = np.array(list(markers))
    starts = starts[np.diff(starts, append=end) >= MIN_SECTION_SECONDS]
    times = np.append(starts, end)
    roles = [_role(markers[start]) for start in starts]
    is_named = len(roles) - roles.count("other") >= MIN_NAMED_SECTIONS
    if is_named and np.diff(times).max() <= MAX_SECTION_SECONDS:
        yield MarkedSong(path, times, roles)


def _role(text: str) -> str:
    if CHORUS.search(text):
        return "chorus"
    return "verse" if VERSE.search(text) else "other"
