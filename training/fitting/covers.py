"""Fit `compare`'s chance for chroma: `python -m training.fitting.covers DATA WORK`."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.special import logit

from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.shortlist import ChromaProfile
from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.shared_passages import LISTED_CHANCE, unrelated_features
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.notes import Floats
from training.data.workspace import Workspace, read_rows, run_parts
from training.fitting.regression import ship

UNRELATED_PAIRS = 2500
EXCERPT_SECONDS = (15, 40, 120, 600)
OTHER_CATALOGUES = {
    "gtzan": "clips-gtzan",
    "hum-arrangements": "hum-arrangements",
    "hum-mirqbsh": "hum-mirqbsh",
}
# Of each of those: which tracks are used.
MIN_FRAMES = 31
TRACKS_EVERY = 10
MAX_TRACKS = 60


def chance(workspace: Workspace) -> None:
    """Regress unrelated pairs' log scores, and fit a logistic tail to the largest residuals."""
    rng, groups = np.random.default_rng(0), list(_unrelated_groups(workspace))
    rows, scores = [], []
    for group in groups:
        profiles = [ChromaProfile.of(_excerpt(chroma, rng)) for chroma in group]
        pairs = list(combinations(profiles, 2))
        for i in rng.permutation(len(pairs))[: UNRELATED_PAIRS // len(groups)]:
            a, b = pairs[i]
            rows.append(unrelated_features(a.contrasts, b.contrasts, a.null_score + b.null_score))
            score, _ = qmax.best_key(a.contrasts, b.contrasts, list(qmax.TRANSPOSITIONS))
            scores.append(score)
    x, y = np.array([np.concatenate([*row.values()]) for row in rows]), np.log1p(scores)
    slopes, *_ = np.linalg.lstsq(x, y)
    residuals = y - x @ slopes
    threshold = np.quantile(residuals, 1 - LISTED_CHANCE)
    scale = round(float((residuals[residuals > threshold] - threshold).mean()), 4)
    weights = dict(zip(rows[0], slopes, strict=True))
    weights["bias"] += threshold + scale * logit(LISTED_CHANCE)  # the chance at the threshold
    FITTED["unrelated_score"] = {name: round(float(value), 4) for name, value in weights.items()}
    FITTED["unrelated_scale"] = scale
    ship()


def _unrelated_groups(workspace: Workspace) -> Iterator[list[Floats]]:
    """The chroma of different pieces, a list for each data set."""
    folder = workspace.data / "covers80"
    covers = workspace.features("covers", folder / "recordings")
    one_of_each = {row["work"]: Path(row["file"]) for row in read_rows(folder / "versions.csv")}
    yield [covers[file.stem].chroma for file in one_of_each.values()]
    for db, name in OTHER_CATALOGUES.items():
        tracks = workspace.features(db, workspace.data / name / "catalogue").values()
        chromas = [track.chroma for track in tracks if len(track.chroma) >= MIN_FRAMES]
        yield chromas[::TRACKS_EVERY][:MAX_TRACKS]


def _excerpt(chroma: Floats, rng: Generator) -> Floats:
    frames = round(rng.choice(EXCERPT_SECONDS) * CHROMA_RATE)
    return chroma[rng.integers(max(len(chroma) - frames, 0) + 1) :][:frames]


if __name__ == "__main__":
    run_parts(Workspace, chance)
