"""What the fitting scripts share: two small regressions, and the file that they write."""

import copy
import json
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import OptimizeResult, minimize
from scipy.special import expit, softmax

from songsearch._symbolic_search import fitted
from songsearch._transcribe.core.notes import Bools, Floats

Features = dict[str, Floats]
RIDGE = 0.5  # on standardised features
NEVER_IN_FAVOUR = ("behind",)  # features whose weight may not be positive
SPREAD_FLOOR = 0.05  # so that a nearly constant feature gets no large weight
HOPELESS = 0.01  # the share of queries that no model could get right, which must not steer the fit
_LOADED = copy.deepcopy(fitted.FITTED)


def fit_ranking(
    lists: Sequence[tuple[Features, Floats, Bools]], names: list[str]
) -> dict[str, float]:
    """Weights that put the right rows of each `(features, fixed score, is right)` first."""
    size = max(len(right) for _, _, right in lists)
    x, base = np.zeros((len(lists), size, len(names))), np.full((len(lists), size), -1e3)
    y = np.zeros(base.shape)
    for i, (features, fixed, right) in enumerate(lists):
        x[i, : len(right)] = np.column_stack([features[name] for name in names])
        base[i, : len(right)], y[i, : len(right)] = fixed, right

    def loss(w: Floats) -> tuple[float, Floats]:
        p = softmax(base + x @ w, axis=1)
        hit = (p * y).sum(axis=1, keepdims=True)
        slope = np.einsum("qr,qrf->f", p * (hit - y) / (hit + HOPELESS), x)
        return float(-np.log(hit + HOPELESS).sum() + w @ w), slope + 2 * w

    return _named(names, minimum(minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B")))


def fit_probability(
    rows: Sequence[Mapping[str, float]], is_right: Bools, weights: Floats, offsets: Floats
) -> dict[str, float]:
    """Ridge logistic regression, with fixed `offsets` in the log odds. The intercept is "bias"."""
    names = list(rows[0])
    x = np.array([[row[name] for name in names] for row in rows])
    means, spreads = x.mean(axis=0), x.std(axis=0) + SPREAD_FLOOR
    x = np.column_stack([np.ones(len(x)), (x - means) / spreads])
    penalties = np.append(0, np.full(len(names), RIDGE))

    def loss(w: Floats) -> tuple[float, Floats]:
        odds = x @ w + offsets
        mistakes = weights @ np.logaddexp(0, np.where(is_right, -odds, odds))
        slope = x.T @ (weights * (expit(odds) - is_right))
        return float(mistakes + penalties @ w**2), slope + 2 * penalties * w

    bounds = [(None, 0 if name in NEVER_IN_FAVOUR else None) for name in ("bias", *names)]
    start = np.zeros(x.shape[1])
    bias, *scaled = minimum(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds))
    slopes = np.array(scaled) / spreads
    return _named(["bias", *names], np.append(bias - slopes @ means, slopes))


def minimum(result: OptimizeResult) -> Floats:
    if not result.success:
        raise RuntimeError(f"the fit did not converge: {result.message}")
    return np.asarray(result.x)


def _named(names: list[str], weights: Floats) -> dict[str, float]:
    return {name: round(float(weight), 4) for name, weight in zip(names, weights, strict=True)}


def ship() -> None:
    """Only what this run changed, so that two scripts may run side by side."""
    changed = {name: value for name, value in fitted.FITTED.items() if value != _LOADED.get(name)}
    shipped = json.loads(fitted.FILE.read_text(encoding="utf-8")) | changed
    fitted.FILE.write_text(json.dumps(shipped, indent=1) + "\n", encoding="utf-8")
