"""Whole bars over a piece, and the mapping between its seconds and its beats."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from songsearch._transcribe.core.beats import (
    COMMON_TIME,
    QUARTER,
    Beats,
    Music,
    bar_metre,
    beat_unit,
    make_beats,
)
from songsearch._transcribe.core.notes import Bools, Floats, Ints, Notes
from songsearch._transcribe.core.written import TOLERANCE_SECONDS, Metre

DEFAULT_BEATS = make_beats([0, 0.5, 1, 1.5], [1, 2, 3, 4])
TEMPO_TOLERANCE_SECONDS = 0.025  # by which a beat may miss a steady tempo
MIN_BEAT_SECONDS = 1e-3  # a beat that follows another sooner is dropped
MIN_ADDED_BEAT_SECONDS = 0.1  # for the beats that are added before and after the music's own
TEMPO_CONTEXT_BEATS = 5  # at either end, which give the tempo of the added bars
LONG_PAUSE_SECONDS = 120
PAUSE_BAR_BEATS = 4
UPBEAT_UNIT_QUARTERS = (0.5, 0.25)


@dataclass(frozen=True)
class Timeline:
    times: Floats  # seconds of every beat and of the last bar's end; the first may be before 0
    bars: list[int]  # the beats in each
    quarters: Floats  # the written length of each beat
    swing: Bools  # of each beat

    @classmethod
    def of(cls, music: Music) -> "Timeline":
        """The music's beats, extrapolated at either end to whole bars that cover all of it."""
        beats = music.beats[np.diff(music.beats["time"], prepend=-np.inf) >= MIN_BEAT_SECONDS]
        metres = music.written.metres
        if len(beats) < 2:
            beats, metres = DEFAULT_BEATS, {}
        if metres:
            units = np.array([beat_unit(*metre) for metre in metres.values()])
            held = np.searchsorted(list(metres)[1:], beats["time"] + TOLERANCE_SECONDS)
            beats["quarters"], counts = units[held].T
            first_count, last_count = int(counts[0]), int(counts[-1])
        else:
            first_count, last_count = _bar_beats(beats)
        before = _beats_before(beats, first_count)
        after = _beats_after(beats, last_count, music.notes["offset"].max(initial=0))
        beats = np.concatenate([before, beats, after])
        bars = np.diff(np.flatnonzero(beats["position"] == 1)).tolist()
        return cls(beats["time"], bars, beats["quarters"][:-1].astype(float), beats["swing"][:-1])

    @property
    def places(self) -> Floats:
        """Of `times`, in quarter notes from the start."""
        return np.append(0, self.quarters.cumsum())

    @property
    def bar_starts(self) -> Floats:
        """In seconds."""
        return self.times[self.bar_lines[:-1]]

    @cached_property
    def bar_lines(self) -> Ints:
        """The beat at which each bar starts, and the one at which the last ends."""
        return np.cumsum([0, *self.bars])

    def from_zero(self) -> "Timeline":
        """With the first bar cut short, so that it starts when the audio does."""
        if upbeat := self._with_exact_upbeat():
            return upbeat
        first = min(int(np.abs(self.times).argmin()), len(self.times) - 2)
        edges = np.unique(np.maximum(self.bar_lines - first, 0))
        times = np.append(0, self.times[first + 1 :])
        return Timeline(times, np.diff(edges).tolist(), self.quarters[first:], self.swing[first:])

    def _with_exact_upbeat(self) -> "Timeline | None":
        """If second 0 is a whole eighth or 16th within a beat, as in a score, a bar of those."""
        stop, places = self.bars[0], self.places
        start = float(np.interp(0, self.times, places))
        if np.isclose(start, places[: stop + 1]).any():
            return None
        for unit in UPBEAT_UNIT_QUARTERS:
            count = round((places[stop] - start) / unit)
            if count > 0 and np.isclose(count * unit, places[stop] - start):
                times = np.interp(start + unit * np.arange(count), places, self.times)
                return Timeline(
                    np.append(times, self.times[stop:]),
                    [count, *self.bars[1:]],
                    np.append(np.full(count, unit), self.quarters[stop:]),
                    np.append(np.zeros(count, bool), self.swing[stop:]),
                )
        return None

    def steadied(self) -> "Timeline":
        """With as few changes of tempo as keep every beat in its place (Douglas-Peucker)."""
        last, places = len(self.times) - 1, self.places
        corners, waiting = {0, last}, [(0, last)]
        while waiting:
            a, b = waiting.pop()
            steady = np.interp(places[a : b + 1], places[[a, b]], self.times[[a, b]])
            error = np.abs(self.times[a : b + 1] - steady)
            if error.max() > TEMPO_TOLERANCE_SECONDS:
                corner = a + int(error.argmax())
                corners.add(corner)
                waiting += [(a, corner), (corner, b)]
        kept = sorted(corners)
        return replace(self, times=np.interp(places, places[kept], self.times[kept]))

    def with_slow_pauses(self, notes: Notes, max_beat_seconds: float = np.inf) -> "Timeline":
        """With as few bars as can span each long pause, in which no note starts or ends.

        A damaged file can have a stray note hours after the rest.
        """
        lines = self.bar_lines
        seconds = self.times[lines]
        events = np.concatenate([notes["onset"], notes["offset"]])
        busy = np.unique(np.searchsorted(seconds, events, side="right") - 1)
        times, bars, done = [], [], 0
        kept = []  # each beat's index, or -1 in a pause
        for before, after in pairwise([-1, *busy.clip(0, len(self.bars) - 1), len(self.bars)]):
            first, last = before + 2, after - 1  # a bar on either side stays, for rounding
            if first >= last or seconds[last] - seconds[first] < LONG_PAUSE_SECONDS:
                continue
            pause = seconds[last] - seconds[first]
            count = int(pause / (PAUSE_BAR_BEATS * max_beat_seconds)) + 1
            slow = np.linspace(seconds[first], seconds[last], count * PAUSE_BAR_BEATS + 1)
            times += [self.times[lines[done] : lines[first]], slow[:-1]]
            kept += [np.arange(lines[done], lines[first]), np.full(len(slow) - 1, -1)]
            bars += self.bars[done:first] + [PAUSE_BAR_BEATS] * count
            done = last
        times.append(self.times[lines[done] :])
        beats = np.concatenate([*kept, np.arange(lines[done], lines[-1])])
        quarters, swing = np.append(self.quarters, QUARTER), np.append(self.swing, False)
        bars += self.bars[done:]
        return Timeline(np.concatenate(times), bars, quarters[beats], swing[beats])

    def tempos(self) -> dict[int, float]:
        """The seconds a quarter note, from each beat at which that changes."""
        periods = np.diff(self.times) / self.quarters
        changes = np.flatnonzero(np.abs(np.diff(periods, prepend=0)) > 1e-7)
        return dict(zip(changes.tolist(), periods[changes].tolist(), strict=True))

    def bar_metres(self) -> list[Metre]:
        units = self.quarters[self.bar_lines[:-1]].tolist()
        bars = list(zip(self.bars, units, strict=True))
        metres = {bar: bar_metre(*bar) for bar in set(bars)}
        return [metres[bar] for bar in bars]

    def metres(self) -> dict[int, Metre]:
        """The time signature, from each beat at which that changes."""
        starts, metres = self.bar_lines.tolist(), self.bar_metres()
        return {
            starts[i]: metre for i, metre in enumerate(metres) if not i or metre != metres[i - 1]
        }


