"""Calibrate the melody matcher, with each query's target in the catalogue half of the time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from songsearch._symbolic_search.fitted import FITTED, confidences
from songsearch._symbolic_search.matching import IndexSegment, Melody, Query
from songsearch._symbolic_search.melody import matcher as melody
from songsearch._symbolic_search.melody.lines import ONSET, PITCH, describe, tunefulness
from songsearch._transcribe.core.notes import make_notes
from songsearch.search.results import CONFIDENT
from training.data.hum_sets import Hum, Material
from training.fitting.regression import FITTED_RANKS, Row, fit_probability

LARGE_SHARE = 0.12  # of the hums, which are also asked of the slow, large catalogue
TYPED_QUERIES = 900


def _rows(hum: Hum, size: int | None, extra: list[IndexSegment], rng: Generator) -> Iterator[Row]:
    """The first few among `size` tracks and the extra ones: with the target, then without."""
    ids = hum.catalogue.segment.ids
    right = np.isin(ids, hum.targets)
    others = ~right & (rng.permutation(len(ids)) < (size or len(ids)))
    for mask in [others | right] * bool(hum.targets) + [others]:
        for found in hum.shortlists(mask, extra)[:1]:
            if len((ranking := melody.rank(found, hum.query)).windows):
                features = melody.confidence_features(found, ranking)
                yield (
                    {name: values[:FITTED_RANKS] for name, values in features.items()},
                    np.isin(found.track_ids[ranking.windows[:FITTED_RANKS]], hum.targets),
                )


def _varied_rows(hums: list[Hum], material: Material, rng: Generator) -> list[Row]:
    rows: list[Row] = []
    for hum in hums:
        rows += _rows(hum, int(np.exp(rng.uniform(1, 6))), [], rng)
        extra = [material.many_tunes] * (rng.random() < LARGE_SHARE)
        rows += _rows(hum, None, extra + [material.recordings] * (rng.random() < 0.4), rng)
    return rows


def _typed(hum: Hum, rng: Generator) -> Hum:
    """A passage of some tune as a person might type it: with a slip or two, often in part."""
    name = str(rng.choice(hum.catalogue.segment.ids))
    line = max(hum.catalogue.tracks[name].lines, key=tunefulness)
    count = int(np.exp(rng.uniform(np.log(4), np.log(32))))
    start = rng.integers(max(len(line) - count, 1)) * (rng.random() < 0.5)
    line, slips = line[start : start + count], rng.choice((0, 0, 0.05, 0.12))
    line = line[(rng.random(len(line)) > slips / 2) | (np.arange(len(line)) < 3)]
    pitch = line[:, PITCH] + rng.choice((-2, -1, 1, 2), len(line)) * (rng.random(len(line)) < slips)
    kind = rng.choice(("whole", "pitches", "contour", "rhythm"), p=(0.4, 0.4, 0.1, 0.1))
    if kind in ("contour", "rhythm"):
        pitch = 60 + 2 * np.cumsum(np.sign(np.diff(pitch, prepend=pitch[0]))) * (kind == "contour")
    timed = kind in ("whole", "rhythm")
    onset = line[:, ONSET] if timed else np.arange(len(line)) / 2
    typed = describe(make_notes(onset, np.append(onset[1:], onset[-1] + 0.5), pitch))
    phrase = Melody((typed,), None, kind != "rhythm", kind in ("whole", "pitches"), timed)
    return replace(hum, query=Query((phrase,)), targets=[name])


def fit_melody_confidence(hums: list[Hum], material: Material, rng: Generator) -> None:
    FITTED["sung_confidence"] = fit_probability(
        _varied_rows(hums + material.not_hums, material, rng)
    )
    tunes = [hum for hum in hums if hum.catalogue.name == hums[0].catalogue.name]
    typed = [_typed(tunes[0], rng) for _ in range(TYPED_QUERIES)]
    FITTED["written_confidence"] = fit_probability(_varied_rows(typed, material, rng))


def confidence_trials(
    hums: list[Hum], material: Material, rng: Generator
) -> dict[str, list[tuple]]:
    """For each catalogue, rows of the first answer's confidence: with the target, and without."""
    trials: dict[str, list[tuple]] = {}
    for name, size, extra, step in (
        ("50 tunes", 50, [], 1),
        ("the set's own catalogue", None, [], 1),
        ("with recordings", None, [material.recordings], 2),
        ("with 100,000 tunes", None, [material.many_tunes], 4),
    ):
        for hum in hums[::step]:
            if len(rows := list(_rows(hum, size, extra, rng))) == 2:
                sure = [confidences("sung_confidence", features)[0] for features, _ in rows]
                trials.setdefault(name, []).append((rows[0][1][0], *sure))
    return trials


def print_confidence(trials: dict[str, list[tuple]]) -> None:
    print("catalogue: top-1, confident when right, confident when absent, calibration error")
    for name, rows in trials.items():
        right, present, absent = np.array(rows, float).T
        sure, truth = np.append(present, absent), np.append(right, 0 * right)
        error = np.abs(np.bincount((sure * 10).astype(int), sure - truth)).sum() / len(sure)
        shares = right, present[right > 0] >= CONFIDENT, absent >= CONFIDENT
        print(f"{name}:", *(f"{share.mean():.3f}" for share in shares), f"{error:.3f}", flush=True)
