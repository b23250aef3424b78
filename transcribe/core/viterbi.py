"""The Viterbi algorithm, on costs."""

from collections.abc import Callable

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints


def cheapest_path(costs: Floats, moves: Floats | Callable[[int], Floats]) -> tuple[float, Ints]:
    """The least total cost, and the state at each step that gives it.

    `costs` has shape (steps, states). `moves` are the transition costs, shape (to, from), or a
    function that gives them for the step that is left.
    """
    totals, states = costs[0], np.arange(costs.shape[1])
    backpointers = np.zeros(costs.shape, np.int16)
    for step in range(1, len(costs)):
        options = totals + (moves(step - 1) if callable(moves) else moves)
        backpointers[step] = options.argmin(axis=1)
        totals = costs[step] + options[states, backpointers[step]]
    path = np.full(len(costs), totals.argmin())
    for step in range(len(costs) - 1, 0, -1):
        path[step - 1] = backpointers[step, path[step]]
    return float(totals.min()), path
