"""Name the very recording that a sound is from, and the second within it.

Hashes of landmark pairs put the stretches of the catalogue in order. The first few are swept with
the query's whole picture and, if none of them is the answer, many more.
"""

from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.fingerprint.correlation import (
    FEW_PEAKS,
    Overlay,
    Probe,
    sweep_stretches,
)
from songsearch._symbolic_search.fingerprint.hashes import (
    FAN_OUT,
    STRETCH,
    index_landmarks,
    pairs,
    vote,
)
from songsearch._symbolic_search.fitted import confidences, weighted_sum
from songsearch._symbolic_search.matching import (
    Arrays,
    IndexSegment,
    Match,
    Query,
    Step,
    TrackFeatures,
)
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.landmarks import FIRST_BIN, LANDMARK_RATE, LANDMARK_WINDOW
from songsearch._transcribe.core.notes import Floats, Ints, hz_to_midi
from songsearch._transcribe.features.landmarks import BLOCK_PEAKS, strongest_peaks

FIRST_SWEEP, WIDEST_SWEEP = 48, 3000  # stretches
SURE = 12.0  # strength at which the wide sweep is not needed
FINALISTS, POLISHED = 10, 2  # tracks
MOST_CHANGE = 0.112  # natural logarithm of the ratio, in tempo or pitch
PITCHES = np.exp(np.linspace(-MOST_CHANGE, MOST_CHANGE, 65))
TEMPOS = np.exp(np.linspace(-MOST_CHANGE, MOST_CHANGE, 25))
UNCHANGED = np.ones(1)
WORTH_A_CHANGE, LUCKY_GAIN = 0.03, 1.2  # what a changed tempo or pitch must gain: share, strength
LUCKY_STRETCH = 9.0  # a strength that the best of so many tempos and pitches can reach by chance
SAME_RECORDING_LOG_PRIOR = 0.7  # nats in favour of this very recording, against another performance
ELSEWHERE = 0.6  # of the best strength, at which another place in the track counts


@dataclass(frozen=True)
class Candidates:
    overlays: list[Overlay]  # strongest first; a track may have several
    stretches: int  # searched


