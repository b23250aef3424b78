"""Find other versions of a piece by their chroma: chords, lead and bass.

Embeddings prune the catalogue, and the rest is aligned by Qmax. A repetitive piece aligns well with
anything, so each has a null score: how well it aligns with itself reversed or out of key.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.shortlist import (
    LONGEST_FRAMES,
    Candidate,
    ChromaProfile,
    index_versions,
    is_usable,
    nearest,
)
from songsearch._symbolic_search.decision import log_odds
from songsearch._symbolic_search.matcher import Evidence, Match, Matcher, Step
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures
from songsearch._transcribe.core.chroma import CHROMA_RATE, LEAD

FEWEST_ALIGNED_TRACKS = 80
MOST_ALIGNED_TRACKS = 400
ALIGNED_CELLS = 25e6  # more tracks are aligned while they are this small in all
MIDDLE_C = 60.0


@dataclass(frozen=True)
class Aligned:
    candidate: Candidate
    transposition: int
    evidence: Evidence


@dataclass(frozen=True, kw_only=True)
class CoverMatch(Match):
    candidate: Candidate
    passage: qmax.Passage

    def alignment(self) -> list[Step]:
        """Along the path, the pitch class that leads on each side, written above middle C."""
        candidate, steps = self.candidate, []
        for i, j in self.passage.path.tolist():
            ours = int(candidate.query.contrasts[i, LEAD].argmax())
            theirs = int(candidate.contrasts[j, LEAD].argmax())
            steps.append(
                Step(
                    "substitution"
                    if (ours - theirs - self.passage.transposition) % 12
                    else "match",
                    [(round(i / CHROMA_RATE, 2), MIDDLE_C + ours)],
                    [(round((j + candidate.first_frame) / CHROMA_RATE, 2), MIDDLE_C + theirs)],
                )
            )
        return steps


class CoverMatcher(Matcher[Candidate, CoverMatch]):
    name = index_name = "harmony"

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        return index_versions([track.chroma for track in tracks])

    def accepts(self, query: Query, options: Options) -> bool:
        return not options.strict and is_usable(query.chroma)

    def shortlist(
        self, query: Query, segments: list[IndexSegment], options: Options
    ) -> list[Candidate]:
        chroma = query.chroma[:LONGEST_FRAMES]
        frames = np.mean([len(s.arrays["contrasts"]) / s.arrays["indexed"].sum() for s in segments])
        affordable = ALIGNED_CELLS / len(chroma) / frames
        count = int(np.clip(affordable, FEWEST_ALIGNED_TRACKS, MOST_ALIGNED_TRACKS))
        return nearest(ChromaProfile.of(chroma), segments, max(count, options.top))

    def rerank(
        self, query: Query, candidates: list[Candidate], options: Options
    ) -> list[CoverMatch]:
        return [self._traced(aligned) for aligned in align(candidates)[: options.top]]

    def _traced(self, aligned: Aligned) -> CoverMatch:
        candidate, key = aligned.candidate, aligned.transposition
        ours = candidate.query.contrasts[:LONGEST_FRAMES]
        passage = qmax.best_passage(qmax.gains(ours, candidate.contrasts, key), key)
        start, end = passage.seconds[:, 1] + candidate.first_frame / CHROMA_RATE
        return CoverMatch(
            track_id=candidate.track_id,
            matcher=self.name,
            score=passage.score,
            evidence=aligned.evidence,
            start=float(start),
            end=float(end),
            query_start=float(passage.seconds[0, 0]),
            query_end=float(passage.seconds[1, 0]),
            transposition=key,
            tempo_ratio=passage.tempo,
            candidate=candidate,
            passage=passage,
        )


def align(candidates: list[Candidate]) -> list[Aligned]:
    """Each candidate in its best key, the likeliest version first."""
    return sorted(_aligned(candidates), key=lambda aligned: -log_odds(aligned.evidence))


def _aligned(candidates: list[Candidate]) -> Iterator[Aligned]:
    for candidate in candidates:
        ours, theirs = candidate.query.contrasts[:LONGEST_FRAMES], candidate.contrasts
        score, key = qmax.best_key(ours, theirs, qmax.optimal_transpositions(ours, theirs))
        shorter, longer = np.log(sorted((len(ours), len(theirs)))).tolist()
        features = {
            "score": float(np.log1p(score)),
            "nearness": candidate.nearness,
            "null_score": candidate.query.null_score + candidate.null_score,
            "shorter": shorter,
            "longer": longer,
        }
        yield Aligned(
            candidate, key, Evidence(CoverMatcher.name, features, candidate.searched_tracks)
        )
