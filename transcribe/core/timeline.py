"""Whole bars over a piece, and the mapping between its seconds and its beats."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from songsearch._transcribe.core.beats import Beats, Music, make_beats
from songsearch._transcribe.core.notes import Floats, Ints, Notes

DEFAULT_BEATS = make_beats([0, 0.5, 1, 1.5], [1, 2, 3, 4])
TEMPO_TOLERANCE_SECONDS = 0.025  # by which a beat may miss a steady tempo
MIN_BEAT_SECONDS = 1e-3  # a beat that follows another sooner is dropped
MIN_ADDED_BEAT_SECONDS = 0.1  # for the beats that are added before and after the music's own
MIN_ADDED_BAR_BEATS = 3
METRE_CONTEXT_BEATS = 8  # at either end, which give the metre of the added bars
TEMPO_CONTEXT_BEATS = 5  # and their tempo
LONG_PAUSE_SECONDS = 120
PAUSE_BAR_BEATS = 4


@dataclass(frozen=True)
class Timeline:
    times: Floats  # seconds of every beat and of the last bar's end; the first may be before 0
    bars: list[int]  # the beats in each

    @classmethod
    def of(cls, music: Music) -> "Timeline":
        """The music's beats, extrapolated at either end to whole bars that cover all of it."""
        beats = music.beats[np.diff(music.beats["time"], prepend=-np.inf) >= MIN_BEAT_SECONDS]
        if len(beats) < 2:
            beats = DEFAULT_BEATS
        before = _beats_before(beats)
        after = _beats_after(beats, music.notes["offset"].max(initial=0))
        beats = np.concatenate([before, beats, after])
        return cls(beats["time"], np.diff(np.flatnonzero(beats["position"] == 1)).tolist())

    @property
    def bar_lines(self) -> Ints:
        """The beat at which each bar starts, and the one at which the last ends."""
        return np.cumsum([0, *self.bars])

    def from_zero(self) -> "Timeline":
        """With the first bar cut short, so that it starts when the audio does."""
        first = min(int(np.abs(self.times).argmin()), len(self.times) - 2)
        edges = np.unique(np.maximum(self.bar_lines - first, 0))
        return Timeline(np.append(0, self.times[first + 1 :]), np.diff(edges).tolist())

    def steadied(self) -> "Timeline":
        """With as few changes of tempo as keep every beat in its place (Douglas-Peucker)."""
        last = len(self.times) - 1
        corners, waiting = {0, last}, [(0, last)]
        while waiting:
            a, b = waiting.pop()
            steady = np.linspace(self.times[a], self.times[b], b - a + 1)
            error = np.abs(self.times[a : b + 1] - steady)
            if error.max() > TEMPO_TOLERANCE_SECONDS:
                corner = a + int(error.argmax())
                corners.add(corner)
                waiting += [(a, corner), (corner, b)]
        kept = sorted(corners)
        return Timeline(np.interp(np.arange(len(self.times)), kept, self.times[kept]), self.bars)

    def with_slow_pauses(self, notes: Notes, max_beat_seconds: float = np.inf) -> "Timeline":
        """With as few bars as can span each long pause, in which no note starts or ends.

        A damaged file can have a stray note hours after the rest.
        """
        lines = self.bar_lines
        seconds = self.times[lines]
        events = np.concatenate([notes["onset"], notes["offset"]])
        busy = np.unique(np.searchsorted(seconds, events, side="right") - 1)
        times, bars, done = [], [], 0
        for before, after in pairwise([-1, *busy.clip(0, len(self.bars) - 1), len(self.bars)]):
            first, last = before + 2, after - 1  # a bar on either side stays, for rounding
            if first >= last or seconds[last] - seconds[first] < LONG_PAUSE_SECONDS:
                continue
            pause = seconds[last] - seconds[first]
            count = int(pause / (PAUSE_BAR_BEATS * max_beat_seconds)) + 1
            slow = np.linspace(seconds[first], seconds[last], count * PAUSE_BAR_BEATS + 1)
            times += [self.times[lines[done] : lines[first]], slow[:-1]]
            bars += self.bars[done:first] + [PAUSE_BAR_BEATS] * count
            done = last
        times.append(self.times[lines[done] :])
        return Timeline(np.concatenate(times), bars + self.bars[done:])

    def place(self, seconds: Floats) -> Floats:
        """Seconds as beats from the start."""
        return np.interp(seconds, self.times, np.arange(len(self.times)))

    def tempos(self) -> dict[int, float]:
        """The seconds a beat, from each beat at which that changes."""
        periods = np.diff(self.times)
        changes = np.flatnonzero(np.abs(np.diff(periods, prepend=0)) > 1e-7)
        return dict(zip(changes.tolist(), periods[changes].tolist(), strict=True))

    def metres(self) -> dict[int, int]:
        """The beats a bar, from each beat at which that changes."""
        starts = self.bar_lines.tolist()
        return {starts[i]: self.bars[i] for i in np.flatnonzero(np.diff(self.bars, prepend=0))}


def _beats_before(beats: Beats) -> Beats:
    """Back to the last downbeat at or before second 0."""
    time, position = beats[["time", "position"]][0].tolist()
    metre = _metre(beats[:METRE_CONTEXT_BEATS])
    period = _period(beats[:TEMPO_CONTEXT_BEATS])
    count = max(int(np.ceil(time / period - 1e-6)), 0)
    count += (position - 1 - count) % metre
    steps = np.arange(-count, 0)
    return make_beats(time + period * steps, (position - 1 + steps) % metre + 1)


def _beats_after(beats: Beats, end: float) -> Beats:
    """On to the first downbeat after second `end`."""
    time, position = beats[["time", "position"]][-1].tolist()
    metre = _metre(beats[-METRE_CONTEXT_BEATS:])
    period = _period(beats[-TEMPO_CONTEXT_BEATS:])
    count = max(int((end - time) / period), 0)
    count += -(position + count) % metre + 1
    steps = np.arange(1, count + 1)
    return make_beats(time + period * steps, (position - 1 + steps) % metre + 1)


def _metre(beats: Beats) -> int:
    return max(int(beats["position"].max()), MIN_ADDED_BAR_BEATS)


def _period(beats: Beats) -> float:
    return max(float(np.median(np.diff(beats["time"]))), MIN_ADDED_BEAT_SECONDS)
