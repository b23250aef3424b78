"""Parse a cue sheet."""

import re
from collections import defaultdict

from songsearch._transcribe.core.chapters import Chapter
from songsearch.errors import SongsearchError

FRAMES_PER_SECOND = 75
COMMAND = re.compile(r"\s*(FILE|TRACK|TITLE|PERFORMER|INDEX)\s+(.*)", re.IGNORECASE)
INDEX = re.compile(r"([0-9]{1,2})\s+([0-9]{1,5}:[0-9]{1,2}:[0-9]{1,2})")


def parse_cue_sheet(text: str, subject: str) -> dict[str, list[Chapter]]:
    """The tracks, by the file that they name, which may be "". `subject` opens an error message."""
    file, tracks = "", [dict[str, str]()]  # the first has the album's fields
    for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1):
        if not (command := COMMAND.match(line)):
            continue
        word, value = command[1].upper(), command[2].strip()
        if word == "FILE":
            file = _unquoted(re.sub(r"\s+[A-Za-z0-9]+$", "", value))
        elif word == "TRACK":
            tracks.append({"TITLE": f"Track {value.split()[0]}" if value else ""})
        elif word != "INDEX":
            tracks[-1][word] = _unquoted(value)
        elif not (index := INDEX.fullmatch(value)):
            raise SongsearchError(
                f"{subject}, line {number}: write an index like INDEX 01 12:34:00"
            )
        elif int(index[1]) == 1:
            tracks[-1] |= {"file": file, "time": index[2]}
    found = defaultdict(list)
    for track in (track for track in tracks[1:] if "time" in track):
        minutes, seconds, frames = map(int, track["time"].split(":"))
        artist = track.get("PERFORMER") or tracks[0].get("PERFORMER")
        start = 60 * minutes + seconds + frames / FRAMES_PER_SECOND
        found[track["file"]].append(Chapter(start, None, track["TITLE"], artist))
    return found


def _unquoted(value: str) -> str:
    return value[1:-1].strip() if len(value) > 1 and value[0] == value[-1] == '"' else value
