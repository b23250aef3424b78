"""Unfold repeats, endings, jumps and play orders into the order in which bars are played.

Stray signs are forgiven as a musician would: an opening sign that is never closed, a jump with
nowhere to go and an ending with no repeat are passed over. The work is linear in the bars
written and played.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from songsearch._transcribe.core.errors import TooManyError
from songsearch._transcribe.core.limits import MAX_PLAYED_BARS
from songsearch._transcribe.core.written import Signs


def unfold(signs: Sequence[Signs], order: Iterable[str] = ()) -> list[int]:
    """The index of each bar played. Raises TooManyError before passing MAX_PLAYED_BARS.

    `order` names sections, each played with its own repeats; unknown names are skipped.
    """
    played = list(islice(_in_order(signs, order), MAX_PLAYED_BARS + 1))
    if len(played) > MAX_PLAYED_BARS:
        raise TooManyError(MAX_PLAYED_BARS, "bars, with its repeats")
    return played


def _in_order(signs: Sequence[Signs], order: Iterable[str]) -> Iterator[int]:
    starts = [i for i, bar in enumerate(signs) if bar.section]
    sections: dict[str, list[range]] = {}
    for start, stop in zip(starts, [*starts[1:], len(signs)], strict=False):
        sections.setdefault(signs[start].section, []).append(range(start, stop))
    names = [name for name in islice(order, MAX_PLAYED_BARS + 1) if name in sections]
    if not names:
        yield from _walk(signs)
        return
    yield from _walk(signs[: starts[0]])  # an introduction
    turns = Counter[str]()
    walked: dict[range, list[int]] = {}
    for name in names:
        # A section that is written out again is played from there the next time.
        bars = sections[name][min(turns[name], len(sections[name]) - 1)]
        turns[name] += 1
        if bars not in walked:
            walked[bars] = [bars[i] for i in unfold(signs[bars.start : bars.stop])]
        yield from walked[bars]


@dataclass
class _Repeat:
    start: int
    passes: int
    after: int  # where play goes on after the last pass
    endings: dict[int, int] = field(default_factory=dict)  # the first bar of each pass's ending
    current_pass: int = 1


@dataclass
class _Repeats:
    forks: dict[int, _Repeat] = field(default_factory=dict)  # by the first bar of their endings
    ends: dict[int, _Repeat] = field(default_factory=dict)  # by each bar that may lead back


def _pair_signs(signs: Sequence[Signs]) -> _Repeats:
    repeats = _Repeats()
    opened: list[int] = []
    implied = 0  # where a repeat with no opening sign starts
    last_ending = range(0)  # of the latest repeat
    resume = stray_until = 0
    for at, bar in enumerate(signs):
        if at < resume:
            continue
        if bar.repeat_start:
            opened.append(at)
        if bar.implied_start or (at and _closes_section(signs[at - 1])):
            implied = max(implied, at)
        endings = _endings(signs, at) if at >= stray_until and at not in last_ending else []
        if len(endings) == 1 and not signs[endings[0][-1]].repeat_end:
            stray_until = endings.pop().stop
        if endings:
            start = opened.pop() if opened else min(implied, at)
            last_ending = _add_endings(repeats, signs, start, endings)
            implied, resume = last_ending.stop, last_ending.start
        elif bar.repeat_end:
            if at in last_ending and not (opened and opened[-1] in last_ending):
                continue  # a needless sign that closes the last ending
            start = opened.pop() if opened else implied
            repeats.ends[at] = _Repeat(start, bar.repeat_end, at + 1)
            implied = at + 1
    return repeats


def _closes_section(bar: Signs) -> bool:
    return bar.fine or bar.da_capo or bar.dal_segno


def _endings(signs: Sequence[Signs], first: int) -> list[range]:
    """The bars of each ending of one repeat, if the first of them starts at `first`."""
    endings: list[range] = []
    passes: set[int] = set()
    start = first
    while start < len(signs) and signs[start].ending and passes.isdisjoint(signs[start].ending):
        passes |= signs[start].ending
        stop = start + 1
        while stop < len(signs) and not signs[stop - 1].repeat_end:
            # A bracket may be marked again on each of its bars.
            if signs[stop].ending - signs[start].ending or signs[stop].repeat_start:
                break
            stop += 1
        endings.append(range(start, stop))
        start = stop
    return endings


def _add_endings(
    repeats: _Repeats, signs: Sequence[Signs], start: int, endings: list[range]
) -> range:
    """Returns the bars of the last ending, if it only leads on; or else the place after it."""
    first, last = endings[0], endings[-1]
    starts = {turn: bars.start for bars in reversed(endings) for turn in signs[bars.start].ending}
    repeat = repeats.forks[first.start] = _Repeat(start, max(starts), last.stop, starts)
    leads_on = range(last.stop, last.stop)
    if len(endings) == 1:  # the last pass skips it
        repeat.passes = max(repeat.passes + 1, signs[last[-1]].repeat_end)
        repeat.endings[repeat.passes] = last.stop
    elif signs[last.start].ending == {repeat.passes}:
        # With no end to its bracket, it is as long as the first ending.
        stop = next((at + 1 for at in last if signs[at].ending_stop), last[: len(first)].stop)
        leads_on, endings = range(last.start, stop), endings[:-1]
        repeat.after = last.start
    for bars in endings:
        repeats.ends[bars[-1]] = repeat
    return leads_on


@dataclass(frozen=True)
class _Jump:
    """A D.C. or D.S."""

    target: int
    coda: int | None  # where "to coda" leads; None if that is for a later jump


def _find_jumps(signs: Sequence[Signs]) -> dict[int, _Jump]:
    targets, segno = {}, None
    for at, bar in enumerate(signs):
        if bar.segno:
            segno = at
        if bar.dal_segno and segno is not None:
            targets[at] = segno
        elif bar.da_capo:
            targets[at] = 0
    jumps: dict[int, _Jump] = {}
    coda = None
    for at in reversed(range(len(signs))):
        if at in targets:
            if coda is None and not jumps and at + 1 < len(signs):
                coda = at + 1  # an unmarked one
            jumps[at], coda = _Jump(targets[at], coda), None
        if signs[at].coda:
            coda = at
    return jumps


def _walk(signs: Sequence[Signs]) -> Iterator[int]:
    """After a jump, repeats are not taken again, and last endings are."""
    repeats, jumps = _pair_signs(signs), _find_jumps(signs)
    has_to_coda = any(bar.to_coda for bar in signs)
    jump, jumped_from = None, 0  # while its passage is played again
    at = 0
    while at < len(signs):
        if jump and at > jumped_from:
            jump = None
        if jump and jump.coda and signs[at].coda and at > jump.target and not has_to_coda:
            at = jump.coda
            continue
        if fork := repeats.forks.get(at):
            turn = fork.passes if jump else fork.current_pass
            ending = fork.endings.get(turn, at)
            if ending != at:
                if turn == fork.passes and ending >= fork.after:
                    fork.current_pass = 1
                at = ending
                continue
        yield at
        bar, repeat = signs[at], repeats.ends.get(at)
        if jump and bar.fine:
            at = jumped_from + 1  # whatever follows is another movement
        elif jump and jump.coda and bar.to_coda:
            at = jump.coda
        elif repeat and not jump and repeat.current_pass < repeat.passes:
            repeat.current_pass += 1
            at = repeat.start
        else:
            if repeat:
                repeat.current_pass = 1
            if at in jumps:
                jump, jumped_from = jumps.pop(at), at
                at = jump.target
            else:
                at = repeat.after if repeat else at + 1
