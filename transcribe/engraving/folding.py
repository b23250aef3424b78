"""Fold bars that are played again into repeats and endings: the inverse of `io.repeats.unfold`."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from songsearch._transcribe.core.written import Signs

MAX_REPEAT_BARS = 256
MAX_ENDING_BARS = 4


class _Repeat(NamedTuple):
    length: int  # of one pass, in bars
    ending: int  # the last bars of the first pass, which the second replaces
    passes: int

    @property
    def saved(self) -> int:
        return self.length * (self.passes - 1) - self.ending


def fold(bars: Sequence[Hashable], min_bars: int) -> dict[int, Signs]:
    """The index and the signs of each bar that stays. A repeat must save `min_bars` equal bars."""
    numbers: dict[Hashable, int] = {}
    names = [numbers.setdefault(bar, len(numbers)) for bar in bars]
    kept: dict[int, Signs] = {}
    at = 0
    while at < len(names):
        repeat = _repeat_at(names, at, min_bars)
        if repeat is None:
            kept.setdefault(at, Signs())
            at += 1
            continue
        stop = at + repeat.length
        kept |= {index: Signs() for index in range(at, stop)}
        kept[at].repeat_start = True
        kept[stop - 1].repeat_end = repeat.passes
        at = stop + repeat.saved
        if repeat.ending:
            kept[stop - repeat.ending].ending = frozenset({1})
            kept[at] = Signs(ending=frozenset({2}), ending_stop=True)
            at += 1
    return kept


def _repeat_at(names: list[int], at: int, min_bars: int) -> _Repeat | None:
    """The one that starts here and saves most."""
    best = None
    for length in range(min_bars, min(MAX_REPEAT_BARS, len(names) - at - 1) + 1):
        same = 0
        while at + length + same < len(names) and names[at + same] == names[at + length + same]:
            same += 1
        has_ending = at + length + same < len(names) and length - same <= min(MAX_ENDING_BARS, same)
        if same >= length:
            repeat = _Repeat(length, 0, 1 + same // length)
        elif same >= min_bars and has_ending:
            repeat = _Repeat(length, length - same, 2)
        else:
            continue
        if best is None or repeat.saved > best.saved:
            best = repeat
    return best
