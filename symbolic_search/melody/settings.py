"""Find the settings of one tune in a catalogue, by melody.

Shared skip-grams propose pairs, and their phrases are aligned. A pair's probability depends on the
two tunes and the catalogue's size alone. training/fitting/settings.py fits settings.json.
"""

import json
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path

import numpy as np

from songsearch._symbolic_search.decision import PRIOR_TRACKS, Answer, logistic
from songsearch._symbolic_search.matcher import Evidence, Match, Step
from songsearch._symbolic_search.melody.lines import (
    CERTAINTY,
    DURATION,
    LENGTH_EXPONENT,
    ONSET,
    PITCH,
    POLYPHONIC_NOTE_RATIO,
)
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.skip_grams import GramIndex
from songsearch._symbolic_search.melody.tunes import Agreement, Fit, Tune, likeness
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.notes import Floats

MODEL_FILE = Path(__file__).with_name("settings.json")
MODEL: dict[str, float] = json.loads(MODEL_FILE.read_text(encoding="utf-8"))

FEWEST_NOTES = 16
MOST_NOTES = 2000  # from a line's start
MOST_LINES = 4  # of a track
MIN_TUNEFULNESS = 0.3  # of any line but a track's main one
# When all are grouped, a track's proposals are aligned until so many have failed, or in all.
MOST_FAILURES = 2
MOST_NEIGHBOURS = 8
LIKELY = 0.5  # a pair with a lower probability has failed


@dataclass(frozen=True, kw_only=True)
class SettingMatch(Match):
    fits: list[Fit]

    def alignment(self) -> list[Step]:
        """A step for each phrase."""
        return [Step("match", _points(fit.phrase), _points(fit.passage)) for fit in self.fits]


class Settings:
    """The tunes of the melody index's tracks. `searched` is the size of the whole catalogue."""

    def __init__(self, segments: list[IndexSegment], searched: int) -> None:
        self._searched = searched
        self._tunes = {
            track: tunes for segment in segments for track, tunes in _tunes(segment).items()
        }
        self._probabilities: dict[frozenset[str], float] = {}

    def of(self, track: str, top: int, most_failures: int) -> list[Answer[SettingMatch]]:
        """A track's likeliest settings, the best first.

        Proposals are aligned until `most_failures` have been unlikely.
        """
        [(_, proposed)] = self.proposals([track], self._tunes)
        answers, failures = [], 0
        for other in islice(proposed, top + most_failures):
            answers.append(self._answer(track, other))
            if answers[-1].confidence < LIKELY:
                failures += 1
            if failures >= most_failures:
                break
        return sorted(answers, key=lambda answer: -answer.log_odds)[:top]

    def neighbours(
        self, asking: Collection[str], among: Collection[str]
    ) -> Iterator[tuple[str, dict[str, float]]]:
        """For each of `asking`, the probabilities of its closest tracks of `among`."""
        for track, proposed in self.proposals(asking, among):
            found: dict[str, float] = {}
            for other in islice(proposed, MOST_NEIGHBOURS):
                found[other] = self.probability(track, other)
                if sum(p < LIKELY for p in found.values()) >= MOST_FAILURES:
                    break
            yield track, found

    def probability(self, track: str, other: str) -> float:
        """That two tracks are settings of one tune."""
        if track not in self._tunes or other not in self._tunes:
            return 0.0
        if (pair := frozenset((track, other))) not in self._probabilities:
            self._probabilities[pair] = logistic(self._log_odds(self.features(track, other)))
        return self._probabilities[pair]

    def features(self, track: str, other: str) -> dict[str, float]:
        """What the model weighs."""
        return likeness(*self._agreements(track, other))

    def proposals(
        self, asking: Collection[str], among: Collection[str]
    ) -> Iterator[tuple[str, Iterator[str]]]:
        """For each of `asking`, the tracks of `among` that share grams with it, the best first."""
        owners = [track for track in among for _ in self._tunes.get(track, ())]
        index = GramIndex([tune.grams for track in among for tune in self._tunes.get(track, ())])
        numbers = {track: number for number, track in enumerate(owners)}
        for track in asking:
            grams = [tune.grams for tune in self._tunes.get(track, ())]
            distinct = np.unique(np.concatenate([np.zeros(0, np.int64), *grams]))
            lines = index.similar(distinct, numbers.get(track, 0))
            yield track, _distinct((owners[line] for line in lines), but=track)

    def _agreements(self, track: str, other: str) -> tuple[Agreement, Agreement]:
        """Each way, between the two lines that share the most."""
        pairs = list(product(self._tunes[track], self._tunes[other]))
        ours, theirs = pairs[0] if len(pairs) == 1 else max(pairs, key=lambda p: _overlap(*p))
        return Agreement.of(ours, theirs), Agreement.of(theirs, ours)

    def _log_odds(self, features: dict[str, float]) -> float:
        weighted = sum(MODEL[name] * value for name, value in features.items())
        return MODEL["bias"] + weighted + size_prior(self._searched)

    def _answer(self, track: str, other: str) -> Answer[SettingMatch]:
        forwards, backwards = self._agreements(track, other)
        features, fits = likeness(forwards, backwards), forwards.fits
        match = SettingMatch(
            track_id=other,
            matcher=MelodyMatcher.name,
            score=forwards.gain_nats,
            evidence=Evidence(MODEL_FILE.stem, features, self._searched),
            start=min(float(fit.passage[0, ONSET]) for fit in fits),
            end=max(float(fit.passage[-1, ONSET] + fit.passage[-1, DURATION]) for fit in fits),
            transposition=fits[0].transposition,
            tempo_ratio=fits[0].tempo_ratio,
            fits=fits,
        )
        return Answer(match, self._log_odds(features), "piece")


