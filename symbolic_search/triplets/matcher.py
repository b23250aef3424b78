"""Find polyphonic music by its notes: these very ones, or the same in any key and tempo."""

from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.matcher import Evidence, Match, Matcher, Step
from songsearch._symbolic_search.melody.lines import is_polyphonic
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures
from songsearch._symbolic_search.triplets.hashes import (
    ONSET,
    PITCH,
    Candidate,
    index_points,
    points,
    vote,
)
from songsearch._symbolic_search.triplets.verification import Pairing, pair_notes
from songsearch._transcribe.core.notes import Floats, make_notes

CANDIDATE_TRACKS = 30
EXACT_QUERY_SECONDS = 120  # that are used
LOOSE_QUERY_SECONDS = 20
FEW_NOTES = 5  # added to every count, so that a handful by chance is no match
NOTES_PER_SHORT_TRACK = 400
LAST_NOTE_SECONDS = 1


@dataclass(frozen=True, kw_only=True)
class TripletMatch(Match):
    heard: Floats  # the query's points
    pairing: Pairing

    def alignment(self) -> list[Step]:
        theirs, steps = self.pairing.candidate.points, []
        for note, partner in zip(self.heard, self.pairing.partners, strict=True):
            if partner < 0:
                steps.append(Step("insertion", [_point(note)], []))
            else:
                steps.append(Step("match", [_point(note)], [_point(theirs[partner])]))
        return steps


class TripletMatcher(Matcher[Candidate, TripletMatch]):
    index_name = "triplets"

    def __init__(self, *, any_key_and_tempo: bool) -> None:
        self.name = "passages" if any_key_and_tempo else "notes"
        self._loose = any_key_and_tempo

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        # A single written line is the melody matcher's job, but it still counts in the size prior.
        notes = [
            t.notes if t.is_recording or is_polyphonic(t.notes, t.lines) else make_notes()
            for t in tracks
        ]
        indexed = np.array([len(track.notes) > 0 for track in tracks])
        return index_points(list(map(points, notes))) | {"indexed": indexed}

    def accepts(self, query: Query, options: Options) -> bool:
        return not options.strict and len(self._busiest_stretch(query)) >= 3

    def shortlist(
        self, query: Query, segments: list[IndexSegment], options: Options
    ) -> list[Candidate]:
        count = max(CANDIDATE_TRACKS, options.top)
        return vote(self._busiest_stretch(query), segments, count, self._loose)

    def rerank(
        self, query: Query, candidates: list[Candidate], options: Options
    ) -> list[TripletMatch]:
        heard = self._busiest_stretch(query)
        pairings = [pair_notes(heard, candidate, self._loose) for candidate in candidates]
        pairings.sort(key=lambda pairing: -pairing.log_likelihood_ratio)
        first = 0 if query.is_audio else query.notes["onset"].min()
        last = query.notes["offset"].max()
        return [
            TripletMatch(
                track_id=pairing.candidate.track_id,
                matcher=self.name,
                score=pairing.log_likelihood_ratio,
                evidence=self._evidence(heard, pairing),
                start=max(0.0, pairing.offset + pairing.tempo * first),
                end=min(
                    pairing.offset + pairing.tempo * last,
                    float(pairing.candidate.points[-1, ONSET]) + LAST_NOTE_SECONDS,
                ),
                query_start=float(heard[0, ONSET]),
                query_end=float(heard[-1, ONSET]),
                transposition=pairing.candidate.transposition,
                tempo_ratio=pairing.tempo,
                heard=heard,
                pairing=pairing,
            )
            for pairing in pairings
        ]

    def _busiest_stretch(self, query: Query) -> Floats:
        notes = points(query.notes)
        if not len(notes):
            return notes
        seconds = LOOSE_QUERY_SECONDS if self._loose else EXACT_QUERY_SECONDS
        ends = np.searchsorted(notes[:, ONSET], notes[:, ONSET] + seconds)
        first = int(np.argmax(ends - np.arange(len(notes))))
        return notes[first : ends[first]]

    def _evidence(self, heard: Floats, pairing: Pairing) -> Evidence:
        paired = heard[pairing.partners >= 0]
        features = {
            "share": len(paired) / (len(heard) + FEW_NOTES),
            "track_share": len(paired) / (pairing.covered + FEW_NOTES),
            "notes": np.log(len(heard)),
            "likelihood_ratio": np.log1p(max(pairing.log_likelihood_ratio, 0)),
            "votes": np.log(len(pairing.candidate.votes)),
            "pitches": np.log1p(len(set(paired[:, PITCH]))),
        }
        candidate = pairing.candidate
        searched = max(candidate.searched_tracks, candidate.searched_notes / NOTES_PER_SHORT_TRACK)
        return Evidence(self.name, {k: float(v) for k, v in features.items()}, searched)


def _point(note: Floats) -> tuple[float, float]:
    return round(float(note[ONSET]), 3), float(note[PITCH])
