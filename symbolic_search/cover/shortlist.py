"""The index of chroma and its embeddings, and the tracks in it that are worth aligning."""

from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.embedding import DIMENSIONS, HOP, SHINGLE, shingle_vectors
from songsearch._symbolic_search.segments import Arrays, IndexSegment, starts_of
from songsearch._transcribe.core.chroma import no_chroma
from songsearch._transcribe.core.notes import Floats

SHORTEST_FRAMES = 20  # ten seconds
LONGEST_FRAMES = 1250  # ten minutes
FAINTEST_ACTIVATION = 0.2
ASKED_SHINGLES = 24  # of a query, which are looked up
BEST_SHINGLES = 4  # of those, which count
SAMPLED_TRACKS = 500  # that tell how close a shingle is to everything


@dataclass(frozen=True)
class ChromaProfile:
    """A piece's chroma as it is compared."""

    contrasts: Floats  # (frames, VIEWS, 12)
    vectors: Floats  # (shingles, DIMENSIONS)
    null_score: float

    @classmethod
    def of(cls, chroma: Floats) -> "ChromaProfile":
        contrasts = qmax.contrasts(chroma)
        return cls(contrasts, shingle_vectors(contrasts), null_score(contrasts))

    @classmethod
    def stored(cls, segment: IndexSegment, track: int) -> "ChromaProfile":
        arrays = segment.arrays
        frames = slice(*arrays["starts"][track : track + 2])
        shingles = slice(*arrays["shingles"][track : track + 2])
        contrasts = arrays["contrasts"][frames].astype(np.float32)
        return cls(contrasts, arrays["vectors"][shingles], float(arrays["null_scores"][track]))


@dataclass(frozen=True)
class Candidate:
    query: ChromaProfile
    track_id: str
    contrasts: Floats  # the part of the track that is aligned
    first_frame: int
    null_score: float
    nearness: float  # the cosine of the closest shingles
    searched_tracks: int


def is_usable(chroma: Floats) -> bool:
    return len(chroma) >= SHORTEST_FRAMES and bool(chroma.max() > FAINTEST_ACTIVATION)


def null_score(contrasts: Floats) -> float:
    """The log Qmax score of a piece's middle against itself, reversed or out of key."""
    most = LONGEST_FRAMES // 2
    middle = contrasts[max(len(contrasts) - most, 0) // 2 :][:most]
    decoys = (middle[::-1], 0), (middle[::-1], 5), (middle, 2), (middle, 3)
    scores = [qmax.best_key(middle, decoy, [key])[0] for decoy, key in decoys]
    return float(np.log1p(np.mean(scores)))


def index_versions(chromas: list[Floats]) -> Arrays:
    nothing = ChromaProfile(no_chroma(), np.zeros((0, DIMENSIONS), np.float32), 0)
    profiles = [ChromaProfile.of(chroma) if is_usable(chroma) else nothing for chroma in chromas]
    return {
        "indexed": np.array([each is not nothing for each in profiles]),
        "contrasts": np.concatenate([each.contrasts for each in profiles], dtype=np.float16),
        "starts": starts_of([len(each.contrasts) for each in profiles]),
        "vectors": np.concatenate([each.vectors for each in profiles]),
        "shingles": starts_of([len(each.vectors) for each in profiles]),
        "null_scores": np.array([each.null_score for each in profiles]),
    }


def nearest(query: ChromaProfile, segments: list[IndexSegment], count: int) -> list[Candidate]:
    """The tracks whose shingles come closest to some of the query's."""
    asked = query.vectors[:: -(-len(query.vectors) // ASKED_SHINGLES)]
    closest, places = [], []
    for segment in segments:
        indexed = np.flatnonzero(segment.arrays["indexed"])
        cosines = asked @ segment.arrays["vectors"].T
        best = np.maximum.reduceat(cosines, segment.arrays["shingles"][indexed], axis=1)
        closest.append(best[:, segment.mask[indexed]])
        places += [(segment, track) for track in indexed[segment.mask[indexed]].tolist()]
    if not places:
        return []
    cosines = merits = np.hstack(closest)
    if len(places) > count:  # a shingle that is close to everything says little
        sample = cosines[:, :: len(places) // SAMPLED_TRACKS + 1]
        merits = cosines - np.median(sample, axis=1, keepdims=True)
    candidates = []
    for i in np.argsort(-_mean_of_best(merits), kind="stable")[:count]:
        segment, track = places[i]
        first, contrasts = _closest_part(segment, track, asked)
        candidates.append(
            Candidate(
                query,
                str(segment.ids[track]),
                contrasts,
                first,
                null_score=float(segment.arrays["null_scores"][track]),
                nearness=float(_mean_of_best(cosines[:, i])),
                searched_tracks=len(places),
            )
        )
    return candidates


def _mean_of_best(cosines: Floats) -> Floats:
    return np.sort(cosines, axis=0)[-BEST_SHINGLES:].mean(axis=0)


def _closest_part(segment: IndexSegment, track: int, asked: Floats) -> tuple[int, Floats]:
    """Of a long track, the first frame and the contrasts around its closest shingle."""
    arrays, first = segment.arrays, 0
    start, end = arrays["starts"][track : track + 2]
    if end - start > LONGEST_FRAMES:
        vectors = arrays["vectors"][slice(*arrays["shingles"][track : track + 2])]
        middle = HOP * int((asked @ vectors.T).max(axis=0).argmax()) + SHINGLE // 2
        first = int(np.clip(middle - LONGEST_FRAMES // 2, 0, end - start - LONGEST_FRAMES))
    return first, arrays["contrasts"][start:end][first : first + LONGEST_FRAMES].astype(np.float32)
