"""A line of lyrics, or a title, with the time at which it applies."""

from typing import NamedTuple


class TextLine(NamedTuple):
    text: str
    start: float | None = None  # seconds; None if it is not timed
    end: float | None = None  # None also for a timed line that runs to the end
