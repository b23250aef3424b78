"""Fit the soft edit distance on real pairs: `python -m training.fitting.salience DATA WORK`.

Each constant is scaled in turn for as long as the right answers of the first fold gain on their
rivals. `benchmarks.melodies` reports both folds.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.special import expit

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.salience import places, tune_fits
from songsearch._symbolic_search.salience.matcher import SalienceMatcher
from songsearch._symbolic_search.salience.phrase import Phrase
from songsearch._symbolic_search.salience.tunes import TuneMatcher
from songsearch._symbolic_search.segments import IndexSegment, TrackFeatures
from songsearch.search.query import open_query
from songsearch.search.request import Request
from training.data import melody_questions
from training.data.collections import gather, track_features
from training.data.melody_questions import LabelledQuery
from training.data.workspace import Workspace, run_parts
from training.fitting.coordinate_ascent import coordinate_ascent
from training.fitting.regression import ship

RECORDINGS = ("gtzan", "covers", "karaoke", "charted")
TUNES = ("irish-tunes", "hum-mirqbsh")
PHRASE_SEED = 1
EXCERPT_PLACE = 0.2  # the benchmark's are from the middle
RIVALS = 14
WORTH_A_CHANGE = 0.001
HEARD_AS = ("blur", "floor", "silence", "background_weight")

Scores = list[tuple[str, float]]  # for each place: its track's id, and its score


def margin(scores: Scores, targets: list[str]) -> float:
    """From 0 to 1, by how many of the rivals' deviations the right track leads them."""
    right = [score for track, score in scores if track in targets]
    rivals = [score for track, score in scores if track not in targets]
    if not right or len(rivals) < 2:
        return float(bool(right))
    return float(expit((max(right) - max(rivals)) / np.std(rivals)))


def climb(tables: dict[str, Iterable[str]], score: Callable[[], float]) -> None:
    """`tables` names the constants to fit, by the part of fitted.json that has them."""
    for table, names in tables.items():
        coordinate_ascent(
            FITTED[table],
            names,
            score,
            scaled=lambda value, factor: round(value * factor**2, 3),
            min_gain=WORTH_A_CHANGE,
        )
        print(f"{table}: {FITTED[table]}, margin {score():.3f}", flush=True)


def recordings(workspace: Workspace) -> None:
    segment = SalienceMatcher().segment_of(_tracks(workspace, RECORDINGS))
    _fit_phrases("written", melody_questions.chart_phrases(workspace, PHRASE_SEED), segment)
    _fit_phrases("sung", melody_questions.sung_queries(workspace), segment)
    ship()


def _fit_phrases(kind: str, questions: Iterable[LabelledQuery], segment: IndexSegment) -> None:
    cases = []
    for asked, query in _first_fold(questions):
        others = replace(segment, mask=segment.mask & (segment.ids != asked.own_recording))
        for found in SalienceMatcher().shortlist(query, [others], Options())[:1]:
            fits = places.best_fits(found.places, finalists=RIVALS)
            right = [fit for fit in fits[RIVALS:] if fit.place.track_id in asked.targets]
            cases.append((fits[:RIVALS] + right, asked.targets))

    def scores(fits: list[places.PhraseFit]) -> Scores:
        phrase = Phrase.of(fits[0].place.phrase.melody)  # a new one reads the constants anew
        again = (
            places.PhraseFit.of(replace(fit.place, phrase=phrase), fit.stretch) for fit in fits
        )
        return [(fit.place.track_id, fit.score) for fit in again]

    climb(
        {f"{kind}_gains": HEARD_AS, f"{kind}_soft_costs": FITTED[f"{kind}_soft_costs"]},
        lambda: float(np.mean([margin(scores(fits), targets) for fits, targets in cases])),
    )


def played(workspace: Workspace) -> None:
    matcher, cases = TuneMatcher(), []
    segment = matcher.segment_of(_tracks(workspace, TUNES))
    questions = chain.from_iterable(
        melody_questions.irish_excerpts(workspace, kind, EXCERPT_PLACE)
        for kind in ("plain", "noisy")
    )
    for asked, query in _first_fold(questions):
        for shortlisted in matcher.shortlist(query, [segment], Options()):
            cases.append((shortlisted, tune_fits.best_fits(shortlisted, RIVALS), asked.targets))

    def scores(shortlisted: tune_fits.LeadShortlist, fits: list[tune_fits.TuneFit]) -> Scores:
        anew = replace(shortlisted)  # which reads the constants again
        return [
            (anew.found.track_ids[fit.window], tune_fits.aligned(anew, fit).score) for fit in fits
        ]

    climb(
        {
            "played_gains": ("blur", "floor", "silence", "frame_penalty"),
            "played_soft_costs": ("rhythm", "rhythm_cap", "onset"),
        },
        lambda: float(
            np.mean([margin(scores(heard, fits), right) for heard, fits, right in cases])
        ),
    )
    ship()


def _tracks(workspace: Workspace, collections: tuple[str, ...]) -> dict[str, TrackFeatures]:
    return track_features(workspace, gather(workspace).only(collections))


def _first_fold(questions: Iterable[LabelledQuery]) -> Iterable[tuple[LabelledQuery, Query]]:
    request = Request.of()
    return ((asked, open_query(asked.path, None, request)) for asked in questions if not asked.fold)


if __name__ == "__main__":
    run_parts(Workspace, recordings, played)
