"""Write MIDI whose bars are the music's and whose seconds are the recording's."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mido
import numpy as np

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import DRUM_CHANNEL, PITCHED_CHANNELS, family_name
from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.notes import Floats, Ints, to_seconds
from songsearch._transcribe.core.parts import Part, ProgramNamer, split_parts
from songsearch._transcribe.core.timeline import Timeline

TICKS_PER_QUARTER = 960
MAX_QUARTER_SECONDS = 16  # a tempo event holds 24 bits of microseconds
MAX_BAR_BEATS = 255
MAX_DATA_BYTE = 127
CLOCKS_PER_QUARTER = 24
MAX_UNISONS = 64  # notes of one pitch that a part holds at once; another cuts the oldest short


@dataclass
class TickNote:
    start: int
    end: int
    pitch: int
    velocity: int


class TempoMap:
    """A timeline's tempi as the file stores them, so that their rounding moves no note."""

    def __init__(self, timeline: Timeline) -> None:
        self.microseconds = {
            beat: max(round(1e6 * min(period, MAX_QUARTER_SECONDS)), 1)
            for beat, period in timeline.tempos().items()
        }
        self._places = timeline.places[list(self.microseconds)]
        self._periods = np.array(list(self.microseconds.values())) / 1e6
        self._starts = to_seconds(self._places, dict(zip(self._places, self._periods, strict=True)))

    def ticks(self, seconds: Floats) -> Ints:
        seconds = np.maximum(seconds, 0)
        i = np.searchsorted(self._starts, seconds, side="right") - 1
        places = self._places[i] + (seconds - self._starts[i]) / self._periods[i]
        return np.round(places * TICKS_PER_QUARTER).astype(np.int64)


def save_midi(music: Music, path: Path, namer: ProgramNamer = family_name) -> None:
    """A format 1 file with a conductor track, then a track for each part. Nothing is quantised."""
    timeline = Timeline.of(music).with_slow_pauses(music.notes, MAX_QUARTER_SECONDS)
    timeline = timeline.from_zero().steadied()
    tempo_map = TempoMap(timeline)
    file = mido.MidiFile(ticks_per_beat=TICKS_PER_QUARTER)
    keys = music.written.keys_or_found(music.notes, timeline.bar_starts)
    file.tracks.append(_conductor_track(timeline, tempo_map, keys))
    parts = split_parts(music.notes)
    channels = _assign_channels(parts)
    programs = defaultdict(set)
    for part, channel in zip(parts, channels, strict=True):
        programs[channel].add(part.program)
    for part, channel in zip(parts, channels, strict=True):
        is_shared = len(programs[channel]) > 1
        for layer in _layers(part, tempo_map):
            track = mido.MidiTrack([mido.MetaMessage("track_name", name=part.name(namer))])
            track.extend(_messages(layer, channel, part.program, is_shared))
            file.tracks.append(track)
    file.save(path)


def _conductor_track(
    timeline: Timeline, tempo_map: TempoMap, keys: dict[int, KeySignature]
) -> mido.MidiTrack:
    """`keys` are by bar."""
    events = [
        (int(timeline.bar_lines[bar]), mido.MetaMessage("key_signature", key=_key_name(key)))
        for bar, key in keys.items()
    ]
    for beat, metre in timeline.metres().items():
        signature = mido.MetaMessage(
            "time_signature",
            numerator=min(metre.numerator, MAX_BAR_BEATS),
            denominator=1 << (metre.denominator.bit_length() - 1),
            clocks_per_click=min(
                round(CLOCKS_PER_QUARTER * timeline.quarters[beat]), MAX_DATA_BYTE
            ),
        )
        events.append((beat, signature))
    for beat, microseconds in tempo_map.microseconds.items():
        events.append((beat, mido.MetaMessage("set_tempo", tempo=microseconds)))
    ticks = np.round(timeline.places * TICKS_PER_QUARTER).astype(int).tolist()
    track, now = mido.MidiTrack(), 0
    for beat, message in sorted(events, key=lambda event: event[0]):
        message.time = ticks[beat] - now
        track.append(message)
        now = ticks[beat]
    return track


def _key_name(key: KeySignature) -> str:
    """MIDI knows no other modes, so they are the major or minor key with their signature."""
    return KeySignature(key.practical.sharps, "minor" if key.is_minor else "major").name


def _assign_channels(parts: list[Part]) -> list[int]:
    """A channel for each part. Once all are taken, one with its program, or else the quietest."""
    note_counts = dict.fromkeys(PITCHED_CHANNELS, 0)
    channel_of_program: dict[int, int] = {}
    channels = []
    for part in parts:
        if part.is_drum:
            channels.append(DRUM_CHANNEL)
            continue
        channel = min(note_counts, key=note_counts.__getitem__)
        if note_counts[channel]:
            channel = channel_of_program.get(part.program, channel)
        note_counts[channel] += len(part.notes)
        channel_of_program[part.program] = channel
        channels.append(channel)
    return channels


def _layers(part: Part, tempo_map: TempoMap) -> list[list[TickNote]]:
    """A part's notes as tracks, in none of which two notes of one pitch overlap.

    MIDI does not say which of two such notes a note-off ends, and readers differ.
    """
    notes = part.notes[np.argsort(part.notes["onset"], kind="stable")]
    starts = tempo_map.ticks(notes["onset"])
    ends = np.maximum(tempo_map.ticks(notes["offset"]), starts + 1)
    pitches = notes["pitch"].round().clip(0, MAX_DATA_BYTE).astype(int)
    velocities = notes["velocity"].clip(1, MAX_DATA_BYTE)  # 0 would mean note-off
    layers: dict[int, list[TickNote]] = defaultdict(list)
    latest: dict[int, list[TickNote]] = defaultdict(list)  # by pitch, then by layer
    for row in np.column_stack([starts, ends, pitches, velocities]).tolist():
        note = TickNote(*row)
        held = latest[note.pitch]
        layer = next((i for i, other in enumerate(held) if other.end <= note.start), len(held))
        if layer == MAX_UNISONS:
            layer = min(range(MAX_UNISONS), key=lambda i: held[i].start)
            held[layer].end = note.start
        held[layer : layer + 1] = [note]
        layers[layer].append(note)
    return [[note for note in layer if note.end > note.start] for layer in layers.values()]


def _messages(
    notes: list[TickNote], channel: int, program: int, is_shared: bool
) -> Iterator[mido.Message]:
    """On a channel that several programs share, each note first selects its own."""
    yield mido.Message("program_change", channel=channel, program=program)
    # Velocity 0 is a note-off, and so sorts before a note-on of the same tick.
    events = [(note.start, note.velocity, note.pitch) for note in notes]
    events += [(note.end, 0, note.pitch) for note in notes]
    now = 0
    for tick, velocity, pitch in sorted(events):
        if is_shared and velocity:
            yield mido.Message("program_change", channel=channel, program=program, time=tick - now)
            now = tick
        yield mido.Message(
            "note_on",
            skip_checks=True,  # they take most of the time, and `_layers` has clipped the values
            channel=channel,
            note=pitch,
            velocity=velocity,
            time=tick - now,
        )
        now = tick
