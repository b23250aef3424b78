"""Fold bars that are played again into repeats and endings: the inverse of `io.repeats.unfold`."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from songsearch._transcribe.core.written import Signs, Written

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


def written_bars(written: Written, bars: list[int]) -> dict[int, Signs]:
    """The first playing of each written bar among `bars`, in the order of the page."""
    numbers = [written.bars[bar].number for bar in bars]
    if written.signs is None:
        return {bars[i]: signs for i, signs in fold(numbers, min_bars=1).items()}
    first_playing = dict(zip(reversed(numbers), reversed(bars), strict=True))
    repeated = _repeat_starts(written, written.signs)
    shown = {}
    for number, bar in sorted(first_playing.items()):
        signs = written.signs.get(number, Signs())
        shown[bar] = replace(
            signs,
            repeat_start=number in repeated and (number > 0 or signs.repeat_start),
            section=signs.section if _is_letter(signs.section) else "",
        )
    return shown


def _repeat_starts(written: Written, signs: dict[int, Signs]) -> set[int]:
    """Where repeats go back to. Programs differ on opening signs that are missing or stray."""
    targets: dict[int, int] = {}
    for bar, following in pairwise(played.number for played in written.bars):
        if following <= bar and bar in signs and signs[bar].repeat_end:
            targets.setdefault(bar, following)
    return set(targets.values())


def _is_letter(name: str) -> bool:
    """Other names of sections, such as kern's A1, only serve to encode the order of play."""
    return bool(re.fullmatch("[A-Z]", name))
