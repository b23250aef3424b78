"""Find a melody anywhere in any line, in any key and tempo, mistakes and all.

Hashes and a vectorised scan shortlist, the full edit distance ranks, and the sung contour reranks.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from songsearch._symbolic_search.matcher import Match, Matcher, Step
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.costs import edit_costs
from songsearch._symbolic_search.melody.evidence import melody_evidence
from songsearch._symbolic_search.melody.index import index_lines
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, PITCH
from songsearch._symbolic_search.melody.ranking import FINALIST_TRACKS, rank
from songsearch._symbolic_search.melody.shortlist import Shortlist, shortlist
from songsearch._symbolic_search.melody.strings import within_tritone
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Floats

IN_TUNE_SEMITONES = 0.8


@dataclass(frozen=True, kw_only=True)
class MelodyMatch(Match):
    shortlist: Shortlist
    window: int  # its row in the shortlist
    passage: Floats  # the notes of the track that were matched
    weights: Weights

    def alignment(self) -> list[Step]:
        melody = self.shortlist.melody
        first, last, end = self.shortlist.windows[self.window]
        sung, line = melody.readings[0], self.shortlist.notes[first:last]
        compared = self.shortlist.compared_notes[first:last]
        _, path = edit.best_path(sung, compared, end - first, edit_costs(melody, self.weights))
        return [self._step(sung[i0:i1], line[j0:j1]) for i0, i1, j0, j1 in path]

    def repeats(self) -> list[float]:
        return self.shortlist.repeats(self.window, self.passage)

    def _step(self, ours: Floats, theirs: Floats) -> Step:
        if len(ours) == len(theirs) == 1:
            operation = "match" if self._in_tune(ours[0], theirs[0]) else "substitution"
        elif not len(ours) or not len(theirs):
            operation = "insertion" if len(ours) else "deletion"
        elif len(ours) == len(theirs):
            operation = "swap"
        else:
            operation = "fragmentation" if len(ours) > len(theirs) else "consolidation"
        return Step(operation, _points(ours), _points(theirs))

    def _in_tune(self, ours: Floats, theirs: Floats) -> bool:
        if self.transposition is None:
            return True
        error = ours[PITCH] - theirs[PITCH] - self.transposition
        if not self.shortlist.melody.has_octaves:
            error = within_tritone(error)
        return bool(abs(error) < IN_TUNE_SEMITONES)


class MelodyMatcher(Matcher[Shortlist, MelodyMatch]):
    name = index_name = "melody"

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        return index_lines(tracks)

    def accepts(self, query: Query, options: Options) -> bool:
        return bool(query.melodies)

    def shortlist(
        self, query: Query, segments: list[IndexSegment], options: Options
    ) -> list[Shortlist]:
        """One for each phrase."""
        return [shortlist(melody, segments, options) for melody in query.melodies]

    def rerank(
        self, query: Query, candidates: list[Shortlist], options: Options
    ) -> list[MelodyMatch]:
        matches = [
            m for found in candidates for m in self._matches(found, len(candidates), options)
        ]
        return sorted(matches, key=lambda match: -match.score)

    def _matches(self, found: Shortlist, phrases: int, options: Options) -> Iterator[MelodyMatch]:
        melody, line = found.melody, found.melody.readings[0]
        ranking = rank(found, options.weights, max(FINALIST_TRACKS, options.top))
        if not len(ranking.windows):
            return
        evidence = (
            [] if options.strict else melody_evidence(found, ranking, options.weights, phrases)
        )
        for i, (window, score) in enumerate(zip(ranking.windows, ranking.scores, strict=True)):
            first, last, key, tempo = ranking.reports[
                i, [edit.FIRST, edit.LAST, edit.KEY, edit.TEMPO]
            ].tolist()
            passage = found.notes[found.windows[window, 0] :][int(first) : int(last) + 1]
            key = key if melody.has_octaves else within_tritone(key)
            yield MelodyMatch(
                track_id=str(found.track_ids[window]),
                matcher=self.name,
                score=float(score),
                evidence=evidence[i] if evidence else None,
                start=float(passage[0, ONSET]),
                end=float(passage[-1, ONSET] + passage[-1, DURATION]),
                query_start=float(line[0, ONSET]),
                query_end=float(line[-1, ONSET] + line[-1, DURATION]),
                transposition=key if melody.has_intervals else None,
                tempo_ratio=tempo if melody.has_rhythm else None,
                shortlist=found,
                window=window,
                passage=passage,
                weights=options.weights,
            )


def _points(notes: Floats) -> list[tuple[float, float]]:
    return [
        (round(onset, 3), round(pitch, 2)) for onset, pitch in notes[:, [ONSET, PITCH]].tolist()
    ]