class FingerprintMatcher:
    index_name, takes = "landmarks", "sounds"

    def __init__(self, name: str, *, any_speed: bool) -> None:
        self.name, self.any_speed = name, any_speed

    def index(self, tracks: list[TrackFeatures]) -> Arrays:
        arrays = index_landmarks([track.landmarks for track in tracks])
        return arrays | {"indexed": np.diff(arrays["first_stretches"]) > 0}

    def shortlist(self, query: Query, segments: list[IndexSegment]) -> Candidates:
        if query.strict:
            return Candidates([], 0)
        overlays: list[Overlay] = []
        for sound in query.sounds:
            overlays += self._overlays(Probe(sound), segments, query)
            if any(overlay.z_score >= SURE for overlay in overlays):
                break
        searched = sum(int(np.diff(s.arrays["first_stretches"])[s.mask].sum()) for s in segments)
        return Candidates(sorted(overlays, key=lambda o: -o.z_score), searched)

    def _overlays(self, probe: Probe, segments: list[IndexSegment], query: Query) -> list[Overlay]:
        count = max(FINALISTS, query.top)
        if self.any_speed:  # tried at every pitch, so only the surest pairs
            asked = pairs(strongest_peaks(probe.sound.spectrogram, 14), FAN_OUT)
            ballots = _vote_offsets(asked, probe, segments, PITCHES, MOST_CHANGE)
            return [
                Overlay(probe, segments[segment], track, place).best_of(TEMPOS, PITCHES[[pitch]])
                for segment, track, place, pitch in ballots[: count + FINALISTS].tolist()
            ]
        widest = WIDEST_SWEEP * query.thorough
        return _steady(probe, segments, max(FIRST_SWEEP, 3 * count), widest)

    def finalists(self, query: Query, found: Candidates) -> tuple[list[Overlay], Arrays]:
        """The best overlay of each track, best first, and what its confidence rests on."""
        tracks: dict[str, Overlay] = {}
        for overlay in found.overlays:
            tracks.setdefault(overlay.segment.ids[overlay.track], overlay)
        best = list(tracks.values())[: max(FINALISTS, query.top)]
        best[:POLISHED] = [
            _refine_tempo_pitch(o) if o.z_score > SURE / 2 else o for o in best[:POLISHED]
        ]
        best.sort(key=lambda overlay: -overlay.z_score)
        z_score = np.log(np.maximum([overlay.z_score for overlay in best], 1))
        rough = [overlay.z_score for overlay in found.overlays[:FIRST_SWEEP]]
        qualities = [_qualities(overlay) for overlay in best]
        return best, {
            name: np.array([each[name] for each in qualities]) for name in qualities[0]
        } | {
            "bias": np.ones(len(best)),
            "strength": z_score,
            "behind": z_score[0] - z_score,
            "crowd": np.full(len(best), np.log(max(np.quantile(rough, 0.3), 2))),
            "frames": np.log([len(overlay.probe.sound.spectrogram) for overlay in best]),
            "size": np.full(len(best), np.log(found.stretches)),
        }

    def score(self, query: Query, shortlist: Candidates) -> list[Match]:
        if not shortlist.overlays:
            return []
        best, features = self.finalists(query, shortlist)
        matches = []
        sureness = confidences(f"{self.name}_confidence", features)
        same_sound = weighted_sum("same_sound", features) > -SAME_RECORDING_LOG_PRIOR
        if self.any_speed:
            sureness = sureness / (1 + np.exp(2 * (LUCKY_STRETCH - np.exp(features["strength"]))))
        for overlay, sure, is_same_sound in zip(best, sureness, same_sound, strict=True):
            start, least = overlay.start, max(SURE, ELSEWHERE * overlay.z_score)
            others = [
                other.start
                for other in shortlist.overlays
                if other.segment is overlay.segment and other.track == overlay.track
                if other.z_score >= least
            ]
            matches.append(
                Match(
                    str(overlay.segment.ids[overlay.track]), self.name,
                    kind="recording" if is_same_sound or sure < 0.5 else "piece",
                    score=float(overlay.z_score),
                    confidence=float(sure),
                    start=max(start, 0),
                    end=start + overlay.tempo * query.duration,
                    transposition=12 * float(np.log2(overlay.pitch)),
                    tempo_ratio=float(overlay.tempo),
                    evidence=overlay,
                    elsewhere=tuple(max(other, 0) for other in others),
                )
            )  # fmt: skip
        return matches

    def explain(self, query: Query, match: Match) -> list[Step]:
        """The landmarks that were heard most clearly, each as the pitch of its frequency."""
        overlay: Overlay = match.evidence
        frames, bins, values = overlay.under()
        clearest = np.sort(np.argsort(-values)[: 2 + len(overlay.probe.sound.spectrogram) // 10])
        seconds = overlay.probe.sound.start + frames[clearest] / LANDMARK_RATE
        pitches = hz_to_midi((bins[clearest] + FIRST_BIN) * SAMPLE_RATE / LANDMARK_WINDOW)
        ours = np.column_stack([seconds, pitches])
        theirs = ours * [overlay.tempo, 1] + [overlay.start, -12 * np.log2(overlay.pitch)]
        return [
            Step("match", [tuple(a)], [tuple(b)])
            for a, b in zip(ours.round(3).tolist(), theirs.round(3).tolist(), strict=True)
        ]


def _steady(probe: Probe, segments: list[IndexSegment], count: int, widest: int) -> list[Overlay]:
    """The best of the `count` stretches with most votes or, if none is sure, of the `widest`."""
    # Noise adds peaks, which come between the track's.
    asked = pairs(strongest_peaks(probe.sound.spectrogram, BLOCK_PEAKS), 2 * FAN_OUT)
    ballots = _vote_offsets(asked, probe, segments, UNCHANGED, 0.0)
    swept = _correlate(probe, segments, ballots[:count])
    if swept[:, 1].max(initial=0) < SURE:
        swept = np.concatenate([swept, _correlate(probe, segments, ballots[count:widest])])
    return [
        Overlay(probe, segments[ballots[i, 0]], ballots[i, 1], swept[i, 0], z_score=swept[i, 1])
        for i in np.argsort(-swept[:, 1])[:count]
    ]


def _vote_offsets(
    asked: Ints, probe: Probe, segments: list[IndexSegment], pitches: Floats, slack: float
) -> Ints:
    """Rows (shelf, track, place, pitch): each stretch's likeliest, by falling votes."""
    asked = asked[np.lexsort(asked[:, 2:0:-1].T)]  # the table is then read in one direction
    rows = []
    for number, segment in enumerate(segments):
        sizes = np.diff(segment.arrays["first_stretches"])
        track = np.repeat(np.arange(len(sizes)), sizes)
        votes, place, pitch = vote(asked, probe.middle, segment.arrays, pitches, slack).T
        place = np.where(votes, place, np.arange(len(place)) * STRETCH + STRETCH // 2)
        row = np.column_stack([votes, np.full(len(track), number), track, place, pitch])
        rows.append(row[segment.mask[track]])
    table = np.concatenate(rows)
    return table[np.argsort(-table[:, 0], kind="stable")[:WIDEST_SWEEP], 1:]


def _correlate(probe: Probe, segments: list[IndexSegment], ballots: Ints) -> Floats:
    found = np.empty((len(ballots), 2))
    for number in np.unique(ballots[:, 0]):
        own, arrays = ballots[:, 0] == number, segments[number].arrays
        stretches = ballots[own, 2] // STRETCH
        found[own] = sweep_stretches(arrays["frames"], arrays["bins"], probe.rows, stretches)
    return found


def _refine_tempo_pitch(overlay: Overlay) -> Overlay:
    """With its tempo and pitch measured; a plainer change wins unless it is clearly worse."""
    best = overlay.best_of(TEMPOS, np.array([overlay.pitch]))
    for step in (0.004, 0.0013):
        around = np.exp(step * np.arange(-2, 3))
        best = best.best_of(best.tempo * around, best.pitch * around[1:-1], 8)
    for tempo, pitch in (
        (1.0, 1.0),
        (best.tempo, best.tempo),
        (1.0, best.pitch),
        (best.tempo, 1.0),
    ):
        plain = best.best_of(np.array([tempo]), np.array([pitch]), 8)
        if best.z_score <= (1 + WORTH_A_CHANGE) * plain.z_score + LUCKY_GAIN:
            return plain
    return best


def _qualities(overlay: Overlay) -> dict[str, float]:
    """Other music in the same key and time fits in part, at many places, and in its low partials.

    Another performance is as clear as the track, yet has peaks that the track lacks.
    """
    curve = overlay.curve(STRETCH // 2).astype(float)
    middle = len(curve) // 2
    around = np.delete(curve, np.arange(middle - 4, middle + 5))
    frames, bins, values = overlay.under()
    thirds = np.bincount(np.arange(len(frames)) * 3 // max(len(frames), 1), values, 3)
    scale = np.sqrt(len(values) + FEW_PEAKS)
    qualities = {
        "contrast": (curve[middle] - around.mean()) / (around.std() + 10),
        "evenness": 3 * thirds.min() / scale,
        "height": 2 * values[bins > np.median(np.append(bins, 0))].sum() / scale,
        "sharpness": (2 * curve[middle] - curve[middle - 3] - curve[middle + 3]) / scale / 8,
        "worst": 4 * (1 + np.quantile(np.append(values, 0), 0.2)),
        "clarity": 30 * overlay.probe.spread,
    }
    return {name: float(np.log1p(max(value, 0))) for name, value in qualities.items()}
