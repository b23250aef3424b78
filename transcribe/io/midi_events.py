"""The events of a Standard MIDI File, read as forgivingly as players do.

Files from the web have junk or a RIFF wrapper before the header, wrong track lengths, data bytes
over 127, messages that belong on a cable, and missing ends. Strict parsers refuse all of these.
"""

import re
from dataclasses import dataclass
from operator import itemgetter

from songsearch._transcribe.core.errors import UnreadableError

HEADER = b"MThd"
TRACK = b"MTrk"
TRACK_START = re.compile(rb"MTrk(?![ -~])")  # a length follows, where a name would go on in letters
CHUNK_HEAD_BYTES = 8
SEQUENTIAL_FORMAT = 2  # its tracks are played in turn
MAX_DATA_BYTE = 127

NOTE_OFF = 0x80
NOTE_ON = 0x90
CONTROL = 0xB0
PROGRAM = 0xC0
PRESSURE = 0xD0
SYSEX = 0xF0
SYSEX_ESCAPE = 0xF7
META = 0xFF
SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}  # other system messages, such as clock, have none

END_OF_TRACK = 0x2F

BANK_SELECT = 0
ALL_SOUND_OFF = 120
ALL_NOTES_OFF = 123
KEPT_CONTROLS = {BANK_SELECT, ALL_SOUND_OFF, ALL_NOTES_OFF}

# Tick, track, status, key (or controller, program, meta type), value, and a meta or SysEx
# event's bytes. They are plain tuples since a file has tens of thousands.
Event = tuple[int, int, int, int, int, bytes]


@dataclass(frozen=True)
class MidiFile:
    division: int  # ticks a quarter note, or an SMPTE rate if its top bit is set
    events: list[Event]  # in order of time
    end_tick: int
    is_sequential: bool


def parse_midi(data: bytes) -> MidiFile:
    """The note, program, bank, SysEx and meta events of all tracks, as far as they can be read."""
    start = data.find(HEADER)
    division = int.from_bytes(data[start + 12 : start + 14])
    if start < 0 or not division & 0x7FFF:
        raise UnreadableError("not a MIDI file: it has no valid header")
    is_sequential = int.from_bytes(data[start + 8 : start + 10]) == SEQUENTIAL_FORMAT
    events: list[Event] = []
    at, track, end_tick = start, 0, 0
    while found := TRACK_START.search(data, at):
        body = found.start() + CHUNK_HEAD_BYTES
        first_tick = end_tick if is_sequential else 0
        chunk = data[body : _track_end(data, body)]
        bytes_read, last_tick = _read_track(chunk, track, first_tick, events)
        at, track, end_tick = body + bytes_read, track + 1, max(end_tick, last_tick)
    events.sort(key=itemgetter(0))
    return MidiFile(division, events, end_tick, is_sequential)


def _track_end(data: bytes, body: int) -> int:
    """Where its stated length says, if a track or the file's end is there. Else the next track."""
    stated = body + int.from_bytes(data[body - 4 : body])
    if stated == len(data) or data.startswith(TRACK, stated):
        return stated
    following = TRACK_START.search(data, body)
    return following.start() if following else len(data)


def _read_track(data: bytes, track: int, tick: int, events: list[Event]) -> tuple[int, int]:
    """Append a track's events. Returns the number of bytes that it took, and its last tick."""
    at = status = 0
    try:
        while True:
            if (delta := data[at]) <= MAX_DATA_BYTE:
                at += 1
            else:
                delta, at = _quantity(data, at)
            byte = data[at]
            tick += delta
            if byte >= SYSEX:  # players keep the running status across these
                if byte not in (META, SYSEX, SYSEX_ESCAPE):
                    at += 1 + SYSTEM_DATA_BYTES.get(byte, 0)
                    continue
                meta_type = data[at + 1] if byte == META else 0
                if meta_type == END_OF_TRACK:
                    return at, tick
                length, at = _quantity(data, at + (2 if byte == META else 1))
                events.append((tick, track, byte, meta_type, 0, data[at : at + length]))
                at += length
                continue
            if byte > MAX_DATA_BYTE:
                status = byte
                at += 1
            kind, key = status & 0xF0, data[at]
            if kind in (PROGRAM, PRESSURE):
                if kind == PROGRAM:
                    events.append((tick, track, status, min(key, MAX_DATA_BYTE), 0, b""))
                at += 1
                continue
            if kind in (NOTE_ON, NOTE_OFF) or (kind == CONTROL and key in KEPT_CONTROLS):
                value = data[at + 1]
                if key | value > MAX_DATA_BYTE:
                    key, value = min(key, MAX_DATA_BYTE), min(value, MAX_DATA_BYTE)
                events.append((tick, track, status, key, value, b""))
            at += 2
    except IndexError:  # cut short: keep what came before
        return len(data), tick


def _quantity(data: bytes, at: int) -> tuple[int, int]:
    """A variable-length quantity of up to four bytes, and the place after it."""
    value = 0
    for place in range(at, at + 4):
        value = value << 7 | data[place] & 0x7F
        if data[place] <= MAX_DATA_BYTE:
            break
    return value, place + 1
