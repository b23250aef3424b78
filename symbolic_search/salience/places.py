"""Find the places in recordings that fit a phrase: by the scan, then by the soft edit distance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from songsearch._symbolic_search.melody.linear_scan import best_of_each
from songsearch._symbolic_search.salience.gains import Gains, gains_of
from songsearch._symbolic_search.salience.index import (
    SCAN_RATE,
    STEPS_PER_NAT,
    SalienceExcerpt,
    excerpt,
)
from songsearch._symbolic_search.salience.phrase import CLASSES, Phrase
from songsearch._symbolic_search.salience.scan import scan
from songsearch._symbolic_search.salience.soft_edit import Alignment, best_alignment, best_score
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.salience import SALIENCE_RATE

STEP = 2  # frames of a salience to one that is aligned
RATE = SALIENCE_RATE / STEP
MOST_PLACES_PER_TRACK = 3  # at one tempo, so that a long recording leaves room for others
SAME_END_SECONDS = 1.5
SPARE_SHARE = 1.3  # of a phrase's length, and
SPARE_SECONDS = 1.2  # on each side, that are cut out for it
FINER_STRETCHES = (0.86, 0.93, 1.08, 1.16)  # around the scan's
ODD_TEMPO_NATS = 1.5  # for the squared logarithm of a stretch, beside a fit


@dataclass(frozen=True)
class Place:
    """Where the scan ends a phrase in a track."""

    phrase: Phrase
    segment: IndexSegment
    track: int
    end: float  # seconds
    key: int  # the phrase's semitones above the track, from 0 to 11
    stretch: float  # how many times as long the track takes as the phrase at its usual tempo
    scan_gain: float  # nats a frame

    @property
    def track_id(self) -> str:
        return str(self.segment.ids[self.track])

    @property
    def seconds(self) -> float:
        return self.stretch * float(self.phrase.seconds.sum())

    @cached_property
    def excerpt(self) -> SalienceExcerpt:
        start = self.end - SPARE_SHARE * self.seconds - SPARE_SECONDS
        return excerpt(self.segment, self.track, start, self.end + SPARE_SECONDS)

    @cached_property
    def gains(self) -> Gains:
        heard = self.excerpt
        return gains_of(heard.pitches, heard.weights, STEP, CLASSES, self.phrase.gain_model)


@dataclass(frozen=True)
class PhraseFit:
    """A phrase aligned at a place."""

    place: Place
    stretch: float
    fit: float  # the nats earned, over the root of the phrase's weight

    @classmethod
    def of(cls, place: Place, stretch: float) -> "PhraseFit":
        phrase = place.phrase
        line = phrase.template(place.key, RATE * stretch)
        score = best_score(place.gains, line, phrase.keys, phrase.costs, local=False)
        return cls(place, stretch, score / float(np.sqrt(phrase.weights.sum())))

    @property
    def score(self) -> float:
        return self.fit - ODD_TEMPO_NATS * float(np.log(self.stretch)) ** 2

    def refined(self) -> "PhraseFit":
        others = (PhraseFit.of(self.place, self.stretch * factor) for factor in FINER_STRETCHES)
        return max(self, *others, key=lambda fit: fit.score)

    def alignment(self) -> Alignment:
        phrase = self.place.phrase
        line = phrase.template(self.place.key, RATE * self.stretch)
        return best_alignment(self.place.gains, line, phrase.keys, phrase.costs, local=False)


def scanned_places(
    phrase: Phrase, segments: list[IndexSegment], stretches: tuple[float, ...], count: int
) -> list[Place]:
    """The best `count` at each of `stretches`, less those that a better one already has."""
    places = [place for each in stretches for place in _best_at(phrase, segments, each, count)]
    kept: dict[tuple[str, int], list[Place]] = {}
    for place in sorted(places, key=lambda place: -place.scan_gain):
        alike = kept.setdefault((place.track_id, place.key), [])
        if all(abs(place.end - other.end) > SAME_END_SECONDS for other in alike):
            alike.append(place)
    return [place for alike in kept.values() for place in alike]


def _best_at(
    phrase: Phrase, segments: list[IndexSegment], stretch: float, count: int
) -> list[Place]:
    classes, warp_costs = phrase.scan_rows(stretch)
    places = []
    for segment in segments:
        arrays, taken = segment.arrays, dict[int, int]()
        at_each_frame, keys = scan(arrays["costs"], classes, warp_costs)
        costs, ends = best_of_each(at_each_frame, arrays["blocks"])
        allowed = np.flatnonzero(segment.mask[arrays["block_tracks"]])
        for row in allowed[np.argsort(costs[allowed], kind="stable")]:
            track = int(arrays["block_tracks"][row])
            if sum(taken.values()) == count:
                break
            if taken.get(track, 0) < MOST_PLACES_PER_TRACK:
                taken[track] = taken.get(track, 0) + 1
                end = float(ends[row] + 1 - arrays["scan_starts"][track]) / SCAN_RATE
                gain = float(-costs[row] / STEPS_PER_NAT / len(classes))
                places.append(
                    Place(phrase, segment, track, end, int(keys[ends[row]]), stretch, gain)
                )
    return sorted(places, key=lambda place: -place.scan_gain)[:count]


def best_fits(places: list[Place], finalists: int) -> list[PhraseFit]:
    """The best `finalists`, the best first, each at its best tempo; then the rest."""
    fits = sorted(
        (PhraseFit.of(place, place.stretch) for place in places), key=lambda fit: -fit.score
    )
    refined = sorted((fit.refined() for fit in fits[:finalists]), key=lambda fit: -fit.score)
    return refined + fits[finalists:]
