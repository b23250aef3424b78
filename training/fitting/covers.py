"""Fit `compare`'s chance for chroma: `python -m training.fitting.covers DATA WORK`."""

from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.random import Generator

from songsearch import Library
from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.shortlist import Version
from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.shared_passages import KEYS, usual_features
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.notes import Floats
from songsearch.features.extraction import unpack
from training.data.workspace import Workspace, read_rows, run_parts, stems_of
from training.fitting.regression import ship

UNRELATED_PAIRS = 2500
TAIL_SHARE = 0.05
OTHER_CATALOGUES = {
    "gtzan": "clips-gtzan",
    "hum-arrangements": "hum-arrangements",
    "hum-mirqbsh": "hum-mirqbsh",
}


def chance(workspace: Workspace) -> None:
    """The score that one unrelated pair in twenty reaches, and how fast the tail falls beyond."""
    rng, covers, works = np.random.default_rng(0), _covers(workspace), _works(workspace)
    groups = [list({works[track]: chroma for track, chroma in _chromas(covers).items()}.values())]
    for db, name in OTHER_CATALOGUES.items():
        chromas = _chromas(workspace.library(db, workspace.data / name / "catalogue")).values()
        groups.append([chroma for chroma in chromas if len(chroma) > 30][::10][:60])
    rows, scores = [], []
    for group in groups:
        versions = [Version.of(_excerpt(c, rng.choice((15, 40, 120, 600)), rng)) for c in group]
        pairs = list(combinations(versions, 2))
        for i in rng.permutation(len(pairs))[: UNRELATED_PAIRS // len(groups)]:
            a, b = pairs[i]
            rows.append(usual_features(a.contrasts, b.contrasts, a.null_score + b.null_score))
            scores.append(qmax.best_key(a.contrasts, b.contrasts, list(KEYS))[0])
    x, y = np.array([np.concatenate([*row.values()]) for row in rows]), np.log1p(scores)
    weights = np.linalg.lstsq(x, y)[0]
    above = y - x @ weights
    edge = np.quantile(above, 1 - TAIL_SHARE)
    FITTED["usual_spread"] = spread = round(float((above[above > edge] - edge).mean()), 4)
    weights[0] += edge - spread * np.log(1 / TAIL_SHARE - 1)
    FITTED["usual_score"] = dict(zip(rows[0], weights.round(4).tolist(), strict=True))
    ship()


def _covers(workspace: Workspace) -> Library:
    return workspace.library("covers", workspace.data / "covers80" / "recordings")


def _works(workspace: Workspace) -> dict[str, str]:
    """Each track's work, by its id."""
    listed = read_rows(workspace.data / "covers80" / "versions.csv")
    by_stem = {Path(row["file"]).stem: row["work"] for row in listed}
    return {track: by_stem[stem] for track, stem in stems_of(_covers(workspace)).items()}


def _chromas(library: Library) -> dict[str, Floats]:
    store = library._store
    ids = store.stamps()
    return {ids[stamp]: unpack(packed).chroma for stamp, packed in store.features(ids)}


def _excerpt(chroma: Floats, seconds: float, rng: Generator) -> Floats:
    frames = round(seconds * CHROMA_RATE)
    return chroma[rng.integers(max(len(chroma) - frames, 0) + 1) :][:frames]


if __name__ == "__main__":
    run_parts(Workspace, chance)