def size_prior(searched: int) -> float:
    """In log odds, as the decision has it."""
    return -math.log1p(searched / PRIOR_TRACKS)


def single_lines(segments: list[IndexSegment]) -> set[str]:
    """The ids of the melody index's scores that are one line, with no harmony."""
    found: set[str] = set()
    for segment in segments:
        arrays, lines = segment.arrays, segment.arrays["lines"]
        is_only_line = np.bincount(lines["track"])[lines["track"]] == 1
        # A score's certainty is the share of its part's notes that the line has.
        shares = arrays["notes"][arrays["plain.starts"][:-1], CERTAINTY]
        is_single = is_only_line & ~lines["is_recording"] & (shares * POLYPHONIC_NOTE_RATIO >= 1)
        found.update(segment.ids[lines["track"][is_single & segment.mask[lines["track"]]]].tolist())
    return found


def _tunes(segment: IndexSegment) -> dict[str, list[Tune]]:
    """By each track's id, its most tuneful lines, the main one first."""
    notes, lines, starts = (segment.arrays[name] for name in ("notes", "lines", "plain.starts"))
    lengths = np.diff(starts)
    usable = np.flatnonzero(segment.mask[lines["track"]] & (lengths >= FEWEST_NOTES))
    merits = lines["tunefulness"][usable] * lengths[usable] ** LENGTH_EXPONENT
    by_track: dict[str, list[Tune]] = {}
    for line in usable[np.argsort(-merits, kind="stable")].tolist():
        tunes = by_track.setdefault(str(segment.ids[lines["track"][line]]), [])
        if not tunes or (len(tunes) < MOST_LINES and lines["tunefulness"][line] > MIN_TUNEFULNESS):
            tunes.append(Tune(notes[starts[line] : starts[line + 1]][:MOST_NOTES]))
    return by_track


def _overlap(ours: Tune, theirs: Tune) -> float:
    """The cosine of two sets of grams."""
    shared = len(np.intersect1d(ours.grams, theirs.grams, assume_unique=True))
    return shared / math.sqrt(max(len(ours.grams) * len(theirs.grams), 1))


def _distinct(tracks: Iterator[str], but: str) -> Iterator[str]:
    seen = {but}
    for track in tracks:
        if track not in seen:
            seen.add(track)
            yield track


def _points(notes: Floats) -> list[tuple[float, float]]:
    return [(onset, pitch) for onset, pitch in notes[:, [ONSET, PITCH]].tolist()]
