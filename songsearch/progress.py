"""How long jobs tell their caller how far they are."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # is told how many are done, and of how many


def no_progress(done: int, total: int) -> None:
    pass
