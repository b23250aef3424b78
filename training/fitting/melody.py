"""Fit the melody matcher to real hums: `python -m training.fitting.melody DATA WORK [--folds 2]`.

With `--folds`, it prints figures cross-validated by tune and changes nothing. Without, it fits
to all the hums and writes symbolic_search/fitted.json.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import softmax

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody import ranking
from songsearch._symbolic_search.melody.linear_scan import ScanCosts
from songsearch._symbolic_search.melody.shortlist import Shortlist, scan_lines, shortlist
from songsearch._symbolic_search.query import Options
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Bools, Floats, Ints
from training.data.hum_sets import SETS, Hum, load_hums
from training.data.workspace import Workspace, report
from training.fitting.coordinate_ascent import coordinate_ascent
from training.fitting.regression import HOPELESS, fit_ranking, minimum, ship

# The edit distance's costs, which are fitted as logarithms.
START_COSTS = edit.WRITTEN_COSTS
# A hum has no known beats, and the prior covers where it starts. A stray note that costs more than
# the beam ends every path, and a lost path has no slope that could bring the cost back.
FIXED_COSTS = {"metre", "mid_phrase", "stray"}
SHARE_COSTS = {"faint", "key_rate", "tempo_rate"}  # at most 1
MINING_ROUNDS = 2  # each chooses the hard negatives anew
POSITIVE_WINDOWS = 2
NEGATIVE_WINDOWS = 12
RIDGE = 0.5  # pulls a cost that the hums say little about back to its start
FIRST_LOG_STEP = 0.2
LAST_LOG_STEP = 0.02  # the fit has converged when its trust region is this small

# The linear scan's costs, which are whole numbers.
START_SCAN_COSTS = ScanCosts(
    pitch=8, rhythm=6, pitch_cap=24, rhythm_cap=12, extra_note=10, missed_note=11, wrong_note=24,
    mid_phrase=12, later_phrase=4, line_prior=4,
)  # fmt: skip
SCAN_PASSES = 2
RANK_OFFSET = 10  # among the first few lines, a rank hardly matters
WORST_RANK = 1000
EASY_HUMS_EVERY = 10  # of those that the scan already ranks first, one in so many is kept
MIN_LOG_RANK_GAIN = 0.002


@dataclass(frozen=True)
class Example:
    """A hum's right windows, and the wrong ones that fit it best."""

    found: Shortlist
    windows: Ints  # as edit_distance.align takes them
    is_right: Bools
    log_priors: Floats

    @classmethod
    def of(cls, hum: Hum, found: Shortlist, costs: edit.Costs) -> "Example":
        line = found.melody.readings[0]
        reports = edit.align(line, found.notes, found.windows, costs)
        log_priors = ranking.log_prior(found, reports)
        order = np.argsort(ranking.tempered(reports[:, edit.COST], len(line)) - log_priors)
        is_right = np.isin(found.track_ids, hum.targets)
        positives, negatives = order[is_right[order]], order[~is_right[order]]
        rows = np.concatenate([positives[:POSITIVE_WINDOWS], negatives[:NEGATIVE_WINDOWS]])
        return cls(found, found.windows[rows], is_right[rows], log_priors[rows])

    def loss(self, costs: edit.Costs) -> float:
        """The cross-entropy of a softmax over the windows."""
        line = self.found.melody.readings[0]
        reports = edit.align(line, self.found.notes, self.windows, costs)
        shares = softmax(self.log_priors - ranking.tempered(reports[:, edit.COST], len(line)))
        return float(-np.log(shares[self.is_right].sum() + HOPELESS))


def fit(hums: list[Hum], keep_costs: bool) -> None:
    """Changes FITTED, stage by stage. Costs are fitted against scores alone."""
    if not keep_costs:
        fit_scan([hum for hum in hums if hum.catalogue.name in SETS])
    shortlists = _shortlists(hums)
    if not keep_costs:
        of_scores = [(hum, found) for hum, found in shortlists if hum.catalogue.name in SETS]
        FITTED["sung_costs"] = fit_costs(of_scores)._asdict()
    FITTED["sung_score"] = fit_score(shortlists)


def fit_scan(hums: list[Hum]) -> None:
    """Coordinate descent on the right tunes' mean log rank. `pitch` stays, and sets the scale."""
    costs = FITTED["scan_costs"] = START_SCAN_COSTS._asdict()
    hums = [hum for hum in hums if hum.melody]
    hums = [hum for i, hum in enumerate(hums) if i % EASY_HUMS_EVERY == 0 or _scan_rank(hum) > 1]

    def loss() -> float:
        ranks = np.minimum([_scan_rank(hum) for hum in hums], WORST_RANK)
        return float(np.log(RANK_OFFSET + ranks).mean())

    free = [name for name in costs if name != "pitch"]
    coordinate_ascent(
        costs,
        free * SCAN_PASSES,
        lambda: -loss(),
        scaled=lambda cost, factor: round((cost + 1) * factor - 1),  # so that a small one moves too
        min_gain=MIN_LOG_RANK_GAIN,
    )


