"""Name the very recording that a sound is from, and the second within it.

Hashes of landmark pairs put the stretches of the catalogue in order (Wang, 2003). The first few are
correlated with the query's whole spectrogram and, if none of them is the answer, many more.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe, correlate_stretches
from songsearch._symbolic_search.fingerprint.evidence import overlay_evidence
from songsearch._symbolic_search.fingerprint.hashes import (
    FAN_OUT,
    STRETCH_FRAMES,
    Pairs,
    index_landmarks,
    pairs,
    vote,
)
from songsearch._symbolic_search.matcher import Match, Matcher, Step
from songsearch._symbolic_search.query import Options, Query
from songsearch._symbolic_search.segments import Arrays, IndexSegment, TrackFeatures
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.landmarks import FIRST_BIN, LANDMARK_RATE, LANDMARK_WINDOW
from songsearch._transcribe.core.notes import Floats, hz_to_midi

FIRST_PASS_STRETCHES = 48
SECOND_PASS_STRETCHES = 3000
STRETCHES_PER_SHORT_TRACK = 3
SURE_Z_SCORE = 12.0  # at which the second pass is not needed
FINALIST_TRACKS = 10
REFINED_TRACKS = 2
SUREST_RANKS = 14  # of a block's peaks: those that are tried at every pitch
MOST_LOG_CHANGE = 0.112  # in tempo or pitch
PITCHES = np.exp(np.linspace(-MOST_LOG_CHANGE, MOST_LOG_CHANGE, 65))
TEMPOS = np.exp(np.linspace(-MOST_LOG_CHANGE, MOST_LOG_CHANGE, 25))
UNCHANGED = np.ones(1)
REFINING_LOG_STEPS = (0.004, 0.0013)
REFINING_FRAMES = 8
# What a changed tempo or pitch must gain, since the best of many tries gains something by chance.
CHANGE_GAIN_SHARE = 0.03
CHANGE_GAIN_Z_SCORE = 1.2
REPEAT_SHARE = 0.6  # of the best z-score, at which another place in the track counts
FRAMES_PER_EXPLAINED_PEAK = 10

Votes = NDArray[np.void]
VOTE = np.dtype([(name, "i8") for name in ("count", "segment", "track", "place", "pitch")])


@dataclass(frozen=True)
class Candidate:
    """The places of one track that the query was laid over."""

    overlays: list[Overlay]  # the strongest first
    searched_stretches: int


@dataclass(frozen=True, kw_only=True)
class FingerprintMatch(Match):
    overlay: Overlay
    other_overlays: list[Overlay]

    def alignment(self) -> list[Step]:
        """The landmarks that were heard most clearly, each as the pitch of its frequency."""
        overlay, sound = self.overlay, self.overlay.probe.sound
        samples = overlay.samples()
        count = 2 + len(sound.spectrogram) // FRAMES_PER_EXPLAINED_PEAK
        clearest = np.sort(np.argsort(-samples.values)[:count])
        seconds = sound.start + samples.frames[clearest] / LANDMARK_RATE
        pitches = hz_to_midi((samples.bins[clearest] + FIRST_BIN) * SAMPLE_RATE / LANDMARK_WINDOW)
        ours = np.column_stack([seconds, pitches])
        theirs = ours * [overlay.tempo, 1] + [overlay.start, -12 * np.log2(overlay.pitch)]
        return [
            Step("match", [tuple(a)], [tuple(b)])
            for a, b in zip(ours.round(3).tolist(), theirs.round(3).tolist(), strict=True)
        ]

    def repeats(self) -> list[float]:
        least = max(SURE_Z_SCORE, REPEAT_SHARE * self.overlay.z_score)
        return [max(other.start, 0) for other in self.other_overlays if other.z_score >= least]


class FingerprintMatcher(Matcher[Candidate, FingerprintMatch]):
    index_name = "landmarks"
    needs_notes = False

    def __init__(self, *, any_speed: bool) -> None:
        self.name = "stretched" if any_speed else "fingerprint"
        self._propose = _at_any_speed if any_speed else _at_own_speed

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        arrays = index_landmarks([track.landmarks for track in tracks])
        return arrays | {"indexed": np.diff(arrays["first_stretches"]) > 0}

    def accepts(self, query: Query, options: Options) -> bool:
        return not options.strict and bool(query.sounds)

    def shortlist(
        self, query: Query, segments: list[IndexSegment], options: Options
    ) -> list[Candidate]:
        overlays: list[Overlay] = []
        for sound in query.sounds:
            overlays += self._propose(Probe(sound), segments, options)
            if any(overlay.z_score >= SURE_Z_SCORE for overlay in overlays):
                break
        by_track: dict[str, list[Overlay]] = {}
        for overlay in sorted(overlays, key=lambda overlay: -overlay.z_score):
            by_track.setdefault(overlay.track_id, []).append(overlay)
        searched = sum(int(np.diff(s.arrays["first_stretches"])[s.mask].sum()) for s in segments)
        candidates = [Candidate(own, searched) for own in by_track.values()]
        return candidates[: max(FINALIST_TRACKS, options.top)]

    def rerank(
        self, query: Query, candidates: list[Candidate], options: Options
    ) -> list[FingerprintMatch]:
        best = [candidate.overlays[0] for candidate in candidates]
        for rank, overlay in enumerate(best[:REFINED_TRACKS]):
            if overlay.z_score > SURE_Z_SCORE / 2:
                best[rank] = _refine_tempo_pitch(overlay)
        top_z_score = max(overlay.z_score for overlay in best)
        searched = len(query.sounds) * candidates[0].searched_stretches / STRETCHES_PER_SHORT_TRACK
        matches = [
            FingerprintMatch(
                track_id=overlay.track_id,
                matcher=self.name,
                score=float(overlay.z_score),
                evidence=overlay_evidence(self.name, overlay, top_z_score, searched),
                start=max(overlay.start, 0),
                end=overlay.start + overlay.tempo * query.duration,
                query_start=overlay.probe.sound.start,
                query_end=overlay.probe.sound.end,
                transposition=12 * float(np.log2(overlay.pitch)),
                tempo_ratio=float(overlay.tempo),
                overlay=overlay,
                other_overlays=candidate.overlays,
            )
            for overlay, candidate in zip(best, candidates, strict=True)
        ]
        return sorted(matches, key=lambda match: -match.score)


def _at_own_speed(probe: Probe, segments: list[IndexSegment], options: Options) -> list[Overlay]:
    """The best of the stretches with most votes or, if none of those is sure, of many more."""
    count = max(FIRST_PASS_STRETCHES, 3 * options.top)
    # Noise adds peaks, which come between the track's.
    votes = _vote_offsets(pairs(probe.sound.peaks, 2 * FAN_OUT), probe, segments, UNCHANGED, 0.0)
    places, z_scores = _correlate(probe, segments, votes[:count])
    if options.thorough and z_scores.max(initial=0) < SURE_Z_SCORE:
        more_places, more_z_scores = _correlate(probe, segments, votes[count:])
        places, z_scores = np.append(places, more_places), np.append(z_scores, more_z_scores)
    return [
        Overlay(
            probe, segments[votes["segment"][i]], votes["track"][i], places[i], z_score=z_scores[i]
        )
        for i in np.argsort(-z_scores)[:count]
    ]


def _at_any_speed(probe: Probe, segments: list[IndexSegment], options: Options) -> list[Overlay]:
    surest = probe.sound.peaks[probe.sound.peaks["rank"] < SUREST_RANKS]
    votes = _vote_offsets(pairs(surest, FAN_OUT), probe, segments, PITCHES, MOST_LOG_CHANGE)
    count = FINALIST_TRACKS + max(FINALIST_TRACKS, options.top)
    return [
        Overlay(probe, segments[segment], track, place).grid_search(TEMPOS, PITCHES[[pitch]])
        for _, segment, track, place, pitch in votes[:count].tolist()
    ]


def _vote_offsets(
    hashed: Pairs, probe: Probe, segments: list[IndexSegment], pitches: Floats, slack: float
) -> Votes:
    """Each stretch's likeliest place and pitch, by falling number of votes."""
    # In the order of their buckets, so that the table is read in one direction.
    hashed = hashed.take(np.lexsort((hashed["bin_step"], hashed["bin"])))
    found = []
    for number, segment in enumerate(segments):
        sizes = np.diff(segment.arrays["first_stretches"])
        best = vote(hashed, probe.middle, segment.arrays, pitches, slack)
        middles = np.arange(len(best)) * STRETCH_FRAMES + STRETCH_FRAMES // 2
        votes = np.empty(len(best), VOTE)
        votes["count"], votes["pitch"] = best["count"], best["pitch"]
        votes["place"] = np.where(best["count"], best["place"], middles)
        votes["segment"], votes["track"] = number, np.repeat(np.arange(len(sizes)), sizes)
        found.append(votes[segment.mask[votes["track"]]])
    votes = np.concatenate(found)
    return votes[np.argsort(-votes["count"], kind="stable")[:SECOND_PASS_STRETCHES]]


