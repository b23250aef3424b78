"""The cheapest way through a table of states."""

from collections.abc import Callable

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints


def cheapest_path(costs: Floats, moves: Floats | Callable[[int], Floats]) -> tuple[float, Ints]:
    """The total and the states. `costs` is (steps, states); `moves` is (to, from) out of a step."""
    totals, states = costs[0], np.arange(costs.shape[1])
    came = np.zeros(costs.shape, np.int16)
    for step in range(1, len(costs)):
        options = totals + (moves(step - 1) if callable(moves) else moves)
        came[step] = options.argmin(axis=1)
        totals = costs[step] + options[states, came[step]]
    path = np.full(len(costs), totals.argmin())
    for step in range(len(costs) - 1, 0, -1):
        path[step - 1] = came[step, path[step]]
    return float(totals.min()), path