def fit_costs(shortlists: list[tuple[Hum, Shortlist]]) -> edit.Costs:
    """Discriminative training with hard negative mining. Raises RuntimeError if not converged.

    The loss jumps wherever the beam loses a path, so the method uses no derivatives.
    """
    free = [name for name in START_COSTS._fields if name not in FIXED_COSTS]
    start = np.log([getattr(START_COSTS, name) for name in free])
    bounds = Bounds(-np.inf, [0 if name in SHARE_COSTS else np.inf for name in free])
    steps = {"initial_tr_radius": FIRST_LOG_STEP, "final_tr_radius": LAST_LOG_STEP}

    def costs_of(logs: Floats) -> edit.Costs:
        return START_COSTS._replace(**dict(zip(free, np.exp(logs).tolist(), strict=True)))

    def loss(logs: Floats, examples: list[Example]) -> float:
        costs = costs_of(logs)
        penalty = RIDGE * np.square(logs - start).sum()
        return float(sum(example.loss(costs) for example in examples) + penalty)

    logs = start
    for _ in range(MINING_ROUNDS):
        examples = [Example.of(hum, found, costs_of(logs)) for hum, found in shortlists]
        answerable = [example for example in examples if example.is_right.any()]
        logs = minimum(minimize(loss, logs, (answerable,), "COBYQA", bounds=bounds, options=steps))
    return edit.Costs(*(round(cost, 3) for cost in costs_of(logs)))


def fit_score(shortlists: list[tuple[Hum, Shortlist]]) -> dict[str, float]:
    """The weights of the contour rerank."""
    lists = []
    for hum, found in shortlists:
        best = ranking.finalists(found, Weights())
        if len(best.windows):
            is_right = np.isin(found.track_ids[best.windows], hum.targets)
            lists.append((best.features, best.priors, is_right))
    return fit_ranking(lists, list(FITTED["sung_score"]))


def cross_validate(hums: list[Hum], folds: int, keep_costs: bool) -> None:
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    tunes = np.random.default_rng(0).permutation(sorted({hum.targets[0] for hum in hums}))
    for fold in range(folds):
        held_out = set(tunes[fold::folds])
        fit([hum for hum in hums if hum.targets[0] not in held_out], keep_costs)
        for hum, found in _shortlists([hum for hum in hums if hum.targets[0] in held_out]):
            for name, value in _figures(hum, found).items():
                totals[hum.catalogue.name][name] += value
    counts = Counter(hum.catalogue.name for hum in hums)  # a hum with no notes is a miss
    for catalogue, count in counts.items():
        report(catalogue, **{name: total / count for name, total in totals[catalogue].items()})


def _figures(hum: Hum, found: Shortlist) -> dict[str, float]:
    """How the right tune fares at each stage."""
    by_edits = _rank(hum, found, ranking.finalists(found, Weights()))
    final = _rank(hum, found, ranking.rank(found, Weights()))
    return {
        "shortlisted": float(np.isin(found.track_ids, hum.targets).any()),
        "finalist": float(by_edits < np.inf),
        "MRR_by_edits": 1 / by_edits,
        "MRR": 1 / final,
        "top_10": float(final <= 10),
    }


def _rank(hum: Hum, found: Shortlist, ranked: ranking.Ranking) -> float:
    tracks = dict.fromkeys(found.track_ids[ranked.windows])
    return next((i for i, track in enumerate(tracks, 1) if track in hum.targets), np.inf)


def _scan_rank(hum: Hum) -> int:
    """That of the best right line, after all that tie with it."""
    assert hum.melody
    segment = hum.catalogue.segment
    costs = scan_lines(hum.melody.readings[0], "plain", segment, Weights()).costs
    is_right = np.isin(segment.ids, hum.targets)[segment.arrays["lines"]["track"]]
    return int(np.count_nonzero(costs <= costs[is_right].min(initial=np.inf)))


def _shortlists(hums: list[Hum]) -> list[tuple[Hum, Shortlist]]:
    return [(h, shortlist(h.melody, [h.catalogue.segment], Options())) for h in hums if h.melody]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--folds", type=int, default=0)
    parser.add_argument("--keep-costs", action="store_true", help="refit the later stages only")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    hums = load_hums(Workspace(args.data.absolute(), args.work.absolute()))
    if args.folds:
        cross_validate(hums, args.folds, args.keep_costs)
    else:
        fit(hums, args.keep_costs)
        ship()


if __name__ == "__main__":
    main()
