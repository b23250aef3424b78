"""Fit the melody matcher to real hums: `python -m training.fitting.melody WORK DATA [--folds 2]`.

With `--folds`, it prints figures cross-validated by tune and changes nothing. Without, it fits
to all the hums and writes symbolic_search/fitted.json.
"""

import argparse
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody import ranking
from songsearch._symbolic_search.melody.linear_scan import ScanCosts
from songsearch._symbolic_search.melody.shortlist import TRACK, Shortlist, scanned
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Bools, Floats, Ints
from training.data.hum_sets import SETS, Hum, load_hums
from training.fitting.regression import HOPELESS, fit_ranking, ship

ROUNDS, STEPS, BATCH, RIVALS = 2, 50, 24, 12
RATE, NUDGE = 0.09, 0.05  # on a log scale
GUESS = edit.WRITTEN_COSTS
SCAN_GUESS = ScanCosts(
    pitch=8, rhythm=6, pitch_cap=24, rhythm_cap=12, extra_note=10, missed_note=11, wrong_note=24,
    mid_phrase=12, later_phrase=4, line_prior=4,
)  # fmt: skip
# A hum has no known beats, and the prior covers where it starts. A stray note that costs more than
# the beam ends every path, and a lost path has no slope that could bring the cost back.
FIXED = {"metre", "mid_phrase", "stray"}
SHARES = {"faint", "key_rate", "tempo_rate"}  # at most 1

Asked = tuple[Hum, Shortlist]


class Trial(NamedTuple):
    found: Shortlist
    rows: Ints  # the right windows and their closest rivals
    right: Bools
    prior: Floats

    def loss(self, costs: edit.Costs) -> float:
        line = self.found.melody.readings[0]
        reports = edit.align(line, self.found.notes, self.found.windows[self.rows], costs)
        chances = softmax(self.prior - ranking.tempered(reports[:, edit.COST], len(line)))
        return float(-np.log(chances @ self.right + HOPELESS))


def _trial(hum: Hum, found: Shortlist, costs: edit.Costs) -> Trial:
    line = found.melody.readings[0]
    reports = edit.align(line, found.notes, found.windows, costs)
    prior = ranking.log_prior(found, reports)
    order = np.argsort(ranking.tempered(reports[:, edit.COST], len(line)) - prior)
    right = np.isin(found.track_ids, hum.targets)
    rows = np.concatenate([order[right[order]][:2], order[~right[order]][:RIVALS]])
    return Trial(found, rows, right[rows], prior[rows])


def fit_costs(asked: list[Asked], rng: np.random.Generator) -> edit.Costs:
    """Adam, on slopes found by nudging each cost."""
    free = np.array([name not in FIXED for name in GUESS._fields])
    highest = np.array([0 if name in SHARES else np.inf for name in GUESS._fields])
    logs, mean, square = np.log(GUESS), np.zeros(len(GUESS)), np.zeros(len(GUESS))
    for step in range(ROUNDS * STEPS):
        costs = edit.Costs(*np.exp(logs).tolist())
        if step % STEPS == 0:
            trials = [t for pair in asked if (t := _trial(*pair, costs)).right.any()]
            # An easy query teaches nothing, so it is seldom drawn.
            odds = np.array([min(trial.loss(costs), 0.3) + 0.02 for trial in trials])
        batch = rng.choice(len(trials), BATCH, p=odds / odds.sum())
        nudges = rng.choice((-NUDGE, NUDGE), len(logs))
        tried = np.exp(logs + np.vstack([np.zeros(len(logs)), np.diag(nudges)[free]]))
        losses = [
            sum(trials[i].loss(edit.Costs(*c)) / odds[i] for i in batch) for c in tried.tolist()
        ]
        slope = np.zeros(len(logs))
        slope[free] = (np.array(losses[1:]) - losses[0]) / nudges[free]
        mean, square = 0.7 * mean + 0.3 * slope, square + (slope**2 - square) / min(step + 1, 20)
        rate = RATE * min(1, 2 - 2 * step / (ROUNDS * STEPS))
        logs = np.minimum(logs - rate * mean / (np.sqrt(square) + 1e-9), highest)
    return edit.Costs(*np.exp(logs).round(3).tolist())


