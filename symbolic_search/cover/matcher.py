"""Find other renditions of a piece by their harmony, lead and bass.

Shingle vectors prune the catalogue, and the rest is aligned. A repetitive piece aligns well with
anything, so each has its luck measured: how well it aligns with itself reversed or out of key.
"""

from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.embedding import DIMENSIONS, HOP, SHINGLE, shingle_vectors
from songsearch._symbolic_search.fitted import confidences, weighted_sum
from songsearch._symbolic_search.matching import (
    Arrays,
    IndexSegment,
    Match,
    Query,
    Step,
    TrackFeatures,
    starts_of,
)
from songsearch._transcribe.core.chroma import CHROMA_RATE, LEAD, no_chroma
from songsearch._transcribe.core.notes import Floats

SHORTEST, LONGEST = 20, 1250  # frames that are aligned: from ten seconds to ten minutes
ALIGNED, ALIGNED_CELLS = 80, 25e6  # tracks: at least so many, and more while they are this small
MOST_ALIGNED, TRACED = 400, 10
ASKED_SHINGLES, BEST_SHINGLES = 24, 4  # of a query: those looked up, and those that count


@dataclass(frozen=True)
class Rendition:
    """A harmony with all that is derived from it."""

    contrasts: Floats
    vectors: Floats
    null_score: float

    @classmethod
    def of(cls, chroma: Floats) -> "Rendition":
        contrasts = qmax.contrasts(chroma)
        return cls(contrasts, shingle_vectors(contrasts), null_score(contrasts))


@dataclass(frozen=True)
class Candidate:
    track_id: str
    contrasts: Floats  # the part of the track that is aligned
    first: int  # its first frame
    null_score: float
    nearness: float  # of the shingles


@dataclass(frozen=True)
class Candidates:
    query: Rendition
    tracks: list[Candidate]
    searched: int


