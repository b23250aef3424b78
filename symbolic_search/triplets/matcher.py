"""Find polyphonic music by hashes of note triplets that vote on a time offset.

Every note anchors several triplets, so a missing note loses only some of them. A key holds the two
intervals and the time ratio in its high bits, and the anchor's pitch and the triplet's length in
its low bits: one sorted table serves a search for these very notes and one in any key and tempo.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from songsearch._symbolic_search.fitted import confidences
from songsearch._symbolic_search.matching import (
    Arrays,
    IndexSegment,
    Match,
    Query,
    Step,
    TrackFeatures,
    starts_of,
)
from songsearch._symbolic_search.melody.lines import is_polyphonic
from songsearch._symbolic_search.melody.rabin_karp import expand_ranges
from songsearch._transcribe.core.notes import Floats, Ints, Notes

LOOK_AHEAD = 32  # notes among which an anchor finds its neighbours
TRACK_NEIGHBOURS, QUERY_NEIGHBOURS = 4, 6
SHORTEST_GAP, LONGEST_GAP = 0.06, 4.0  # seconds
RATIO_BINS, LENGTH_BINS = 10, 16  # over 0 to 1; a doubling of length
PITCH_SHIFT, SHAPE_SHIFT = 7, 14  # bits
COMMON_KEY = 1500  # occurrences on a shelf beyond which a key is no clue
CANDIDATES = 30
FEWEST_VOTES = 2


@dataclass(frozen=True)
class Candidate:
    track_id: str
    notes: Floats  # the track's, as rows (onset, pitch)
    transposition: int
    tempo: float
    votes: Floats  # rows (second in the query, second in the track)
    rivals: int = 0  # tracks searched


@dataclass(frozen=True)
class Fit:
    candidate: Candidate
    tempo: float
    offset: float  # the second in the track at which the query starts
    partners: Ints  # for each query note, its note in the track, or -1
    surprise: float  # nats: how unlikely so many partners are by chance
    covered: int  # notes of the track under the query


def points(notes: Notes) -> Floats:
    """Rows (onset, whole pitch), with doubled notes once."""
    pitched = notes[~notes["is_drum"]]
    rows = np.column_stack([pitched["onset"].round(3), pitched["pitch"].round()])
    return np.unique(rows, axis=0).astype(np.float32)


def triplets(notes: Floats, neighbours: int) -> tuple[Ints, Floats, Ints]:
    """Each triplet's key without the ratio, its time ratio in bins, and its anchor."""
    onset, pitch = notes[:, 0], notes[:, 1].astype(np.int32)
    anchor = np.arange(len(notes))[:, None]
    ahead = np.searchsorted(onset, onset + SHORTEST_GAP)[:, None] + np.arange(LOOK_AHEAD)
    exists, ahead = ahead < len(notes), np.minimum(ahead, len(notes) - 1)
    gap, leap = onset[ahead] - onset[anchor], np.abs(pitch[ahead] - pitch[anchor])
    distance = np.where(exists & (gap < LONGEST_GAP) & (leap < 32), 4 * gap + leap / 4, np.inf)
    nearest = np.sort(np.argpartition(distance, neighbours)[:, :neighbours])
    second, third = (nearest[:, i] for i in np.array(list(combinations(range(neighbours), 2))).T)
    usable = np.isfinite(distance[anchor, second] + distance[anchor, third])
    usable &= gap[anchor, third] - gap[anchor, second] > SHORTEST_GAP
    a, second, third = np.nonzero(usable)[0], second[usable], third[usable]
    shape = (pitch[ahead[a, second]] - pitch[a] + 32) << 6 | pitch[ahead[a, third]] - pitch[a] + 32
    length = np.round(LENGTH_BINS * np.log2(gap[a, third] / SHORTEST_GAP)).astype(np.int32)
    keys = shape << SHAPE_SHIFT + 4 | pitch[a] << PITCH_SHIFT | length
    return keys, RATIO_BINS * gap[a, second] / gap[a, third], a


def _with_ratio(keys: Ints, ratio: Floats) -> Ints:
    return keys | ratio.astype(np.int32) << SHAPE_SHIFT


