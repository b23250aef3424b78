"""Fit the confidence that two tunes are one: `python -m training.fitting.settings DATA WORK`.

The labels are titles, which mark only some of the true pairs and hardly any of the others. So this
is positive-unlabelled learning, after Elkan and Noto: the chance that a pair has one title is a
fitted share of the chance that it is one tune. Half of the titles are held out for the benchmark.
"""

import json
from itertools import islice

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.settings import MODEL_FILE, Settings, size_prior
from songsearch._transcribe.core.notes import Bools, Floats
from training.data.tune_books import book_tunes, namesakes
from training.data.workspace import Workspace, report, run_parts
from training.fitting.regression import minimum

PROPOSALS = 4  # for each tune
CHANCE_NAMESAKES = 1e-3  # the share of proposed pairs that have one title and are two tunes


def fit_unlabelled(features: Floats, is_labelled: Bools) -> tuple[Floats, float]:
    """A logistic model's bias and weights, and the share of true pairs that have a label."""
    means, spreads = features.mean(axis=0), features.std(axis=0)
    standard = (features - means) / spreads

    def loss(parameters: Floats) -> float:
        share, bias, *weights = parameters
        labelled = CHANCE_NAMESAKES + (1 - 2 * CHANCE_NAMESAKES) * expit(share) * expit(
            bias + standard @ weights
        )
        return float(-np.log(np.where(is_labelled, labelled, 1 - labelled)).sum())

    start = np.zeros(2 + features.shape[1])
    share, bias, *weights = minimum(minimize(loss, start, method="L-BFGS-B"))
    slopes = np.array(weights) / spreads
    return np.append(bias - slopes @ means, slopes), float(expit(share))


def confidence(workspace: Workspace) -> None:
    tunes = {name: tune for name, tune in book_tunes(workspace).items() if not tune.is_held_out}
    segment = MelodyMatcher().segment_of({name: tune.features for name, tune in tunes.items()})
    settings, titled = Settings([segment], len(tunes)), namesakes(tunes)
    pairs = sorted(
        {
            (min(name, other), max(name, other))
            for name, proposed in settings.proposals(tunes, tunes)
            for other in islice(proposed, PROPOSALS)
            if tunes[name].book != tunes[other].book
        }
    )
    rows = [settings.features(*pair) for pair in pairs]
    is_labelled = np.array([frozenset(pair) in titled for pair in pairs])
    weights, share = fit_unlabelled(np.array([list(row.values()) for row in rows]), is_labelled)
    weights[0] -= size_prior(len(tunes))
    model = dict(zip(["bias", *rows[0]], np.round(weights, 4).tolist(), strict=True))
    MODEL_FILE.write_text(json.dumps(model, indent=1) + "\n", encoding="utf-8")
    report("fitted", pairs=len(pairs), namesakes=is_labelled.sum(), labelled_share=share)


if __name__ == "__main__":
    run_parts(Workspace, confidence)