def null_score(contrasts: Floats) -> float:
    some = contrasts[max(len(contrasts) - LONGEST // 2, 0) // 2 :][: LONGEST // 2]
    decoys = (some[::-1], 0), (some[::-1], 5), (some, 2), (some, 3)
    return float(np.log1p(np.mean([qmax.best_key(some, d, [key])[0] for d, key in decoys])))


def rendition_on(segment: IndexSegment, track: int) -> Rendition:
    arrays = segment.arrays
    frames, shingles = (slice(*arrays[name][track : track + 2]) for name in ("starts", "shingles"))
    contrasts = arrays["contrasts"][frames].astype(np.float32)
    return Rendition(contrasts, arrays["vectors"][shingles], float(arrays["luck"][track]))


class VersionMatcher:
    name = index_name = "harmony"
    takes = "chroma"

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        nothing = Rendition(no_chroma(), np.zeros((0, DIMENSIONS), np.float32), 0)
        made = [Rendition.of(t.chroma) if _usable(t.chroma) else nothing for t in tracks]
        return {
            "indexed": np.array([each is not nothing for each in made]),
            "contrasts": np.concatenate([each.contrasts for each in made], dtype=np.float16),
            "starts": starts_of([len(each.contrasts) for each in made]),
            "vectors": np.concatenate([each.vectors for each in made]),
            "shingles": starts_of([len(each.vectors) for each in made]),
            "luck": np.array([each.null_score for each in made]),
        }

    def shortlist(self, query: Query, segments: list[IndexSegment]) -> Candidates | None:
        if query.strict or not _usable(query.chroma):
            return None
        chroma = query.chroma[:LONGEST]
        usual = np.mean([len(s.arrays["contrasts"]) / s.arrays["indexed"].sum() for s in segments])
        count = np.clip(ALIGNED_CELLS / len(chroma) / usual, ALIGNED, MOST_ALIGNED)
        return nearest(Rendition.of(chroma), segments, max(int(count), query.top))

    def aligned(self, found: Candidates) -> tuple[list[tuple[Candidate, int]], Arrays]:
        """Each candidate with its key, best first, and what its confidence rests on."""
        ours, tracks = found.query.contrasts[:LONGEST], found.tracks
        scores, keys = np.array(
            [
                qmax.best_key(
                    ours, each.contrasts, qmax.optimal_transpositions(ours, each.contrasts)
                )
                for each in tracks
            ]
        ).T
        ones, length = np.ones(len(tracks)), np.log(len(ours))
        their_lengths = np.log([len(each.contrasts) for each in tracks])
        features = {
            "bias": ones,
            "score": np.log1p(scores),
            "nearness": np.array([each.nearness for each in tracks]),
            "luck": found.query.null_score + np.array([each.null_score for each in tracks]),
            "shorter": np.minimum(length, their_lengths),
            "longer": np.maximum(length, their_lengths),
            "size": ones * np.log(found.searched),
        }
        order = np.argsort(-weighted_sum("harmony_confidence", features), kind="stable")
        return [(tracks[i], int(keys[i])) for i in order], {
            k: v[order] for k, v in features.items()
        }

    def score(self, query: Query, shortlist: Candidates | None) -> list[Match]:
        if not shortlist or not shortlist.tracks:
            return []
        ranked, features = self.aligned(shortlist)
        ours, matches = shortlist.query.contrasts[:LONGEST], []
        sure = confidences("harmony_confidence", features)[: max(query.top, TRACED)]
        for (candidate, key), confidence in zip(ranked, sure, strict=False):
            passage = qmax.best_passage(qmax.gains(ours, candidate.contrasts, key), key)
            start, end = passage.seconds[:, 1] + candidate.first / CHROMA_RATE
            matches.append(
                Match(
                    candidate.track_id, self.name, "piece", passage.score, float(confidence),
                    float(start), float(end), key, passage.tempo, (passage, candidate, ours),
                )
            )  # fmt: skip
        return matches

    def explain(self, query: Query, match: Match) -> list[Step]:
        """Along the path, the pitch class that leads on each side, written above middle C."""
        passage, candidate, ours = match.evidence
        steps = []
        for i, j in passage.path.tolist():
            a, b = int(ours[i, LEAD].argmax()), int(candidate.contrasts[j, LEAD].argmax())
            steps.append(
                Step(
                    "substitution" if (a - b - passage.transposition) % 12 else "match",
                    [(round(i / CHROMA_RATE, 2), 60.0 + a)],
                    [(round((j + candidate.first) / CHROMA_RATE, 2), 60.0 + b)],
                )
            )
        return steps


def _usable(chroma: Floats) -> bool:
    return len(chroma) >= SHORTEST and bool(chroma.max() > 0.2)


def nearest(query: Rendition, segments: list[IndexSegment], count: int) -> Candidates:
    """The tracks whose shingles come closest to some of the query's."""
    asked = query.vectors[:: -(-len(query.vectors) // ASKED_SHINGLES)]
    closest, places = [], []
    for number, segment in enumerate(segments):
        held = np.flatnonzero(segment.arrays["indexed"])
        cosines = asked @ segment.arrays["vectors"].T
        best = np.maximum.reduceat(cosines, segment.arrays["shingles"][held], axis=1)
        closest.append(best[:, segment.mask[held]])
        places += [(number, track) for track in held[segment.mask[held]].tolist()]
    if not places:
        return Candidates(query, [], 0)
    cosines = np.hstack(closest)
    # A shingle that is close to everything says little.
    usual = np.median(cosines[:, :: len(places) // 500 + 1], axis=1, keepdims=True)
    merit = np.sort(cosines - usual * (len(places) > count), axis=0)[-BEST_SHINGLES:].mean(axis=0)
    tracks = []
    for i in np.argsort(-merit, kind="stable")[:count]:
        segment, track = segments[places[i][0]], places[i][1]
        nearness = float(np.sort(cosines[:, i])[-BEST_SHINGLES:].mean())
        tracks.append(_candidate(segment, track, asked, nearness))
    return Candidates(query, tracks, len(places))


def _candidate(segment: IndexSegment, track: int, asked: Floats, nearness: float) -> Candidate:
    """Of a long track, the part around its closest shingle."""
    arrays, first = segment.arrays, 0
    start, end = arrays["starts"][track : track + 2]
    if end - start > LONGEST:
        vectors = arrays["vectors"][slice(*arrays["shingles"][track : track + 2])]
        middle = HOP * int((asked @ vectors.T).max(axis=0).argmax()) + SHINGLE // 2
        first = int(np.clip(middle - LONGEST // 2, 0, end - start - LONGEST))
    contrasts = arrays["contrasts"][start:end][first : first + LONGEST].astype(np.float32)
    return Candidate(str(segment.ids[track]), contrasts, first, arrays["luck"][track], nearness)
