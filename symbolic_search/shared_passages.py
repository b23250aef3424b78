"""What two pieces have in common, and how often unrelated pieces have as much."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.shortlist import SHORTEST_FRAMES, null_score
from songsearch._symbolic_search.decision import chance_of, decide
from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe
from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatcher
from songsearch._symbolic_search.fitted import FITTED, weighted_sum
from songsearch._symbolic_search.matching import Arrays, Sound, TrackFeatures
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, tunefulness
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.query import Melody, Options, SymbolicQuery
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.landmarks import LANDMARK_RATE, Landmarks, spectrogram_of
from songsearch._transcribe.core.notes import Floats

UNUSUAL = 0.05  # the chance under which a passage is listed
MOST_PASSAGES, MOST_CELLS = 20, 60e6  # the cells of an hour against an hour
KEYS = range(-5, 7)
PHRASE, MOST_PHRASES = 14, 200  # notes; phrases of the first piece that are looked for
SAMPLE_FRAMES = 128  # of landmarks, which are looked for at once
SAME_SOUND, STILL_THE_SAME = 20.0, 12.0  # strengths
TUNEFUL = 0.5


@dataclass(frozen=True)
class Shared:
    kind: str  # "recording", "harmony" or "melody"
    path: Floats  # rows (second in the first piece, second in the second)
    transposition: float
    tempo: float
    score: float
    chance: float


@dataclass(frozen=True)
class Likeness:
    passages: list[Shared]
    chance: float  # of the most unusual, listed or not
    picture: Floats  # the cross-similarity, in the key of the strongest passage


def usual_features(ours: Floats, theirs: Floats, null_scores: float) -> Arrays:
    """What the best score of two unrelated pieces depends on."""
    shorter, longer = np.log(sorted((len(ours), len(theirs))))
    return {
        name: np.array([value])
        for name, value in {
            "bias": 1,
            "shorter": shorter,
            "longer": longer,
            "null_score": null_scores,
        }.items()
    }


def compare(first: TrackFeatures, second: TrackFeatures) -> Likeness:
    if len(first.chroma) * len(second.chroma) > MOST_CELLS:
        raise ValueError("too long to compare: the limit is an hour against an hour, or the like")
    ours, theirs = (
        qmax.contrasts(np.pad(piece.chroma, ((0, 2), (0, 0), (0, 0)))) for piece in (first, second)
    )
    found = _recordings(first, second)
    if min(len(ours), len(theirs)) >= SHORTEST_FRAMES:
        found += _chromas(ours, theirs, found)
    key = int(found[0].transposition) if found else 0
    for phrase in _melodies(first, second):
        if not any(_covers(other, phrase) for other in found if other.chance < UNUSUAL):
            found.append(phrase)
    listed = sorted((s for s in found if s.chance < UNUSUAL), key=lambda s: s.path[0, 0])
    key = round(min(listed, key=lambda s: s.chance).transposition) if listed else key
    chance = min((shared.chance for shared in found), default=1.0)
    return Likeness(listed, chance, qmax.gains(ours, theirs, key))


def _recordings(first: TrackFeatures, second: TrackFeatures) -> list[Shared]:
    """Where the first has the very sound of the second, as a sample does."""
    if not len(first.landmarks) or not len(second.landmarks):
        return []
    matcher, found = FingerprintMatcher(any_speed=False), list[Shared]()
    segments = [matcher.segment_of({"second": second})]
    starts = range(-SAMPLE_FRAMES, first.landmarks["frame"].max(), SAMPLE_FRAMES)
    playing: Overlay | None = None
    for before, sound in pairwise(_sample(first.landmarks, start) for start in starts):
        # A loop fits in many places, so the one that it has been in comes first.
        playing = playing and playing.carried_to(Probe(sound))
        if playing and playing.audible_span().z_score >= STILL_THE_SAME:
            found[-1] = replace(found[-1], path=np.stack([found[-1].path[0], _span(playing)[1]]))
            continue
        playing = None
        query = SymbolicQuery(sounds=(sound,), is_audio=True)
        for answer in decide(matcher.search(query, segments, Options(thorough=False))):
            match = answer.match
            if match.score >= SAME_SOUND and answer.confidence >= 1 - UNUSUAL:
                playing, path = match.overlay, _span(match.overlay)
                earlier = playing.carried_to(Probe(before))
                if earlier.audible_span().z_score >= STILL_THE_SAME:
                    path[0] = _span(earlier)[0]
                key = match.transposition or 0
                found.append(Shared("recording", path, key, playing.tempo, match.score, 0))
    return found[:MOST_PASSAGES]


def _sample(landmarks: Landmarks, start: int) -> Sound:
    peaks = landmarks[slice(*np.searchsorted(landmarks["frame"], [start, start + SAMPLE_FRAMES]))]
    peaks = peaks.copy()
    peaks["frame"] -= start
    return Sound(spectrogram_of(landmarks, start, SAMPLE_FRAMES), start / LANDMARK_RATE, peaks)


def _span(overlay: Overlay) -> Floats:
    span = overlay.audible_span()
    ours = np.array([span.start, span.end])
    return np.column_stack([ours, overlay.start + overlay.tempo * ours]).clip(0)


def _chromas(ours: Floats, theirs: Floats, known: list[Shared]) -> list[Shared]:
    """The best path, then the best in what it leaves of the first piece, and so on."""
    usual = weighted_sum(
        "usual_score", usual_features(ours, theirs, null_score(ours) + null_score(theirs))
    )[0]
    free, found = np.ones(len(ours) - 1, bool), list[Shared]()
    for shared in known:
        free[slice(*np.rint(shared.path[:, 0] * CHROMA_RATE).astype(int))] = False
    bounds = {key: qmax.best_key(ours, theirs, [key])[0] for key in KEYS}
    while len(found) < MOST_PASSAGES:
        key = max(bounds, key=lambda key: bounds[key])
        earned = qmax.gains(ours, theirs, key)
        earned[~free] = -1e6
        passage = qmax.best_passage(earned, key)
        bounds[key] = passage.score
        if passage.score < max(bounds.values()):
            continue
        excess = (np.log1p(passage.score) - usual) / FITTED["usual_spread"]
        chance = float(1 / (1 + np.exp(excess)))
        path = passage.path + np.linspace(0, 2, len(passage.path))[:, None]
        path = np.minimum(path, [len(ours) - 2.5, len(theirs) - 2.5]) / CHROMA_RATE
        found.append(Shared("harmony", path, key, passage.tempo, passage.score, chance))
        if chance >= UNUSUAL:
            break
        free[passage.path[0, 0] : passage.path[-1, 0] + 1] = False
    return found


def _melodies(first: TrackFeatures, second: TrackFeatures) -> list[Shared]:
    """Phrases too short to show in the harmony. Neighbours that agree become one."""
    matcher, lines = MelodyMatcher(), [x for x in first.lines if tunefulness(x) > TUNEFUL]
    phrases = [
        line[min(start, max(len(line) - PHRASE, 0)) :][:PHRASE]
        for line in lines
        for start in range(0, max(len(line) - PHRASE // 2, 1), PHRASE // 2)
    ]
    phrases = phrases[:: len(phrases) // MOST_PHRASES + 1]
    segments, found = [matcher.segment_of({"second": second})], list[Shared]()
    for phrase in phrases if second.lines else ():
        query = SymbolicQuery(melodies=(Melody((phrase,)),))
        for match in matcher.search(query, segments, Options(top=1)):
            assert match.evidence
            assert match.transposition is not None and match.tempo_ratio is not None
            ends = phrase[0, ONSET], phrase[-1, ONSET] + phrase[-1, DURATION]
            path = np.column_stack([ends, (match.start, match.end)])
            chance = min(len(phrases) * chance_of(match.evidence), 1)  # each phrase is one more try
            if found and max(chance, found[-1].chance) < UNUSUAL and _continues(found[-1], path):
                before = found.pop()
                path, chance = np.stack([before.path[0], path[1]]), min(chance, before.chance)
            found.append(
                Shared("melody", path, match.transposition, match.tempo_ratio, match.score, chance)
            )
    return sorted(found, key=lambda shared: shared.chance)[:MOST_PASSAGES]


def _continues(before: Shared, path: Floats) -> bool:
    return bool(((before.path[0] <= path[0]) & (path[0] <= before.path[-1] + 1)).all())


def _covers(passage: Shared, phrase: Shared) -> bool:
    return bool(passage.path[0, 0] <= phrase.path[:, 0].mean() <= passage.path[-1, 0])
