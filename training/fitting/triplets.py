"""Calibrate the note-group matchers: `python -m training.fitting.triplets WORK DATA`.

It prints figures for the odd queries from a fit to the even ones, then ships a fit to all.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.signal import resample_poly

from songsearch._symbolic_search.fitted import FITTED, confidences
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._symbolic_search.matching import IndexSegment, Query, TrackFeatures
from songsearch._symbolic_search.triplets.matcher import NoteGroupMatcher
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats, Notes, make_notes
from songsearch._transcribe.pitch.polyphonic import transcribe_polyphony
from songsearch.search.results import CONFIDENT
from training.data.compose import humanise
from training.data.degrade import degrade
from training.data.hum_sets import analysed, kept
from training.data.workspace import load, read_rows, report
from training.fitting.regression import FITTED_RANKS, Row, fit_probability, ship

CUTS, ALTERED, EXCERPTS, HUMS, LOOKALIKES = 200, 70, 120, 60, 60


class Asked(NamedTuple):
    matcher: str
    notes: Notes
    targets: list[str]


def _heard_queries(work: Path, data: Path, rng: Generator) -> Iterator[Asked]:
    """Cuts, clean and degraded and at other speeds; real clips; and sounds that are in no track."""

    def ask(matcher: str, audio: Floats, targets: str) -> Asked:
        return Asked(matcher, transcribe_polyphony([audio]).notes, targets.split("|"))

    clips, speech = data / "clips-gtzan", np.load(work / "speech.npy")
    tracks = read_rows(clips / "tracks.csv")
    for i in range(CUTS + ALTERED):
        track = tracks[rng.integers(len(tracks))]
        length = int(rng.choice((2, 4, 7, 10, 15)) * SAMPLE_RATE)
        cut = load(clips / track["file"])[rng.integers(14 * SAMPLE_RATE) :][:length]
        if i >= CUTS:
            cut = resample_poly(cut, round(100 * 2 ** (rng.choice((-2, -1, 1, 2, 3)) / 12)), 100)
        cut = degrade(cut, speech, rng) if rng.random() < 0.6 else cut
        yield ask("notes" if i < CUTS else "passages", cut, track["same_recording"])
    for row in read_rows(clips / "queries.csv"):
        yield ask("notes", load(clips / row["query"]), row["targets"])
    hums = sorted((data / "hum-mirqbsh" / "queries").iterdir())[:HUMS]
    for path in hums + sorted((data / "noise").glob("*.opus")):
        yield ask("notes", load(path), "")


def _played_queries(scores: dict[str, TrackFeatures], rng: Generator) -> Iterator[Asked]:
    """Some of an arrangement's parts, loosely played in another key and tempo."""
    for name in rng.choice(list(scores), EXCERPTS):
        notes = scores[name].notes
        start, parts = rng.choice(notes["onset"]), np.unique(notes["instrument"])
        notes = notes[(notes["onset"] >= start) & (notes["onset"] < start + rng.uniform(5, 20))]
        notes = notes[np.isin(notes["instrument"], parts[rng.random(len(parts)) < 0.7])]
        notes = humanise(notes[rng.random(len(notes)) < rng.uniform(0.5, 1)], 0.015, rng)
        notes["pitch"] += rng.integers(-5, 6)
        notes["onset"] *= rng.uniform(0.75, 1.3)
        yield Asked("passages", notes, [name])


def _lookalikes(rng: Generator) -> tuple[dict[str, TrackFeatures], list[Asked]]:
    """Different pieces in one key and on one grid, as sequenced music often is."""
    pieces = []
    for _ in range(2 * LOOKALIKES):
        onset = np.sort(rng.integers(64, size=rng.integers(60, 160))) / 4
        pitch = rng.choice((48, 52, 55, 57, 60, 62, 64, 65, 67, 69, 71, 72, 74, 76), len(onset))
        pieces.append(make_notes(onset, onset + 0.25, pitch))
    tracks = {
        f"lookalike {i}": TrackFeatures(notes, [], True) for i, notes in enumerate(pieces[::2])
    }
    return tracks, [Asked("notes", notes, []) for notes in pieces[1::2]]


def _rows(name: str, asked: Asked, segment: IndexSegment, rng: Generator) -> list[Row]:
    """Among all tracks and among a few, with the target and without."""
    matcher, query, rows = MATCHERS[name], Query(notes=asked.notes), []
    assert isinstance(matcher, NoteGroupMatcher)
    right = np.isin(segment.ids, asked.targets)
    for others in (~right, ~right & (rng.random(len(right)) < rng.choice((0.003, 0.03, 0.1)))):
        for mask in [others | right] * int(right.any()) + [others]:
            if found := matcher.shortlist(query, [replace(segment, mask=mask)]):
                fits, features = matcher.fits(query, found)
                ids = [fit.candidate.track_id for fit in fits[:FITTED_RANKS]]
                rows.append(
                    (
                        {k: v[:FITTED_RANKS] for k, v in features.items()},
                        np.isin(ids, asked.targets),
                    )
                )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    work, data, rng = args.work, args.data, np.random.default_rng(0)
    scores = analysed(work, "hum-arrangements", data / "hum-arrangements" / "catalogue")
    scores = dict(list(scores.items())[:100])
    tracks = analysed(work, "clips-gtzan", data / "clips-gtzan" / "catalogue") | scores
    lookalikes, strangers = _lookalikes(np.random.default_rng(2))
    tracks |= lookalikes
    arrays = MATCHERS["notes"].index(list(tracks.values()))
    segment = IndexSegment(arrays, np.array(list(tracks)), np.ones(len(tracks), bool))
    queries = kept(work / "groups.queries", lambda: list(_heard_queries(work, data, rng)))
    queries += [*_played_queries(scores, np.random.default_rng(1)), *strangers]
    for name in ("notes", "passages"):
        own = [
            q
            for i, q in enumerate(queries)
            if q.matcher == name or (name == "passages" and i % 4 == 0)
        ]
        rows, key = [_rows(name, asked, segment, rng) for asked in own], f"{name}_confidence"
        FITTED[key] = fit_probability(sum(rows[::2], []))
        tested = sum(rows[1::2], [])
        sure = np.array([confidences(key, features)[0] >= CONFIDENT for features, _ in tested])
        right = np.array([is_right[0] for _, is_right in tested])
        report(f"{name}, confident", when_right=sure[right], when_wrong=sure[~right])
        FITTED[key] = fit_probability(sum(rows, []))
    ship()


if __name__ == "__main__":
    main()
