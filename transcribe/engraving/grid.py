"""A piece's bars in ticks, and the mapping from its seconds to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from songsearch._transcribe.core.beats import COMMON_TIME, HALF, Music
from songsearch._transcribe.core.notes import Bools, Floats, Ints
from songsearch._transcribe.core.timeline import Timeline
from songsearch._transcribe.core.written import (
    DEFAULT_QUARTERS_A_MINUTE,
    TOLERANCE_SECONDS,
    Metre,
    Written,
)
from songsearch._transcribe.engraving.sheet import TICKS


@dataclass(frozen=True)
class Grid:
    """Time runs evenly within a cell: a played beat, or a stretch of a score at one tempo."""

    times: Floats  # seconds at which each cell starts, and the last ends
    ticks: Floats  # the same
    swing: Bools  # of each cell
    bar_lines: Ints  # ticks at which each bar starts, and the last ends
    metres: list[Metre]  # of each bar
    skipped: Ints  # the ticks that each bar lacks at its start
    is_exact: bool  # whether notes fall where they were written, and need no quantising

    @classmethod
    def of(cls, music: Music) -> "Grid":
        if any(bar.quarters for bar in music.written.bars):
            return _written_grid(music.written, music.notes["offset"].max(initial=0))
        return _played_grid(Timeline.of(music).with_slow_pauses(music.notes))

    @cached_property
    def bar_times(self) -> Floats:
        """`bar_lines` in seconds."""
        return self.seconds(self.bar_lines)

    def place(self, seconds: Floats) -> Floats:
        """Seconds as ticks."""
        return np.interp(seconds, self.times, self.ticks)

    def seconds(self, ticks: Ints) -> Floats:
        return np.interp(ticks, self.ticks, self.times)

    def cell_of(self, ticks: Floats | Ints) -> Ints:
        return np.searchsorted(self.ticks[1:-1], ticks, side="right")

    def bar_of(self, ticks: Floats | Ints) -> Ints:
        return np.searchsorted(self.bar_lines[1:-1], ticks, side="right")


def _played_grid(timeline: Timeline) -> Grid:
    """A beat of a half note is two cells, so that either half may be a triplet."""
    places = TICKS * timeline.places
    ticks = np.union1d(places, places[:-1][timeline.quarters == HALF] + TICKS)
    return Grid(
        times=np.interp(ticks, places, timeline.times),
        ticks=ticks,
        swing=timeline.swing[np.searchsorted(places, ticks[:-1], side="right") - 1],
        bar_lines=places[timeline.bar_lines].round().astype(int),
        metres=timeline.bar_metres(),
        skipped=np.zeros(len(timeline.bars), int),
        is_exact=False,
    )


def _written_grid(written: Written, last_second: float) -> Grid:
    """The last bar grows if a part plays on after the first part's end."""
    quarters, skipped = np.array([(bar.quarters, bar.skipped) for bar in written.bars]).T
    bar_lines = np.round(TICKS * np.append(0, quarters.cumsum())).astype(int)
    tempi = {0.0: DEFAULT_QUARTERS_A_MINUTE} | written.tempi
    times, rates = np.array(list(tempi)), TICKS / 60 * np.array(list(tempi.values()))
    times = np.append(times, max(times[-1], last_second) + bar_lines[-1] / rates[-1])
    ticks = np.append(0, np.cumsum(np.diff(times) * rates))
    bar_lines[-1] = max(bar_lines[-1], round(np.interp(last_second, times, ticks)))
    starts = np.interp(bar_lines[:-1], ticks, times) + TOLERANCE_SECONDS
    metres = list(written.metres.values()) or [COMMON_TIME]
    return Grid(
        times=times,
        ticks=ticks,
        swing=np.zeros(len(rates), bool),
        bar_lines=bar_lines,
        metres=[metres[i] for i in np.searchsorted(list(written.metres)[1:], starts)],
        skipped=np.round(TICKS * skipped).astype(int),
        is_exact=True,
    )
