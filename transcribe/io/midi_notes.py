"""Pair a MIDI file's note-ons with its note-offs."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from songsearch._transcribe.core.notes import Notes
from songsearch._transcribe.io.midi_channels import Channels
from songsearch._transcribe.io.midi_events import (
    BANK_SELECT,
    CONTROL,
    NOTE_OFF,
    NOTE_ON,
    PROGRAM,
    SYSEX,
    MidiFile,
)

TICK_NOTE = np.dtype(
    [
        ("onset", np.int64),
        ("offset", np.int64),
        ("pitch", np.int64),
        ("velocity", np.int64),
        ("instrument", np.int64),
        ("program", np.int64),
        ("is_drum", bool),
    ]
)
NO_OFFSET = -1


@dataclass
class KeyPresses:
    """What one track does with one key of one channel."""

    notes: list[int] = field(default_factory=list)  # their numbers in the file
    offsets: list[int] = field(default_factory=list)  # of the note-offs that found a note sounding


def tick_notes(file: MidiFile) -> tuple[Notes, list[int]]:
    """The notes, with times in ticks, and the track of each instrument.

    Each channel of each track is an instrument. Notes of one key end in the order that they began.
    """
    rows: list[tuple[int, int, int, int, int, int, bool]] = []
    channels = Channels()
    instruments: dict[tuple[int, int], int] = {}
    keys: dict[tuple[int, int, int], KeyPresses] = defaultdict(KeyPresses)
    for tick, track, status, key, value, data in file.events:
        kind, channel = status & 0xF0, status & 0x0F
        if kind == NOTE_ON and value:
            player = (0 if file.is_sequential else track, channel)
            instrument = instruments.setdefault(player, len(instruments))
            program, is_drum = channels.program(track, channel), channel in channels.drums
            keys[track, channel, key].notes.append(len(rows))
            rows.append((tick, NO_OFFSET, key, value, instrument, program, is_drum))
        elif kind in (NOTE_ON, NOTE_OFF):
            presses = keys[track, channel, key]
            if len(presses.offsets) < len(presses.notes):
                presses.offsets.append(tick)
        elif kind == PROGRAM:
            channels.change_program(track, channel, key)
        elif kind == CONTROL and key == BANK_SELECT:
            channels.select_bank(channel, value)
        elif status == SYSEX:
            channels.apply_sysex(data)

    notes = np.array(rows, TICK_NOTE)
    onsets, offsets = notes["onset"].tolist(), notes["offset"].tolist()
    unended: dict[tuple[int, int], list[int]] = defaultdict(list)
    for (_, channel, key), presses in keys.items():
        ended = presses.notes
        if len(presses.offsets) < len(presses.notes):
            lost = _without_note_off(presses, onsets)
            unended[channel, key].extend(lost)
            ended = [note for note in presses.notes if note not in lost]
        for note, offset in zip(ended, presses.offsets, strict=True):
            offsets[note] = offset
    if unended:
        _end_as_a_player_does(file, unended, onsets, offsets)
    notes["offset"] = np.maximum(offsets, notes["onset"] + 1)
    return notes, [track for track, _ in instruments]


def _without_note_off(presses: KeyPresses, onsets: list[int]) -> set[int]:
    """The notes that are left when each note-off goes to the latest note that began before it."""
    waiting = presses.notes[::-1]
    sounding: list[int] = []
    for offset in presses.offsets:
        while waiting and (onsets[waiting[-1]] < offset or not sounding):
            sounding.append(waiting.pop())
        sounding.pop()
    return {*sounding, *waiting}


def _end_as_a_player_does(
    file: MidiFile, unended: dict[tuple[int, int], list[int]], onsets: list[int], offsets: list[int]
) -> None:
    """When any track next strikes or lifts the key, at an all-notes-off, or at the file's end."""
    key_ticks: dict[tuple[int, int], list[int]] = {channel_key: [] for channel_key in unended}
    silence_ticks: dict[int, list[int]] = defaultdict(list)
    for tick, _, status, key, _, _ in file.events:
        kind, channel = status & 0xF0, status & 0x0F
        if kind in (NOTE_ON, NOTE_OFF) and (channel, key) in key_ticks:
            key_ticks[channel, key].append(tick)
        elif kind == CONTROL and key != BANK_SELECT:
            silence_ticks[channel].append(tick)

    def next_after(tick: int, ticks: list[int]) -> int:
        place = bisect_right(ticks, tick)
        return ticks[place] if place < len(ticks) else file.end_tick

    for (channel, key), notes in unended.items():
        for note in notes:
            struck = next_after(onsets[note], key_ticks[channel, key])
            offsets[note] = min(struck, next_after(onsets[note], silence_ticks[channel]))
