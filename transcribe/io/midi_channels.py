"""What each MIDI channel plays: its program, and whether it is a drum kit.

General MIDI has drums on channel 10 only. Roland GS, Yamaha XG and General MIDI 2 each have a way
to make another channel a kit, and channel 10 an instrument.
"""

import re

from songsearch._transcribe.core.instruments import DRUM_CHANNEL

GM2_DRUM_BANK = 120
GM2_MELODY_BANK = 121
XG_DRUM_BANKS = (126, 127)  # GS keeps pitched sounds there, so they count only in XG mode

# SysEx messages, after their F0. The second byte is a device's number.
GM_OR_GS_RESET = re.compile(rb"\x7e.\x09[\x01\x03]|\x41.\x42\x12[\x00\x40]\x00\x7f", re.DOTALL)
XG_RESET = re.compile(rb"\x43.\x4c\x00\x00\x7e", re.DOTALL)
GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40(?P<part>[\x10-\x1f])\x15(?P<mode>.)", re.DOTALL)
XG_PART_MODE = re.compile(rb"\x43.\x4c\x08(?P<part>[\x00-\x0f])\x07(?P<mode>.)", re.DOTALL)
GS_PART_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)


class Channels:
    """The state of a synthesiser's 16 channels, as events are applied in order."""

    def __init__(self) -> None:
        self.drums = {DRUM_CHANNEL}
        self._is_xg = False
        self._banks: dict[int, int] = {}
        self._drums_by_bank: set[int] = set()
        self._programs: dict[int, int] = {}
        self._track_programs: dict[tuple[int, int], int] = {}

    def program(self, track: int, channel: int) -> int:
        """A track's own choice comes first, since tracks on other ports reuse its channel."""
        return self._track_programs.get((track, channel), self._programs.get(channel, 0))

    def select_bank(self, channel: int, bank: int) -> None:
        self._banks[channel] = bank

    def change_program(self, track: int, channel: int, program: int) -> None:
        """This is also when a selected bank takes effect."""
        self._programs[channel] = self._track_programs[track, channel] = program
        bank = self._banks.get(channel)
        if bank == GM2_DRUM_BANK or (self._is_xg and bank in XG_DRUM_BANKS):
            if channel not in self.drums:
                self._drums_by_bank.add(channel)
            self.drums.add(channel)
        elif bank == GM2_MELODY_BANK or channel in self._drums_by_bank:
            self._set_mode(channel, is_drum=False)

    def apply_sysex(self, message: bytes) -> None:
        if GM_OR_GS_RESET.match(message) or XG_RESET.match(message):
            self.drums = {DRUM_CHANNEL}
            self._banks.clear()
            # Files for any synthesiser send every kind of reset, in any order.
            self._is_xg = self._is_xg or bool(XG_RESET.match(message))
        elif found := GS_RHYTHM_PART.match(message):
            self._set_mode(GS_PART_CHANNELS[found["part"][0] & 0x0F], is_drum=any(found["mode"]))
        elif found := XG_PART_MODE.match(message):
            self._set_mode(found["part"][0], is_drum=any(found["mode"]))

    def _set_mode(self, channel: int, *, is_drum: bool) -> None:
        self._drums_by_bank.discard(channel)
        if is_drum:
            self.drums.add(channel)
        else:
            self.drums.discard(channel)