def _beats_before(beats: Beats, bar_beats: int) -> Beats:
    """Back to the last downbeat at or before second 0."""
    period = _period(beats[:TEMPO_CONTEXT_BEATS])
    count = max(int(np.ceil(beats["time"][0] / period - 1e-6)), 0)
    count += (int(beats["position"][0]) - 1 - count) % bar_beats
    return _continued(beats[0], np.arange(-count, 0), period, bar_beats)


def _beats_after(beats: Beats, bar_beats: int, end: float) -> Beats:
    """On to the first downbeat after second `end`."""
    period = _period(beats[-TEMPO_CONTEXT_BEATS:])
    count = max(int((end - beats["time"][-1]) / period), 0)
    count += -(int(beats["position"][-1]) + count) % bar_beats + 1
    return _continued(beats[-1], np.arange(1, count + 1), period, bar_beats)


def _continued(beat: np.void, steps: Ints, period: float, bar_beats: int) -> Beats:
    time, position = beat["time"] + period * steps, (int(beat["position"]) - 1 + steps) % bar_beats
    return make_beats(time, position + 1, quarters=beat["quarters"], swing=beat["swing"])


def _bar_beats(beats: Beats) -> tuple[int, int]:
    """The beats in the first and the last bar whose end is known."""
    position = beats["position"].astype(int)
    lengths = position[:-1][position[1:] == 1]
    if not len(lengths):
        lengths = np.array([max(position.max(), COMMON_TIME.numerator)])
    return int(max(lengths[0], position[0])), int(max(lengths[-1], position[-1]))


def _period(beats: Beats) -> float:
    return max(float(np.median(np.diff(beats["time"]))), MIN_ADDED_BEAT_SECONDS)
