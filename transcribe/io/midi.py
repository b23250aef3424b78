"""Read Standard MIDI Files as forgivingly as players do.

Files from the web have junk or a RIFF wrapper before the header, wrong track lengths, data bytes
over 127, impossible key signatures and missing ends. Strict parsers refuse all of these.
"""

from collections import defaultdict, deque
from collections.abc import Iterator

import numpy as np

from songsearch._transcribe.core.beats import Music, counted_beats, make_beats
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.notes import Floats, make_notes, to_seconds

HEADER, TRACK = b"MThd", b"MTrk"
NOTE_OFF, NOTE_ON, PROGRAM, PRESSURE, SYSTEM, META = 0x80, 0x90, 0xC0, 0xD0, 0xF0, 0xFF
END_OF_TRACK, TEMPO, METRE = 0x2F, 0x51, 0x58
DRUM_CHANNEL = 9
DEFAULT_TEMPO = 500_000  # microseconds a quarter note

Event = tuple[int, int, int, int, int]  # tick, track, status, first and second data value


def read_midi(data: bytes) -> Music:
    """Each channel of each track is an instrument."""
    start = data.find(HEADER)
    division = int.from_bytes(data[start + 12 : start + 14])
    if start < 0 or not division & 0x7FFF:
        raise UnreadableError("not a MIDI file: it has no valid header")
    tracks = data[start:].split(TRACK)[1:]  # stated lengths are often wrong
    events = [event for i, track in enumerate(tracks) for event in _events(track[4:], i)]
    events.sort(key=lambda event: event[0])

    rows, tempos, metres = [], {0: DEFAULT_TEMPO}, {0.0: (4, 4)}
    programs: dict[int, int] = {}
    own_programs: dict[tuple[int, int], int] = {}
    instruments: dict[tuple[int, int], int] = {}
    sounding: dict[tuple[int, int, int], deque[list[int]]] = defaultdict(deque)
    for tick, track, status, key, value in events:
        kind, channel = status & 0xF0, status & 0x0F
        if status == META and key == TEMPO:
            tempos[tick] = value
        elif status == META:
            metres[tick / division] = (max(1, value >> 16 & 31), 1 << min(value >> 8 & 255, 5))
        elif kind == PROGRAM:
            programs[channel] = own_programs[track, channel] = key
        elif kind == NOTE_ON and value:
            instrument = instruments.setdefault((track, channel), len(instruments))
            program = own_programs.get((track, channel), programs.get(channel, 0))
            rows.append([tick, events[-1][0], key, value, instrument, program, channel])
            sounding[track, channel, key].append(rows[-1])
        elif waiting := sounding[track, channel, key]:
            waiting.popleft()[1] = tick

    on, off, pitch, velocity, part, program_of, channel_of = np.array(rows).reshape(-1, 7).T
    notes = make_notes(
        _seconds(on, division, tempos),
        _seconds(np.maximum(off, on + 1), division, tempos),
        pitch,
        velocity=velocity,
        instrument=part,
        program=program_of,
        is_drum=channel_of == DRUM_CHANNEL,
    )
    quarters, positions = counted_beats(metres, on.max(initial=0) / division + 1)
    return Music(notes, make_beats(_seconds(quarters * division, division, tempos), positions))


def _events(data: bytes, track: int) -> Iterator[Event]:
    """A track's note, program, tempo and metre events, as far as they can be read."""
    at = tick = status = 0

    def quantity() -> int:
        nonlocal at
        value = 0
        for _ in range(4):
            byte = data[at]
            at += 1
            value = value << 7 | byte & 0x7F
            if byte < 0x80:
                break
        return value

    try:
        while True:
            tick += quantity()
            if data[at] >= SYSTEM:
                is_meta, kind = data[at] == META, data[at + 1]
                if is_meta and kind == END_OF_TRACK:
                    return
                at += 1 + is_meta
                length = quantity()
                if (
                    is_meta
                    and kind in (TEMPO, METRE)
                    and (value := int.from_bytes(data[at : at + 3]))
                ):
                    yield tick, track, META, kind, value
                at += length
                continue
            if data[at] >= NOTE_OFF:
                status = data[at]
                at += 1
            kind = status & 0xF0
            if kind in (NOTE_ON, NOTE_OFF):
                yield tick, track, status, min(data[at], 127), min(data[at + 1], 127)
            elif kind == PROGRAM:
                yield tick, track, status, min(data[at], 127), 0
            at += 1 if kind in (PROGRAM, PRESSURE) else 2
    except IndexError:
        return  # cut short: keep what came before


def _seconds(ticks: Floats, division: int, tempos: dict[int, int]) -> Floats:
    if division & 0x8000:  # SMPTE: minus the frame rate, then ticks a frame
        return ticks / ((256 - (division >> 8)) * max(1, division & 0xFF))
    return to_seconds(ticks, {at: tempo / 1e6 / division for at, tempo in tempos.items()})
