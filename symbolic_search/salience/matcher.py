"""Find a hummed or written melody in recordings, by their lead salience.

No note of the recording has to be decoded rightly first: its doubt is kept to the end.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from songsearch._symbolic_search.matcher import Evidence, Match, Matcher, Step
from songsearch._symbolic_search.melody.chance import background_notes
from songsearch._symbolic_search.melody.evidence import query_features
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, PITCH
from songsearch._symbolic_search.melody.strings import within_tritone
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.salience.index import SCAN_RATE, index_saliences
from songsearch._symbolic_search.salience.pairing import Pairing
from songsearch._symbolic_search.salience.phrase import CLASSES, Phrase
from songsearch._symbolic_search.salience.places import (
    RATE,
    PhraseFit,
    Place,
    best_fits,
    scanned_places,
)
from songsearch._symbolic_search.salience.soft_edit import FIRST_FRAME, KEY, REST, STOP_FRAME
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures
from songsearch._transcribe.core.salience import salience_of_notes

PLACES_PER_TEMPO = 24
FINALIST_PLACES = 16
SECONDS_PER_TRACK = 60  # of recordings, that give as many chances of a coincidence as a tune
BACKGROUND_LINES = 8  # of about eight minutes
BACKGROUND_PLACES = 6  # the best ones, whose fits are averaged
REPEAT_SHARE = 0.8  # of the best fit in its track, from which another place is a repeat
WORST_REPEAT_FIT = 3.0  # below the best, that counts


@dataclass(frozen=True)
class Candidates:
    """The places for one phrase."""

    places: list[Place]
    searched_tracks: float


@dataclass(frozen=True, kw_only=True)
class SalienceMatch(Match):
    fit: PhraseFit
    pairing: Pairing
    other_fits: list[PhraseFit]  # in the same track

    def alignment(self) -> list[Step]:
        return self.pairing.steps(line_is_query=True, origin=self.fit.place.excerpt.start)

    def repeats(self) -> list[float]:
        alike = [other for other in self.other_fits if other.fit > REPEAT_SHARE * self.fit.fit]
        return [max(self.start + other.place.end - self.fit.place.end, 0) for other in alike]


class SalienceMatcher(Matcher[Candidates, SalienceMatch]):
    name = index_name = "lead"

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        return index_saliences([track.salience for track in tracks])

    def accepts(self, query: Query, options: Options) -> bool:
        return options.is_plain and any(melody.has_intervals for melody in query.melodies)

    def shortlist(
        self, query: Query, segments: list[IndexSegment], options: Options
    ) -> list[Candidates]:
        frames = sum(np.diff(s.arrays["scan_starts"])[s.mask].sum() for s in segments)
        searched = len(query.melodies) * float(frames) / SCAN_RATE / SECONDS_PER_TRACK
        count = max(PLACES_PER_TEMPO, options.top)
        return [
            Candidates(scanned_places(phrase, segments, phrase.stretches, count), searched)
            for phrase in map(Phrase.of, query.melodies)
        ]

    def rerank(
        self, query: Query, candidates: list[Candidates], options: Options
    ) -> list[SalienceMatch]:
        matches = [match for found in candidates for match in self._matches(found, options.top)]
        return sorted(matches, key=lambda match: -match.score)

    def _matches(self, found: Candidates, top: int) -> Iterator[SalienceMatch]:
        by_track: dict[str, list[PhraseFit]] = {}
        fits = [fit for fit in best_fits(found.places, FINALIST_PLACES) if fit.fit > 0]
        for fit in fits:
            by_track.setdefault(fit.place.track_id, []).append(fit)
        if not fits:
            return
        phrase = fits[0].place.phrase
        about_query = {"null_fit": _null_fit(phrase), **query_features(phrase.notes)}
        for best, *others in list(by_track.values())[:top]:
            place = best.place
            others = [fit for fit in others if abs(fit.place.end - place.end) > place.seconds / 2]
            pairing, key = _paired(best)
            features = _fit_features(best, others, pairing) | about_query
            features["behind"] = float(np.log1p(max(fits[0].score - best.score, 0)))
            tuning = float(place.segment.arrays["tunings"][place.track])
            yield SalienceMatch(
                track_id=place.track_id,
                matcher=self.name,
                score=best.score,
                evidence=Evidence(
                    f"{phrase.melody.source} salience", features, found.searched_tracks
                ),
                start=place.excerpt.start + float(pairing.starts[0]),
                end=place.excerpt.start + float(pairing.ends[-1]),
                query_start=float(phrase.notes[0, ONSET]),
                query_end=float(phrase.notes[-1, ONSET] + phrase.notes[-1, DURATION]),
                transposition=_transposition(phrase, pairing, key, tuning),
                tempo_ratio=pairing.stretch if phrase.melody.has_rhythm else None,
                fit=best,
                pairing=pairing,
                other_fits=others,
            )


def _paired(fit: PhraseFit) -> tuple[Pairing, float]:
    """The phrase's notes with what the track has there, and the track's semitones above them."""
    place, phrase = fit.place, fit.place.phrase
    path = fit.alignment().path[phrase.symbols != REST]
    keys = path[:, KEY] * 12 / CLASSES - place.key - phrase.tuning
    runs, heard = path[:, [FIRST_FRAME, STOP_FRAME]] / RATE, place.excerpt
    expected = phrase.notes[:, PITCH] + keys
    return Pairing.of(phrase.notes, expected, runs, heard.pitches, heard.weights), float(
        keys.mean()
    )


def _transposition(phrase: Phrase, pairing: Pairing, key: float, track_tuning: float) -> float:
    semitones = -(pairing.semitones_above_line(key) + track_tuning)
    return semitones if phrase.melody.has_octaves else within_tritone(semitones)


def _fit_features(best: PhraseFit, others: list[PhraseFit], pairing: Pairing) -> dict[str, float]:
    """A song repeats its tune, so a second place that fits nearly as well speaks for the first."""
    phrase = best.place.phrase
    repeat = max((fit.fit for fit in others if fit.place.key == best.place.key), default=-np.inf)
    root_weight = float(np.sqrt(phrase.weights.sum()))
    features = {
        "fit": best.fit,
        "fit_per_note": best.fit / root_weight,
        "root_weight": root_weight,
        "scan_gain": best.place.scan_gain,
        "repeat": max(repeat - best.fit, -WORST_REPEAT_FIT),
        "odd_tempo": float(np.log(best.stretch)) ** 2,
        "agreeing": float(pairing.agrees.mean()),
        "in_one_octave": _share_in_one_octave(pairing),
    }
    if phrase.melody.source == "written":
        features["has_rhythm"] = float(phrase.melody.has_rhythm)
        features["in_one_octave"] = features["in_one_octave"] if phrase.melody.has_octaves else 1.0
    return features


def _share_in_one_octave(pairing: Pairing) -> float:
    """The alignment folds octaves, so a coincidence may leap where the melody steps."""
    above = (pairing.heard - pairing.notes[:, PITCH])[pairing.agrees]
    return float(np.mean(np.abs(above - np.median(above)) < 6)) if len(above) else 0.0


def _null_fit(phrase: Phrase) -> float:
    """How well it fits synthetic tunes by chance."""
    places = scanned_places(phrase, [_background()], (1.0,), BACKGROUND_PLACES)
    return float(np.mean([max(fit.fit, 0) for fit in best_fits(places, finalists=0)]))


@cache
def _background() -> IndexSegment:
    lines = background_notes()
    lines = lines[:: len(lines) // BACKGROUND_LINES]
    tracks = (TrackFeatures(notes, [], True, salience=salience_of_notes(notes)) for notes in lines)
    return SalienceMatcher().segment_of({str(i): track for i, track in enumerate(tracks)})
