"""What the fitting scripts share: two small regressions, and the file that they write."""

import copy
import json
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from songsearch._symbolic_search import fitted
from songsearch._transcribe.core.notes import Bools, Floats

Features = dict[str, Floats]
Row = tuple[Features, Bools]  # a query's first few candidates, and which of them are right
FITTED_RANKS = 3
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

    return _named(names, minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x)


def fit_probability(
    rows: Sequence[tuple[Features, Bools]], shrink: float = 0.05
) -> dict[str, float]:
    """Logistic regression on `(features, is right)`."""
    names = list(rows[0][0])
    x = np.concatenate([np.column_stack([f[name] for name in names]) for f, _ in rows]).astype(
        float
    )
    y = np.concatenate([right for _, right in rows])
    w = np.zeros(len(names))
    for _ in range(40):
        p = expit(x @ w)
        curvature = (x.T * (p * (1 - p))) @ x + shrink * np.eye(len(w))
        w -= 0.5 * np.linalg.solve(curvature, x.T @ (p - y) + shrink * w)
    return _named(names, w)


def _named(names: list[str], weights: Floats) -> dict[str, float]:
    return {name: round(float(weight), 4) for name, weight in zip(names, weights, strict=True)}


def ship() -> None:
    """Only what this run changed, so that two scripts may run side by side."""
    changed = {name: value for name, value in fitted.FITTED.items() if value != _LOADED.get(name)}
    shipped = json.loads(fitted.FILE.read_text(encoding="utf-8")) | changed
    fitted.FILE.write_text(json.dumps(shipped, indent=1) + "\n", encoding="utf-8")
