"""Read a Standard MIDI File, or a karaoke file, as a player would play it."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from songsearch._transcribe.core.beats import Music, counted_beats, make_beats
from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.notes import Floats, make_notes, to_seconds
from songsearch._transcribe.core.written import Metre, SungSyllable, Written, lyric_lines
from songsearch._transcribe.io.midi_events import META, Event, parse_midi
from songsearch._transcribe.io.midi_notes import tick_notes
from songsearch._transcribe.io.midi_text import read_text

TEMPO = 0x51
TIME_SIGNATURE = 0x58
KEY_SIGNATURE = 0x59
DEFAULT_QUARTER_MICROSECONDS = 500_000
DEFAULT_METRE = Metre(4, 4)
MAX_DENOMINATOR_EXPONENT = 5
MAX_SHARPS = 7
SMPTE_FLAG = 0x8000
DROP_FRAME_RATES = {29: 30_000 / 1001}

Value = TypeVar("Value")


@dataclass(frozen=True)
class Clock:
    ticks_a_quarter: float
    tick_seconds: dict[float, float]  # from each tick on

    def seconds(self, ticks: ArrayLike) -> Floats:
        return to_seconds(np.asarray(ticks, float), self.tick_seconds)

    def changes(self, by_tick: dict[int, Value]) -> dict[float, Value]:
        """By second, without those that restate what holds."""
        changes: dict[float, Value] = {}
        held = None
        for second, value in zip(self.seconds([*by_tick]).tolist(), by_tick.values(), strict=True):
            if value != held:
                held = changes[second] = value
        return changes


def read_midi(data: bytes) -> Music:
    """Notes, beats and lyrics in seconds. Each channel of each track is an instrument.

    Raises UnreadableError if there is no header; damage after that costs only what it hides.
    """
    file = parse_midi(data)
    metas = [event for event in file.events if event[2] == META]
    clock = _clock(file.division, metas)
    ticked, tracks = tick_notes(file)
    notes = make_notes(
        clock.seconds(ticked["onset"]),
        clock.seconds(ticked["offset"]),
        ticked["pitch"],
        velocity=ticked["velocity"],
        instrument=ticked["instrument"],
        program=ticked["program"],
        is_drum=ticked["is_drum"],
    )

    metres = _metres(metas)
    quarters, positions = counted_beats(
        {
            tick / clock.ticks_a_quarter: metre
            for tick, metre in ({0: DEFAULT_METRE} | metres).items()
        },
        ticked["onset"].max(initial=0) / clock.ticks_a_quarter + 1,
    )
    beats = make_beats(clock.seconds(quarters * clock.ticks_a_quarter), positions)

    text = read_text(metas)
    times = clock.seconds(text.syllable_ticks).tolist()
    singer = tracks.index(text.lyrics_track) if text.lyrics_track in tracks else 0
    names = {part: text.track_names.get(track) for part, track in enumerate(tracks)}
    written = Written(
        metres=clock.changes(metres),
        keys=clock.changes(_keys(metas)),
        part_names={part: name for part, name in names.items() if name},
        lyrics=lyric_lines(map(SungSyllable, times, text.syllables), singer),
    )
    return Music(notes, beats, text.tags, written)


def _clock(division: int, metas: list[Event]) -> Clock:
    tempi = {0: DEFAULT_QUARTER_MICROSECONDS}
    for tick, _, _, kind, _, data in metas:
        if kind == TEMPO and (microseconds := int.from_bytes(data[:3])):
            tempi[tick] = microseconds
    if not division & SMPTE_FLAG:
        return Clock(division, {tick: tempo / 1e6 / division for tick, tempo in tempi.items()})
    # Its high byte is minus the frame rate, and its low byte the ticks a frame.
    frame_rate = 256 - (division >> 8)
    ticks_a_second = DROP_FRAME_RATES.get(frame_rate, frame_rate) * max(division & 0xFF, 1)
    return Clock(ticks_a_second * tempi[0] / 1e6, {0: 1 / ticks_a_second})


def _metres(metas: list[Event]) -> dict[int, Metre]:
    return {
        tick: Metre(data[0], 2 ** min(data[1], MAX_DENOMINATOR_EXPONENT))
        for tick, _, _, kind, _, data in metas
        if kind == TIME_SIGNATURE and len(data) > 1 and data[0]
    }


def _keys(metas: list[Event]) -> dict[int, KeySignature]:
    """A lone C major is what sequencers write when they were told no key, so it is left out."""
    keys = {}
    for tick, _, _, kind, _, data in metas:
        if kind == KEY_SIGNATURE and len(data) > 1:
            sharps = int.from_bytes(data[:1], signed=True)
            if abs(sharps) <= MAX_SHARPS:
                keys[tick] = KeySignature(sharps, "minor" if data[1] == 1 else "major")
    return {} if set(keys.values()) == {KeySignature(0, "major")} else keys
