from functools import cache

import numpy as np
import pytest

from songsearch._symbolic_search.salience import soft_edit
from songsearch._symbolic_search.salience.gains import Gains
from songsearch._symbolic_search.salience.soft_edit import (
    REST,
    SoftCosts,
    Template,
    best_alignment,
    best_score,
)

COSTS = SoftCosts(rhythm=4.0, rhythm_cap=2.0, rest_rhythm=1.0, onset=0.5, drift=0.3)
CLASSES = 12


def random_case(seed):
    rng = np.random.default_rng(seed)
    frames, notes = rng.integers(20, 40), rng.integers(2, 7)
    sums = np.pad(rng.normal(0, 1, (CLASSES, frames)).cumsum(axis=1), ((0, 0), (1, 0)))
    gains = Gains(sums.astype("f"), rng.random(sums.shape, "f"))
    lengths, weights = rng.uniform(0.5, 5, (2, notes)).astype("f")
    return gains, Template(rng.integers(REST, CLASSES, notes), lengths, weights)


def step_score(gains, line, note, key, first, stop):
    run, length, slack = stop - first, line.frames[note], soft_edit.SLACK_FRAMES
    is_rest = line.classes[note] == REST
    rhythm = COSTS.rest_rhythm if is_rest else COSTS.rhythm
    score = -min(rhythm * np.log((run + slack) / (length + slack)) ** 2, COSTS.rhythm_cap)
    if run and not is_rest:
        pitch_class = (line.classes[note] + key) % CLASSES
        earned = gains.by_frame[pitch_class, first:stop].sum()
        score += line.weights[note] * earned / max(run, length)
        score += COSTS.onset * gains.onsets[pitch_class, first]
    return score


def plain_score(gains, line, key_count, local):
    keys = range(-(key_count // 2), key_count // 2 + 1)

    @cache
    def best(notes, key, stop):
        if not notes:
            return 0
        length = line.frames[notes - 1]
        shortest = max(int(soft_edit.SHORTEST_SHARE * length - 0.5), 0)
        longest = min(int(soft_edit.LONGEST_SHARE * length + 1.5), stop)
        options = [
            best(notes - 1, earlier, stop - run)
            - COSTS.drift * abs(key - earlier)
            + step_score(gains, line, notes - 1, key, stop - run, stop)
            for run in range(shortest, longest + 1)
            for earlier in keys
            if abs(key - earlier) <= 1
        ]
        return max([0 if local else -np.inf, *options])

    counts = range(len(line.classes) + 1) if local else [len(line.classes)]
    stops = range(gains.sums.shape[1])
    return max(best(notes, key, stop) for notes in counts for key in keys for stop in stops)


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("keys", [1, 3])
@pytest.mark.parametrize("seed", range(6))
def test_the_kernel_agrees_with_plain_python_and_its_path_earns_its_score(seed, keys, local):
    gains, line = random_case(seed)
    expected = plain_score(gains, line, keys, local)
    assert best_score(gains, line, keys, COSTS, local=local) == pytest.approx(expected, abs=1e-3)

    path = best_alignment(gains, line, keys, COSTS, local=local).path
    earned = sum(step_score(gains, line, *row) for row in path)
    drifted = COSTS.drift * np.abs(np.diff(path[:, soft_edit.KEY])).sum()
    assert earned - drifted == pytest.approx(expected, abs=1e-3)
    assert (path[1:, soft_edit.FIRST_FRAME] == path[:-1, soft_edit.STOP_FRAME]).all()