class NoteGroupMatcher:
    index_name, takes = "groups", "notes"

    def __init__(self, name: str, *, any_key_and_tempo: bool) -> None:
        self.name, self.loose = name, any_key_and_tempo
        self.tolerance = 0.09 if self.loose else 0.04  # seconds between partners
        self.longest = 20 if self.loose else 120  # seconds of a query that are used

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        # A single written line is the melody matcher's job.
        notes = [
            points(track.notes)
            if track.is_recording or is_polyphonic(track.notes, track.lines)
            else np.zeros((0, 2), np.float32)
            for track in tracks
        ]
        starts = starts_of([len(rows) for rows in notes])
        postings = [np.zeros(0, np.int64)]
        for rows, start in zip(notes, starts, strict=False):
            if len(rows):
                keys, ratio, anchor = triplets(rows, TRACK_NEIGHBOURS)
                postings.append(_with_ratio(keys, ratio).astype(np.int64) << 32 | anchor + start)
        table = np.sort(np.concatenate(postings))
        return {
            "keys": (table >> 32).astype(np.int32),
            "anchors": table.astype(np.int32),
            "notes": np.concatenate(notes),
            "starts": starts,
            "indexed": np.diff(starts) > 0,
        }

    def _heard(self, query: Query) -> Floats:
        """The query's busiest stretch."""
        notes = points(query.notes)
        ends = np.searchsorted(notes[:, 0], notes[:, 0] + self.longest)
        first = int(np.argmax(ends - np.arange(len(notes)))) if len(notes) else 0
        return notes[first : ends[first]] if len(notes) else notes

    def shortlist(self, query: Query, segments: list[IndexSegment]) -> list[Candidate]:
        heard = self._heard(query)
        if len(heard) < 3 or (self.loose and query.is_one_voice) or query.strict:
            return []
        keys, ratio, anchor = triplets(heard, QUERY_NEIGHBOURS)
        # A ratio near the edge of its bin is looked up on both sides.
        both = [np.column_stack([_with_ratio(keys, ratio + d), anchor]) for d in (-0.25, 0.25)]
        keys, anchor = np.unique(np.concatenate(both), axis=0).T
        seconds = heard[anchor, 0]
        keys, count = keys.astype(np.int32), max(CANDIDATES, query.top)
        found = [c for segment in segments for c in self._vote(keys, seconds, segment, count)]
        rivals = sum(int(segment.mask.sum()) for segment in segments)
        found.sort(key=lambda candidate: -len(candidate.votes))
        return [replace(candidate, rivals=rivals) for candidate in found[:count]]

    def _vote(
        self, keys: Ints, seconds: Floats, segment: IndexSegment, count: int
    ) -> list[Candidate]:
        arrays, length_mask = segment.arrays, (1 << PITCH_SHIFT) - 1
        low = keys >> SHAPE_SHIFT << SHAPE_SHIFT if self.loose else keys - 2
        high = low + (1 << SHAPE_SHIFT) if self.loose else keys + 3
        first, last = np.searchsorted(arrays["keys"], low), np.searchsorted(arrays["keys"], high)
        asked, rows = expand_ranges(first, np.where(last - first > COMMON_KEY, first, last))
        ours, theirs, anchors = keys[asked], arrays["keys"][rows], arrays["anchors"][rows]
        shift = (ours >> PITCH_SHIFT & 127) - (theirs >> PITCH_SHIFT & 127)
        pace = ((theirs & length_mask) - (ours & length_mask)) * self.loose
        track = np.searchsorted(arrays["starts"], anchors, side="right") - 1
        kept = segment.mask[track] & (np.abs(pace) <= LENGTH_BINS) & (np.abs(shift) <= 12)
        if not kept.any():
            return []
        shift, pace, track = shift[kept], pace[kept], track[kept]
        times = np.column_stack([seconds[asked[kept]], arrays["notes"][anchors[kept], 0]])
        middle = times[:, 1] - (times[:, 0] - seconds.mean()) * 2.0 ** (pace / LENGTH_BINS)
        cell = np.floor(middle / (1.5 if self.loose else 0.15)).astype(np.int64) + (1 << 12)
        boxes = (track << 32 | (shift + 12) << 27 | (pace + LENGTH_BINS + 2) // 5 << 24) + cell
        order = np.argsort(boxes)
        boxes = boxes[order]
        # A box counts with the next one in time, in case the truth lies between them.
        counts = np.searchsorted(boxes, boxes + 2) - np.arange(len(boxes))
        ranked = np.flatnonzero(counts >= FEWEST_VOTES)
        ranked = ranked[np.argsort(-counts[ranked], kind="stable")]
        best = ranked[np.sort(np.unique(track[order[ranked]], return_index=True)[1])]
        candidates = []
        for at in best[:count]:
            voters = order[at : at + counts[at]]
            number = track[voters[0]]
            candidates.append(
                Candidate(
                    str(segment.ids[number]),
                    arrays["notes"][arrays["starts"][number] : arrays["starts"][number + 1]],
                    int(shift[voters[0]]),
                    float(2 ** (pace[voters].mean() / LENGTH_BINS)),
                    times[voters].astype(float),
                )
            )
        return candidates

    def fits(self, query: Query, candidates: list[Candidate]) -> tuple[list[Fit], Arrays]:
        """Each candidate checked note by note, best first, and what its confidence rests on."""
        heard = self._heard(query)
        fits = sorted((self._fit(heard, c) for c in candidates), key=lambda fit: -fit.surprise)
        paired = np.array([(fit.partners >= 0).sum() for fit in fits])
        surprise = np.log1p([max(fit.surprise, 0) for fit in fits])
        return fits, {
            "bias": np.ones(len(fits)),
            "share": paired / (len(heard) + 5),
            "track_share": paired / (np.array([fit.covered for fit in fits]) + 5),
            "notes": np.full(len(fits), np.log(len(heard))),
            "surprise": surprise,
            "votes": np.log([len(fit.candidate.votes) for fit in fits]),
            "pitches": np.log1p([len(set(heard[fit.partners >= 0, 1])) for fit in fits]),
            "size": np.full(len(fits), np.log(candidates[0].rivals)),
            "behind": surprise[0] - surprise,
        }

    def _fit(self, heard: Floats, candidate: Candidate) -> Fit:
        asked, found = candidate.votes.T
        tempos = candidate.tempo * (2 ** np.linspace(-0.15, 0.15, 31) if self.loose else np.ones(1))
        offsets = np.sort(found - tempos[:, None] * asked, axis=1)
        agreeing = [np.searchsorted(row, row + self.tolerance) for row in offsets]
        row, at = np.unravel_index(np.argmax(agreeing - np.arange(len(asked))), offsets.shape)
        tempo, offset = tempos[row], np.median(offsets[row, at : agreeing[row][at]])

        onset, pitch = heard[:, 0].astype(float), heard[:, 1] - candidate.transposition
        span = offset + tempo * onset[[0, -1]] + [-0.5, 0.5]
        first, last = np.searchsorted(candidate.notes[:, 0], span.astype(np.float32))
        first = min(first, len(candidate.notes) - 1)
        under = candidate.notes[first : max(last, first + 1)]
        same = pitch[:, None] == under[:, 1]
        for refit in (self.loose, False):
            apart = np.where(same, np.abs((offset + tempo * onset)[:, None] - under[:, 0]), np.inf)
            nearest, paired = apart.argmin(axis=1), apart.min(axis=1) < self.tolerance
            if refit and paired.sum() > 3 and np.ptp(onset[paired]) > 1:
                tempo, offset = np.polyfit(onset[paired], under[nearest[paired], 0], 1)

        # A pitch that sounds all the time finds a partner by luck, and more so on a shared grid.
        in_step = (
            np.abs((offset + tempo * onset)[:, None] - under[:, 0]).min(axis=1) < self.tolerance
        )
        chords = 1 + np.count_nonzero(np.diff(under[:, 0]) > self.tolerance)
        each = max(3 * self.tolerance / np.ptp(span), 1.5 * in_step.mean() / chords)
        null_score = np.minimum((same.sum(axis=1) + 1) * each, 0.9)
        rate = max(paired.mean(), 0.1)
        odds = np.where(paired, rate / null_score, (1.01 - rate) / (1 - null_score))
        partners = np.where(paired, nearest + first, -1)
        return Fit(candidate, float(tempo), float(offset), partners, np.log(odds).sum(), len(under))

    def score(self, query: Query, shortlist: list[Candidate]) -> list[Match]:
        if not shortlist:
            return []
        fits, features = self.fits(query, shortlist)
        first, last = query.notes["onset"].min(), query.notes["offset"].max()
        return [
            Match(
                fit.candidate.track_id,
                self.name,
                kind="piece",
                score=float(fit.surprise),
                confidence=float(confidence),
                start=max(0.0, fit.offset + fit.tempo * (0 if query.is_recording else first)),
                end=min(fit.offset + fit.tempo * last, float(fit.candidate.notes[-1, 0]) + 1),
                transposition=fit.candidate.transposition,
                tempo_ratio=fit.tempo,
                evidence=fit,
            )
            for fit, confidence in zip(
                fits, confidences(f"{self.name}_confidence", features), strict=True
            )
        ]

    def explain(self, query: Query, match: Match) -> list[Step]:
        fit: Fit = match.evidence
        steps = []
        for note, partner in zip(self._heard(query), fit.partners, strict=True):
            found = fit.candidate.notes[max(partner, 0) : partner + 1]
            ours, theirs = ([(round(float(t), 3), float(p)) for t, p in n] for n in ([note], found))
            steps.append(Step("match" if theirs else "insertion", ours, theirs))
        return steps