def _correlate(probe: Probe, segments: list[IndexSegment], votes: Votes) -> tuple[Floats, Floats]:
    """The best place in each stretch, and its z-score."""
    places, z_scores = np.empty(len(votes)), np.empty(len(votes))
    for number in np.unique(votes["segment"]):
        own, arrays = votes["segment"] == number, segments[number].arrays
        stretches = votes["place"][own] // STRETCH_FRAMES
        places[own], z_scores[own] = correlate_stretches(
            arrays["frames"], arrays["bins"], probe.rows, stretches
        )
    return places, z_scores


def _refine_tempo_pitch(overlay: Overlay) -> Overlay:
    """With its tempo and pitch measured; a plainer change wins unless it is clearly worse."""
    best = overlay.grid_search(TEMPOS, np.array([overlay.pitch]))
    for step in REFINING_LOG_STEPS:
        around = np.exp(step * np.arange(-2, 3))
        best = best.grid_search(best.tempo * around, best.pitch * around[1:-1], REFINING_FRAMES)
    plainer = ((1.0, 1.0), (best.tempo, best.tempo), (1.0, best.pitch), (best.tempo, 1.0))
    for tempo, pitch in plainer:
        plain = best.grid_search(np.array([tempo]), np.array([pitch]), REFINING_FRAMES)
        if best.z_score <= (1 + CHANGE_GAIN_SHARE) * plain.z_score + CHANGE_GAIN_Z_SCORE:
            return plain
    return best