def fit_scan(hums: list[Hum]) -> None:
    """Change one cost at a time, for as long as that lifts the tunes that the scan ranks low."""

    def log_ranks(some: list[Hum]) -> Floats:
        ranks = []
        for hum in some:
            segment, line = hum.catalogue.segment, hum.query.melodies[0].readings[0]
            costs = scanned(line, "plain", segment, Weights())[0]
            right = np.isin(segment.ids, hum.targets)[segment.arrays["lines"][:, TRACK].astype(int)]
            ranks.append((costs <= costs[right].min()).sum())
        return np.log(10 + np.minimum(ranks, 1000))

    costs = FITTED["scan_costs"] = SCAN_GUESS._asdict()
    ranks = log_ranks(hums)
    hums = [hum for i, hum in enumerate(hums) if ranks[i] > ranks.min() or i % 10 == 0]
    best = log_ranks(hums).mean()
    for name, factor in product(list(costs)[1:] * 2, (1.25, 0.8)):
        while True:
            was, costs[name] = costs[name], round(costs[name] * factor + (factor - 1))
            if (loss := log_ranks(hums).mean()) > best - 0.002:
                costs[name] = was
                break
            best = loss


def fit_score(asked: list[Asked]) -> dict[str, float]:
    lists = []
    for hum, found in asked:
        best = ranking.finalists(found, Weights())
        is_right = np.isin(found.track_ids[best.windows], hum.targets)
        lists.append((best.features, best.priors, is_right))
    return fit_ranking(lists, list(best.features))


def stages(hum: Hum, found: Shortlist) -> tuple[float, ...]:
    """Whether the tune is shortlisted and a finalist; 1 / rank by edits and in the end; top 10."""
    orders = (ranking.finalists(found, Weights()).windows, ranking.rank(found, Weights()).windows)
    ranks = [
        next((i for i, track in enumerate(tracks, 1) if track in hum.targets), np.inf)
        for tracks in (dict.fromkeys(found.track_ids[order]) for order in orders)
    ]
    listed = bool(np.isin(found.track_ids, hum.targets).any())
    return listed, ranks[0] < np.inf, 1 / ranks[0], 1 / ranks[1], ranks[1] <= 10


def _asked(hums: list[Hum]) -> list[Asked]:
    return [(hum, found) for hum in hums for found in hum.shortlists()[:1]]


def fit(hums: list[Hum], rng: np.random.Generator, keep_costs: bool) -> None:
    hums = [hum for hum in hums if hum.query.melodies]
    if not keep_costs:
        fit_scan([hum for hum in hums if hum.catalogue.name in SETS])
    asked = _asked(hums)
    if not keep_costs:
        FITTED["sung_costs"] = fit_costs(
            [a for a in asked if a[0].catalogue.name in SETS], rng
        )._asdict()
    FITTED["sung_score"] = fit_score(asked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, default=0)
    parser.add_argument("--keep-costs", action="store_true", help="refit the later stages only")
    args = parser.parse_args()
    rng, hums = np.random.default_rng(0), load_hums(args.work, args.data)
    if not args.folds:
        fit(hums, rng, args.keep_costs)
        return ship()

    results: dict[str, list[tuple[float, ...]]] = {hum.catalogue.name: [] for hum in hums}
    tunes = rng.permutation(sorted({hum.targets[0] for hum in hums}))
    for fold in range(args.folds):
        held_out = set(tunes[fold :: args.folds])
        fit([hum for hum in hums if hum.targets[0] not in held_out], rng, args.keep_costs)
        tested = [hum for hum in hums if hum.targets[0] in held_out]
        for hum, found in _asked(tested):
            results[hum.catalogue.name].append(stages(hum, found))
    print("set: shortlisted, finalist, MRR by edits, MRR, top-10")
    for name, rows in results.items():
        count = sum(hum.catalogue.name == name for hum in hums)  # a hum with no notes is a miss
        print(f"{name}:", *(f"{total / count:.3f}" for total in np.sum(rows, axis=0)))


if __name__ == "__main__":
    main()
