"""Coordinate ascent, for parameters whose score has no slope."""

from collections.abc import Callable, Iterable
from itertools import product
from typing import TypeVar

STEP_FACTORS = (1.25, 0.8)

Number = TypeVar("Number", int, float)


def coordinate_ascent(
    parameters: dict[str, Number],
    names: Iterable[str],
    score: Callable[[], float],
    *,
    scaled: Callable[[Number, float], Number],
    min_gain: float,
) -> None:
    """Scale each named parameter in place, up and then down, while `score` gains by it."""
    best = score()
    for name, factor in product(names, STEP_FACTORS):
        while True:
            before = parameters[name]
            parameters[name] = scaled(before, factor)
            if (tried := score()) < best + min_gain:
                parameters[name] = before
                break
            best = tried
