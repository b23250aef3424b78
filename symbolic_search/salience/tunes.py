"""Name the tune that a room is playing: a query's lead salience against the catalogue's lines.

A rough reading of the salience shortlists places, as for a hum. The salience itself ranks them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from songsearch._symbolic_search.matcher import Evidence, Match, Matcher, Step
from songsearch._symbolic_search.melody.chance import background
from songsearch._symbolic_search.melody.evidence import query_features
from songsearch._symbolic_search.melody.index import index_lines
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, PITCH
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.shortlist import shortlist
from songsearch._symbolic_search.melody.strings import within_tritone
from songsearch._symbolic_search.query import Melody, Options, Query
from songsearch._symbolic_search.salience.pairing import Pairing
from songsearch._symbolic_search.salience.soft_edit import (
    FIRST_FRAME,
    NOTE,
    STOP_FRAME,
)
from songsearch._symbolic_search.salience.tune_fits import (
    LeadShortlist,
    TuneFit,
    aligned,
    best_fits,
)
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures
from songsearch._transcribe.core import salience
from songsearch._transcribe.core.salience import SALIENCE_RATE, lead_weights

FINALIST_PLACES = 20
BACKGROUND_SURVIVORS = 10
BACKGROUND_FITS = 3  # the best ones, which are averaged
FEWEST_PAIRED_NOTES = 3
SAME_TUNE_SHARE = 0.5  # of its best score, from which a window still holds a tune
SCORE_FLOOR_NATS = 10  # keeps the logarithm of no fit finite


@dataclass(frozen=True, kw_only=True)
class TuneMatch(Match):
    shortlisted: LeadShortlist
    window: int
    pairing: Pairing

    def alignment(self) -> list[Step]:
        return self.pairing.steps(line_is_query=False, origin=self.shortlisted.lead.start)

    def repeats(self) -> list[float]:
        return self.shortlisted.found.repeats(self.window, self.pairing.notes)


class TuneMatcher(Matcher[LeadShortlist, TuneMatch]):
    name = "tune"
    index_name = MelodyMatcher.index_name

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        return index_lines(tracks)

    def accepts(self, query: Query, options: Options) -> bool:
        return options.is_plain and bool(query.leads)

    def settles_scores(self, query: Query) -> bool:
        """A longer query may hold other pieces too."""
        return len(query.leads) == 1

    def shortlist(
        self, query: Query, segments: list[IndexSegment], options: Options
    ) -> list[LeadShortlist]:
        return [
            LeadShortlist(lead, shortlist(_without_octaves(lead.melody), segments, options))
            for lead in query.leads
        ]

    def rerank(
        self, query: Query, candidates: list[LeadShortlist], options: Options
    ) -> list[TuneMatch]:
        by_window = [list(self._matches(each, len(candidates), options.top)) for each in candidates]
        return sorted(_with_whole_spans(by_window), key=lambda match: -match.score)

    def _matches(self, shortlisted: LeadShortlist, windows: int, top: int) -> Iterator[TuneMatch]:
        found, lead = shortlisted.found, shortlisted.lead
        fits = best_fits(shortlisted, max(FINALIST_PLACES, top))
        if not fits:
            return
        in_background = shortlist(found.melody, [background()], Options(1), BACKGROUND_SURVIVORS)
        by_chance = best_fits(replace(shortlisted, found=in_background), BACKGROUND_FITS)
        about_query = {
            "null_score": _log_score(np.mean([fit.score for fit in by_chance])),
            "ceiling": _log_score(shortlisted.gains.by_frame.max(axis=0).clip(min=0).sum()),
        }
        searched = windows * sum(int(segment.mask.sum()) for segment in found.segments)
        for fit in fits[:top]:
            pairing = _paired(shortlisted, fit)
            notes = pairing.notes
            if len(notes) < FEWEST_PAIRED_NOTES:
                continue
            key = pairing.semitones_above_line(fit.key + shortlisted.tuning)
            line = found.lines[fit.window]
            features = about_query | query_features(notes)
            features |= {
                "score": _log_score(fit.score),
                "behind": _log_score(fits[0].score) - _log_score(fit.score),
                "seconds": float(np.log1p(pairing.ends[-1] - pairing.starts[0])),
                "agreeing": float(pairing.agrees.mean()),
                "odd_tempo": float(np.log(fit.tempo)) ** 2,
                "in_written_key": float(fit.key == 0),
                "line_prior": float(np.log(line["prior"])),
                "is_recording": float(line["is_recording"]),
            }
            yield TuneMatch(
                track_id=str(found.track_ids[fit.window]),
                matcher=self.name,
                score=fit.score,
                evidence=Evidence(self.name, features, searched),
                start=float(notes[0, ONSET]),
                end=float(notes[-1, ONSET] + notes[-1, DURATION]),
                query_start=lead.start + float(pairing.starts[0]),
                query_end=lead.start + float(pairing.ends[-1]),
                transposition=key,
                tempo_ratio=1 / pairing.stretch,
                shortlisted=shortlisted,
                window=fit.window,
                pairing=pairing,
            )


def _paired(shortlisted: LeadShortlist, fit: TuneFit) -> Pairing:
    path, first = aligned(shortlisted, fit).path, shortlisted.found.windows[fit.window, 0]
    notes, heard = shortlisted.found.notes[first + path[:, NOTE]], shortlisted.lead.salience
    return Pairing.of(
        notes,
        np.rint(notes[:, PITCH]) + fit.key + shortlisted.tuning,
        path[:, [FIRST_FRAME, STOP_FRAME]] / SALIENCE_RATE,
        heard[..., salience.PITCH],
        lead_weights(heard),
    )


def _without_octaves(melody: Melody) -> Melody:
    """Each note becomes the nearest to the last, since players may be octaves apart."""
    line = melody.readings[0].copy()
    line[1:, PITCH] = line[0, PITCH] + within_tritone(np.diff(line[:, PITCH])).cumsum()
    return replace(melody, readings=(line,), has_octaves=False)


def _log_score(nats: float | np.floating) -> float:
    return float(np.log(SCORE_FLOOR_NATS + nats))


def _with_whole_spans(by_window: list[list[TuneMatch]]) -> Iterator[TuneMatch]:
    """A track that comes first in several windows in a row lies in all of them."""
    firsts = [matches[0] for matches in by_window if matches]
    for _, group in groupby(firsts, lambda match: match.track_id):
        run = list(group)
        least = SAME_TUNE_SHARE * max(match.score for match in run)
        clear = [match for match in run if match.score >= least]
        for match in run:
            yield replace(match, query_start=clear[0].query_start, query_end=clear[-1].query_end)
    for matches in by_window:
        yield from matches[1:]
