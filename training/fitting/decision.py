"""Calibrate every matcher: `python -m training.fitting.decision DATA WORK`.

It prints figures for each half of the pieces from a fit to the other half, and ships a fit to all.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search import decision
from songsearch._symbolic_search.matchers import MATCHERS, matchers_of
from songsearch.search.modes import MODES
from songsearch.search.results import CONFIDENT
from training.data.workspace import Workspace, run_parts
from training.fitting.provenance import fitted_on
from training.fitting.regression import fit_probability
from training.fitting.trials import Examiner, Row, Trial

# Each question is asked twice as often without its answer as with it, so this sets the prior that
# a query has an answer at about three in five.
ABSENT_WEIGHT = 0.3
CLIP_WEIGHT = 4.0  # so that clips count about as much as hums, of which there are more
PLAYED_AGAIN = "played again"
PLAYED_AGAIN_WEIGHT = 3.0  # there are few, and to call one the very recording is the worse mistake
CLEAR_Z_SCORE = 8  # under which a fingerprint match is not sure enough for its kind to matter
LARGE_TRACKS = 50
EXACT_MATCHERS = [matcher.name for matcher in matchers_of("clip")]
# Far under decision.PRIOR_TRACKS, or the fit would undo the caution that this adds.
FITTED_PRIOR_TRACKS = 3


@dataclass(frozen=True)
class Verdict:
    """A trial's rows with their probabilities, by a fit that did not see it."""

    trial: Trial
    confidences: list[float]

    def first(self, matchers: Collection[str] = MATCHERS) -> tuple[bool, float]:
        """Whether the first answer of some matchers is right, and its confidence."""
        rows = zip(self.confidences, self.trial.rows, strict=True)
        usable = [(confidence, row.is_right) for confidence, row in rows if row.matcher in matchers]
        confidence, is_right = max(usable, default=(0.0, False))
        return is_right, confidence


def calibrate(workspace: Workspace) -> None:
    examiner = Examiner(workspace)
    trials = [trial for number in range(examiner.batches) for trial in examiner.batch(number)]
    print_figures(cross_validate(trials))
    ship(trials)


def ship(trials: list[Trial]) -> None:
    calibration = {"fitted_on": fitted_on(), "models": fit(trials)}
    decision.CALIBRATION_FILE.write_text(json.dumps(calibration, indent=1) + "\n", encoding="utf-8")


def fit(trials: list[Trial]) -> dict[str, dict[str, float]]:
    examples: dict[str, list[tuple[Trial, Row]]] = defaultdict(list)
    for trial in trials:
        for row in trial.rows:
            if not _is_coincidence(trial, row):
                examples[row.evidence.model].append((trial, row))
    models = {
        name: fit_probability(
            [row.evidence.features for _, row in own],
            np.array([row.is_right for _, row in own]),
            weights=np.array([_weight(trial) for trial, _ in own]),
            offsets=np.array([_size_offset(row.evidence.searched) for _, row in own]),
        )
        for name, own in sorted(examples.items())
    }
    return models | {decision.SAME_SOUND: _fit_same_sound(sum(examples.values(), []))}


def _weight(trial: Trial) -> float:
    weight = CLIP_WEIGHT if trial.question.kind == "clip" else 1.0
    return weight if trial.is_present else weight * ABSENT_WEIGHT


def _size_offset(searched: float) -> float:
    return float(np.log(decision.PRIOR_TRACKS / (searched + FITTED_PRIOR_TRACKS)))


def _is_coincidence(trial: Trial, row: Row) -> bool:
    """An exact matcher finds another singer's or band's version only by chance."""
    question = trial.question
    shares_timing = question.is_recording or question.kind == PLAYED_AGAIN
    return row.is_right and row.matcher in EXACT_MATCHERS and not shares_timing


def _fit_same_sound(examples: list[tuple[Trial, Row]]) -> dict[str, float]:
    found = [
        (features, trial.question.is_recording)
        for trial, row in examples
        if row.is_right and (features := row.evidence.sound_features)
        if features["z_score"] > np.log1p(CLEAR_Z_SCORE)
    ]
    is_same = np.array([is_recording for _, is_recording in found])
    weights = np.where(is_same, 1, PLAYED_AGAIN_WEIGHT)
    return fit_probability([row for row, _ in found], is_same, weights, np.zeros(len(found)))


def cross_validate(trials: list[Trial]) -> list[Verdict]:
    verdicts = []
    for fold in (0, 1):
        decision.CALIBRATION["models"] = fit([trial for trial in trials if trial.fold != fold])
        for trial in (trial for trial in trials if trial.fold == fold):
            odds = [decision.log_odds(row.evidence) for row in trial.rows]
            verdicts.append(Verdict(trial, list(map(decision.logistic, odds))))
    return verdicts


def print_figures(verdicts: list[Verdict]) -> None:
    absent = [verdict for verdict in verdicts if not verdict.trial.is_present]
    present = [verdict for verdict in verdicts if verdict.trial.is_present]
    right = [verdict for verdict in present if verdict.first()[0]]

    def is_matched(verdict: Verdict) -> bool:
        return verdict.first()[1] >= CONFIDENT

    for column in ("size", "content"):
        _print_grid("absent queries that match", absent, column, is_matched)
    _print_grid("right first answers that are confident", right, "size", is_matched)
    large = [verdict for verdict in present if verdict.trial.size >= LARGE_TRACKS]
    choices: dict[str, list[str]] = {
        mode: [matcher.name for matcher in matchers_of(mode)] for mode in MODES
    }
    choices |= {f"no {name}": [other for other in MATCHERS if other != name] for name in MATCHERS}
    print(f"\ntop-1 among {LARGE_TRACKS} tracks or more, by the matchers that count")
    print(f"{'':14}", *(f"{choice:>14}" for choice in choices))
    for kind, own in _by_kind(large).items():
        shares = (np.mean([v.first(matchers)[0] for v in own]) for matchers in choices.values())
        print(f"{kind:14}", *(f"{share:14.3f}" for share in shares))


def _print_grid(
    title: str, verdicts: list[Verdict], column: str, measure: Callable[[Verdict], bool]
) -> None:
    def cell(some: list[Verdict]) -> str:
        return f"{np.mean(list(map(measure, some))):7.3f} of {len(some):<5}" if some else " " * 16

    values = sorted({getattr(verdict.trial, column) for verdict in verdicts})
    print(f"\n{title}\n{'':14}", *(f"{value:^16}" for value in (*values, "all")))
    for kind, own in (_by_kind(verdicts) | {"all": verdicts}).items():
        cells = (cell([v for v in own if getattr(v.trial, column) == value]) for value in values)
        print(f"{kind:14}", *cells, cell(own))


def _by_kind(verdicts: list[Verdict]) -> dict[str, list[Verdict]]:
    kinds = defaultdict(list)
    for verdict in verdicts:
        kinds[verdict.trial.question.kind].append(verdict)
    return dict(sorted(kinds.items()))


if __name__ == "__main__":
    run_parts(Workspace, calibrate)
