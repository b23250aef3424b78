"""The timed lyrics of an UltraStar karaoke chart, as unversioned files and version 1 have them."""

import re
from collections.abc import Iterator

from songsearch._transcribe.core.text_lines import TextLine

NUMBER = r"-?[0-9]{1,9}(?:[.,][0-9]{0,20})?"
HEADER = re.compile(r"#([^:]+):(.*)")
# Its type, first beat, length in beats, pitch and syllable.
NOTE = re.compile(r"[:*FRG]\s+(-?[0-9]{1,9})\s+([0-9]{1,9})\s+-?[0-9]+\s(.*)")
# The second number moves beat 0, in relative mode.
END_OF_PHRASE = re.compile(r"-\s*-?[0-9]+(?:\s+([0-9]{1,9}))?\s*")
VOICE_CHANGE = re.compile(r"P\s*[0-9]\s*")
BEATS_PER_STATED_BEAT = 4
HELD_SYLLABLE = "~"


def parse_ultrastar(lines: list[str]) -> list[TextLine] | None:
    """A line for each phrase, one voice after the other. None if the text is no such chart."""
    found = filter(None, map(HEADER.match, lines))
    headers = {header[1].strip().upper(): header[2].strip() for header in found}
    tempo = _number(headers.get("BPM", ""))
    if tempo <= 0 or not any(map(NOTE.match, lines)):
        return None
    beat_seconds = 60 / (BEATS_PER_STATED_BEAT * tempo)
    gap = _number(headers.get("GAP", "")) / 1000
    is_relative = headers.get("RELATIVE", "").lower() == "yes"

    def seconds(beat: int) -> float:
        return round(max(gap + beat * beat_seconds, 0), 3)

    phrases = []
    for origin, notes in _phrases(lines, is_relative):
        sung = "".join(note[3] for note in notes).replace(HELD_SYLLABLE, "")
        if text := " ".join(sung.split()):
            start, end = int(notes[0][1]), int(notes[-1][1]) + int(notes[-1][2])
            phrases.append(TextLine(text, seconds(origin + start), seconds(origin + end)))
    return phrases


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(NUMBER, text) else 0.0


def _phrases(lines: list[str], is_relative: bool) -> Iterator[tuple[int, list[re.Match[str]]]]:
    """Each phrase's notes, after the beat from which they count."""
    origin, notes = 0, []
    for line in lines:
        if note := NOTE.match(line):
            notes.append(note)
        elif end := END_OF_PHRASE.fullmatch(line):
            yield origin, notes
            notes = []
            if is_relative:
                origin += int(end[1] or 0)
        elif VOICE_CHANGE.fullmatch(line):
            yield origin, notes
            origin, notes = 0, []
        elif line.strip() == "E":
            break
    yield origin, notes
