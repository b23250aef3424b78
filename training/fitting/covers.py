"""Calibrate the harmony matcher and `compare`: `python -m training.fitting.covers DATA WORK`.

It prints figures for each half of covers80's works from a fit to the other, and ships one to all.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from songsearch import Library
from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.matcher import Rendition, VersionMatcher, nearest
from songsearch._symbolic_search.fitted import FITTED, weighted_sum
from songsearch._symbolic_search.matching import IndexSegment
from songsearch._symbolic_search.shared_passages import KEYS, usual_features
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.notes import Floats
from songsearch.features.extraction import unpack
from songsearch.search.results import CONFIDENT
from training.data.workspace import Workspace, read_rows, report, run_parts, segments_of, stems_of
from training.fitting.regression import Row, fit_probability, ship

STRANGERS, UNRELATED_PAIRS, TAIL = 150, 2500, 0.05


class Trial(NamedTuple):
    kind: str
    fold: int
    row: Row


def _chromas(library: Library) -> dict[str, Floats]:
    store = library._store
    ids = store.stamps()
    return {ids[stamp]: unpack(packed).chroma for stamp, packed in store.features(ids)}


def _excerpt(chroma: Floats, seconds: float, rng: Generator) -> Floats:
    frames = round(seconds * CHROMA_RATE)
    return chroma[rng.integers(max(len(chroma) - frames, 0) + 1) :][:frames]


def _row(
    chroma: Floats, segments: list[IndexSegment], left_out: list[str], right: list[str]
) -> Row:
    segments = [replace(s, mask=s.mask & ~np.isin(s.ids, left_out)) for s in segments]
    ranked, features = VersionMatcher().aligned(nearest(Rendition.of(chroma), segments, 80))
    return features, np.isin([candidate.track_id for candidate, _ in ranked], right)


def _trials(
    workspace: Workspace, covers: Library, others: list[Library], rng: Generator
) -> Iterator[Trial]:
    listed = read_rows(workspace.data / "covers80" / "versions.csv")
    works, stems = {Path(row["file"]).stem: row["work"] for row in listed}, stems_of(covers)
    own, more = segments_of("harmony", covers), segments_of("harmony", *others[:2])
    for track, chroma in _chromas(covers).items():
        right = [other for other, stem in stems.items() if works[stem] == works[stems[track]]]
        fold = sorted(set(works.values())).index(works[stems[track]]) % 2
        strangers = [other for other in stems if other not in right]
        for kind, seconds in (
            ("whole", 600),
            ("60 s", 60),
            ("30 s", 30),
            ("30 s", 30),
            ("15 s", 15),
        ):
            asked = _excerpt(chroma, seconds, rng)
            yield Trial(kind, fold, _row(asked, own, [track], right))
            yield Trial(f"{kind}, absent", fold, _row(asked, own, right, []))
        asked = _excerpt(chroma, rng.choice((20, 45, 600)), rng)
        yield Trial("among more", fold, _row(asked, own + more, [track], right))
        few = list(rng.permutation(strangers)[rng.integers(1, 12) :])
        yield Trial("among a few", fold, _row(asked, own, [track, *few], right))
        yield Trial("among a few, absent", fold, _row(asked, own, right + few, []))
    for name, library in zip(("clips", "arrangements", "tunes"), others, strict=True):
        chromas = [h for h in _chromas(library).items() if len(h[1]) >= 20]
        for i in rng.permutation(len(chromas))[:STRANGERS]:
            track, chroma = chromas[i]
            asked = _excerpt(chroma, rng.choice((10, 30, 600)), rng)
            # Clips have twins among themselves.
            segments = own if name == "clips" else segments_of("harmony", library)
            yield Trial(f"{name}, absent", i % 2, _row(asked, segments, [track], []))


def _fit_chance(groups: list[list[Floats]], rng: Generator) -> None:
    """The score that one unrelated pair in twenty reaches, and how fast the tail falls beyond."""
    rows, scores = [], []
    for group in groups:
        renditions = [Rendition.of(_excerpt(h, rng.choice((15, 40, 120, 600)), rng)) for h in group]
        pairs = list(combinations(renditions, 2))
        for a, b in (
            pairs[i] for i in rng.permutation(len(pairs))[: UNRELATED_PAIRS // len(groups)]
        ):
            rows.append(usual_features(a.contrasts, b.contrasts, a.null_score + b.null_score))
            scores.append(qmax.best_key(a.contrasts, b.contrasts, list(KEYS))[0])
    x, y = np.array([np.concatenate([*row.values()]) for row in rows]), np.log1p(scores)
    weights = np.linalg.lstsq(x, y)[0]
    above = y - x @ weights
    edge = np.quantile(above, 1 - TAIL)
    FITTED["usual_spread"] = spread = round(float((above[above > edge] - edge).mean()), 4)
    weights[0] += edge - spread * np.log(1 / TAIL - 1)
    FITTED["usual_score"] = dict(zip(rows[0], weights.round(4).tolist(), strict=True))


def fit(workspace: Workspace) -> None:
    rng = np.random.default_rng(0)
    covers = workspace.library("covers", workspace.data / "covers80" / "recordings")
    others = [
        workspace.library(db, workspace.data / name / "catalogue")
        for db, name in (
            ("gtzan", "clips-gtzan"),
            *((n, n) for n in ("hum-arrangements", "hum-mirqbsh")),
        )
    ]
    trials, figures = list(_trials(workspace, covers, others, rng)), dict[str, list[tuple]]()
    for fold in (0, 1):
        FITTED["harmony_confidence"] = fit_probability([t.row for t in trials if t.fold != fold])
        for kind, _, (features, right) in (trial for trial in trials if trial.fold == fold):
            odds = weighted_sum("harmony_confidence", features)
            ranks = 1 + np.flatnonzero(right[np.argsort(-odds)])
            precision = (np.arange(1, len(ranks) + 1) / ranks).sum() / max(len(ranks), 1)
            figures.setdefault(kind, []).append(
                (precision, 1 / (1 + np.exp(-odds.max())) >= CONFIDENT)
            )
    for kind, rows in figures.items():
        report(kind, MAP=[row[0] for row in rows], confident=[row[1] for row in rows])
    FITTED["harmony_confidence"] = fit_probability([trial.row for trial in trials])

    listed = read_rows(workspace.data / "covers80" / "versions.csv")
    one_each, stems = {r["work"]: Path(r["file"]).stem for r in listed}.values(), stems_of(covers)
    groups = [[h for track, h in _chromas(covers).items() if stems[track] in one_each]]
    groups += [
        [h for h in _chromas(library).values() if len(h) > 30][::10][:60] for library in others
    ]
    _fit_chance(groups, rng)
    ship()


if __name__ == "__main__":
    run_parts(Workspace, fit)
