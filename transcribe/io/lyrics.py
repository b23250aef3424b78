"""Lyrics as plain text, or with the time of each line: LRC, or an UltraStar chart."""

import re
from pathlib import Path

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.text_lines import TextLine
from songsearch._transcribe.io.ultrastar import parse_ultrastar

MAX_BYTES = 256 << 10
MAX_LINES = 10_000  # once each line is repeated for its times
# Like 1:02, 01:02.34 or 1:01:02.34. Some editors write the hundredths after a colon or a comma.
TIME = r"(?:([0-9]{1,2}):(?=[0-9]+:[0-9]+[.,]))?([0-9]{1,4}):([0-9]{1,2})(?:[.,:]([0-9]{1,6}))?"
LINE_TIME = re.compile(rf"\s*\[ *{TIME} *\]")
WORD_TIME = re.compile(rf"[<\[]{TIME}[>\]]")
ID_TAG = re.compile(
    r"\[(ar|al|ti|au|by|re|ve|id|la|lr|length|offset|tool|encoding|#) *:(.*)\]", re.IGNORECASE
)
# As song sheets put it before a syllable: bi[Am7]cycle.
CHORD = re.compile(r"\[[A-G][#b]?(?:maj|min|dim|aug|sus|add|[m#b+0-9]){0,6}(?:/[A-G][#b]?)?\]")
OFFSET = re.compile(r"[-+]?[0-9]{1,7}")  # milliseconds by which the words come sooner
UNSEEN = re.compile(r"[\ufeff\x1a\0]|\x1b\[[0-9;]*m")  # and a terminal's colour codes


def read_lyrics(path: Path) -> str:
    """The text of a .lrc or .txt file. Raises UnreadableError or OSError."""
    from songsearch._transcribe.io.text import decode_text  # a listing needs no decoder

    if path.stat().st_size > MAX_BYTES:
        raise UnreadableError(f"larger than the limit of {MAX_BYTES >> 10} kB for lyrics")
    return decode_text(path.read_bytes())


def parse_lyrics(text: str) -> list[TextLine]:
    """The timed lines in the order in which they are sung, and then any others."""
    written = UNSEEN.sub("", text).splitlines()
    chart = parse_ultrastar(written) if "#" in text else None
    return (_lrc_lines(written) if chart is None else chart)[:MAX_LINES]


def _lrc_lines(written: list[str]) -> list[TextLine]:
    timed: list[tuple[float, str]] = []
    untimed = []
    offset = 0.0
    for line in map(str.strip, written):
        if tag := ID_TAG.fullmatch(line):
            if tag[1].lower() == "offset" and OFFSET.fullmatch(tag[2].strip()):
                offset = int(tag[2]) / 1000
            continue
        starts, at = [], 0
        while stamp := LINE_TIME.match(line, at):
            starts.append(_seconds(stamp))
            at = stamp.end()
        words = " ".join(CHORD.sub("", WORD_TIME.sub("", line[at:])).split())
        timed += [(start, words) for start in starts]
        if words and not starts:
            untimed.append(TextLine(words))
    timed.sort(key=lambda line: line[0])
    times = [round(max(start - offset, 0), 3) for start, _ in timed]
    # A time without words ends the line before it.
    lines = map(TextLine, (words for _, words in timed), times, [*times[1:], None])
    return [*(line for line in lines if line.text), *untimed]


def _seconds(stamp: re.Match[str]) -> float:
    hours, minutes, seconds, fraction = stamp.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + float(f"{seconds}.{fraction}")
