"""Voice separation: a staff's notes as chords, in voices that each have one chord at a time."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from statistics import fmean, median_high

from songsearch._transcribe.engraving.sheet import Head, Stem


@dataclass
class Event:
    """A note or chord; its times are ticks."""

    start: int
    end: int
    heads: tuple[Head, ...]  # rising
    voice: int = 0  # the highest, or the only one that sounds
    stem: Stem = ""
    is_hit: bool = False  # of a drum, which a rest follows where a note would be tied

    @property
    def mean_pitch(self) -> float:
        return fmean(head.pitch for head in self.heads)


def in_voices(notes: list[Event], most_voices: int) -> list[Event]:
    """Notes that start and end together become a chord. With too few voices, lengths give way."""
    events: list[Event] = []
    passage: list[Event] = []  # whose events overlap in a chain
    latest: dict[int, Event] = {}  # by voice
    for start, together in groupby(sorted(notes, key=lambda n: n.start), lambda n: n.start):
        free = [v for v in range(most_voices) if v not in latest or latest[v].end <= start]
        if len(free) == most_voices:
            events += _from_the_top(passage)
            passage, latest = [], {}
        chords = _chords(list(together), max(len(free), 1))
        for chord in chords:
            if free:
                chord.voice = min(free, key=lambda voice: _leap(latest.get(voice), chord))
                free.remove(chord.voice)
            else:
                chord.voice = min(latest, key=lambda voice: _leap(latest[voice], chord))
                latest[chord.voice].end = start
            latest[chord.voice] = chord
        passage += chords
    return events + _from_the_top(passage)


def _leap(before: Event | None, chord: Event) -> float:
    """A voice that is under way is preferred to a new one."""
    return abs(before.mean_pitch - chord.mean_pitch) if before else float("inf")


def _chords(notes: list[Event], most: int) -> list[Event]:
    """One for each length, from the highest. Past `most`, the nearest in pitch are joined."""
    by_end = defaultdict(list)
    for note in notes:
        by_end[note.end].append(note)
    groups = sorted(by_end.values(), key=lambda group: -_joined(group).mean_pitch)
    while len(groups) > most:
        pitches = [_joined(group).mean_pitch for group in groups]
        i = min(range(len(groups) - 1), key=lambda i: pitches[i] - pitches[i + 1])
        groups[i : i + 2] = [groups[i] + groups[i + 1]]
    return [_joined(group) for group in groups]


def _joined(notes: list[Event]) -> Event:
    heads = {head.pitch: head for note in notes for head in note.heads}
    end = median_high(note.end for note in notes)
    return Event(notes[0].start, end, tuple(sorted(heads.values())))


def _from_the_top(passage: list[Event]) -> list[Event]:
    """Number a passage's voices by their pitch, and turn their stems apart."""
    voices = defaultdict(list)
    for event in passage:
        voices[event.voice].append(event)
    ranked = sorted(voices.values(), key=lambda events: -fmean(e.mean_pitch for e in events))
    for number, events in enumerate(ranked):
        for event in events:
            event.voice = number
            if len(ranked) > 1:
                event.stem = "down" if number else "up"
    return passage
