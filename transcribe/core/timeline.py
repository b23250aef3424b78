"""Whole bars over a piece, and the way between its seconds and its beats."""

from dataclasses import dataclass

import numpy as np

from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.notes import Floats

DEFAULT_BEATS = make_beats([0, 0.5, 1, 1.5], [1, 2, 3, 4])
TEMPO_TOLERANCE = 0.025  # seconds by which a beat may miss a steady tempo


@dataclass(frozen=True)
class Timeline:
    times: Floats  # of every beat and of the last bar's end; the first may be before 0
    bars: list[int]  # the beats in each

    @classmethod
    def of(cls, music: Music) -> "Timeline":
        """The music's beats, carried on at either end to cover all of it."""
        beats = music.beats if len(music.beats) >= 2 else DEFAULT_BEATS
        times, positions = beats["time"], beats["position"].astype(int)
        opening, closing = (max(positions[part].max(), 3) for part in (slice(8), slice(-8, None)))
        early, late = np.median(np.diff(times[:5])), np.median(np.diff(times[-5:]))
        before = max(int(np.ceil(times[0] / early - 1e-6)), 0)
        before += (positions[0] - 1 - before) % opening
        after = max(int((music.notes["offset"].max(initial=0) - times[-1]) / late), 0)
        after += -(positions[-1] + after) % closing + 1
        back, on = np.arange(-before, 0), np.arange(1, after + 1)
        times = np.concatenate([times[0] + early * back, times, times[-1] + late * on])
        positions = np.concatenate(
            [
                (positions[0] - 1 + back) % opening + 1,
                positions,
                (positions[-1] - 1 + on) % closing + 1,
            ]
        )
        return cls(times, np.diff(np.flatnonzero(positions == 1)).tolist())

    def from_zero(self) -> "Timeline":
        """With the first bar cut short, so that it starts when the audio does."""
        first = min(int(np.abs(self.times).argmin()), len(self.times) - 2)
        edges = np.unique(np.maximum(np.cumsum([0, *self.bars]) - first, 0))
        return Timeline(np.append(0, self.times[first + 1 :]), np.diff(edges).tolist())

    def steadied(self) -> "Timeline":
        """With as few changes of tempo as keep every beat in its place."""
        corners, waiting = {0, len(self.times) - 1}, [(0, len(self.times) - 1)]
        while waiting:
            a, b = waiting.pop()
            off = np.abs(
                self.times[a : b + 1] - np.linspace(self.times[a], self.times[b], b - a + 1)
            )
            if off.max() > TEMPO_TOLERANCE:
                corners.add(corner := a + int(off.argmax()))
                waiting += [(a, corner), (corner, b)]
        kept = sorted(corners)
        return Timeline(np.interp(np.arange(len(self.times)), kept, self.times[kept]), self.bars)

    def place(self, seconds: Floats) -> Floats:
        """Beats from the start."""
        return np.interp(seconds, self.times, np.arange(len(self.times)))

    def tempos(self) -> dict[int, float]:
        """The seconds a beat, from each beat at which that changes."""
        periods = np.diff(self.times)
        changes = np.flatnonzero(np.abs(np.diff(periods, prepend=0)) > 1e-7)
        return dict(zip(changes.tolist(), periods[changes].tolist(), strict=True))

    def metres(self) -> dict[int, int]:
        """The beats a bar, from each beat at which that changes."""
        starts = np.cumsum([0, *self.bars]).tolist()
        return {starts[i]: self.bars[i] for i in np.flatnonzero(np.diff(self.bars, prepend=0))}
