"""What two pieces have in common, and how often unrelated pieces have as much."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from songsearch._symbolic_search.cover import qmax
from songsearch._symbolic_search.cover.shortlist import SHORTEST_FRAMES, null_score
from songsearch._symbolic_search.decision import chance_of, decide
from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe
from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatcher
from songsearch._symbolic_search.fitted import FITTED, weighted_sum
from songsearch._symbolic_search.melody.lines import DURATION, ONSET, tunefulness
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.query import Melody, Options, Sound, SymbolicQuery
from songsearch._symbolic_search.segments import Arrays, TrackFeatures
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.landmarks import LANDMARK_RATE, Landmarks, spectrogram_of
from songsearch._transcribe.core.notes import Floats

LISTED_CHANCE = 0.05  # under which a passage is listed
MAX_PASSAGES = 20  # of each kind
MAX_CELLS = 60e6  # of the cross-similarity: an hour against an hour

SAMPLE_FRAMES = 128  # of landmarks, which are looked for at once
SAME_SOUND_Z_SCORE = 20.0
STILL_SAME_Z_SCORE = 12.0  # which keeps a passage going

PADDING_FRAMES = qmax.STACKED_FRAMES  # of silence, so that even an empty piece has a row of gains
END_MARGIN_FRAMES = PADDING_FRAMES + 0.5  # a path ends within the piece's last real frame
BLOCKED_GAIN = -1e6  # no path crosses it

PHRASE_NOTES = 14
PHRASE_HOP_NOTES = PHRASE_NOTES // 2
MAX_PHRASES = 200  # of the first piece, which are looked for
MIN_TUNEFULNESS = 0.5
MAX_PAUSE_SECONDS = 1  # between phrases that make one passage


@dataclass(frozen=True)
class Shared:
    """A passage that is in both pieces."""

    kind: Literal["recording", "harmony", "melody"]
    path: Floats  # rows (second in the first piece, second in the second)
    transposition: float  # the first piece's semitones above the second
    tempo: float  # over 1 when the first piece is faster
    score: float  # on its matcher's own scale
    chance: float  # that unrelated pieces share as much

    @property
    def start(self) -> float:
        """The second in the first piece."""
        return self.path[0, 0]

    @property
    def end(self) -> float:
        return self.path[-1, 0]


@dataclass(frozen=True)
class Likeness:
    passages: list[Shared]  # in the first piece's order
    chance: float  # of the most unusual, listed or not
    similarity: Floats  # the cross-similarity matrix, in the key of the strongest passage


def unrelated_features(ours: Floats, theirs: Floats, null_scores: float) -> Arrays:
    """What the best score of two unrelated pieces depends on, each as an array of one value.

    `ours` and `theirs` are their contrasts, and `null_scores` is the sum of their null scores.
    """
    shorter, longer = np.log(sorted((len(ours), len(theirs))))
    features = {"bias": 1, "shorter": shorter, "longer": longer, "null_score": null_scores}
    return {name: np.array([value]) for name, value in features.items()}


def compare(first: TrackFeatures, second: TrackFeatures) -> Likeness:
    """Passages with the same sound, then the same chroma, then the same melody.

    Each kind adds only what the ones before have not found. Raises InputError past MAX_CELLS.
    """
    if len(first.chroma) * len(second.chroma) > MAX_CELLS:
        raise InputError("too long to compare: the limit is an hour against an hour, or the like")
    padding = ((0, PADDING_FRAMES), (0, 0), (0, 0))
    ours, theirs = (qmax.contrasts(np.pad(piece.chroma, padding)) for piece in (first, second))
    found = _shared_sound(first, second)
    if min(len(ours), len(theirs)) >= SHORTEST_FRAMES:
        found += _shared_chroma(ours, theirs, found)
    key = int(found[0].transposition) if found else 0
    for phrase in _shared_melody(first, second):
        if not any(_contains(other, phrase) for other in found if other.chance < LISTED_CHANCE):
            found.append(phrase)
    listed = sorted((s for s in found if s.chance < LISTED_CHANCE), key=lambda s: s.start)
    if listed:
        key = round(min(listed, key=lambda shared: shared.chance).transposition)
    chance = min((shared.chance for shared in found), default=1.0)
    return Likeness(listed, chance, qmax.gains(ours, theirs, key))


def _shared_sound(first: TrackFeatures, second: TrackFeatures) -> list[Shared]:
    """Where the first has the very sound of the second, as a sample does."""
    if not len(first.landmarks) or not len(second.landmarks):
        return []
    matcher = FingerprintMatcher(any_speed=False)
    segments = [matcher.segment_of({"second": second})]
    starts = range(-SAMPLE_FRAMES, first.landmarks["frame"].max(), SAMPLE_FRAMES)
    found: list[Shared] = []
    playing: Overlay | None = None
    for before, sound in pairwise(_sample(first.landmarks, start) for start in starts):
        # A loop fits in many places, so the one that it has been in comes first.
        playing = playing.carried_to(Probe(sound)) if playing else None
        if playing and playing.audible_span().z_score >= STILL_SAME_Z_SCORE:
            found[-1] = replace(found[-1], path=_joined(found[-1].path, _audible_path(playing)))
            continue
        playing = None
        query = SymbolicQuery(sounds=(sound,), is_audio=True)
        for answer in decide(matcher.search(query, segments, Options(thorough=False))):
            match = answer.match
            if match.score >= SAME_SOUND_Z_SCORE and answer.confidence >= 1 - LISTED_CHANCE:
                playing, path = match.overlay, _audible_path(match.overlay)
                earlier = playing.carried_to(Probe(before))
                if earlier.audible_span().z_score >= STILL_SAME_Z_SCORE:
                    path = _joined(_audible_path(earlier), path)
                key = match.transposition or 0
                found.append(Shared("recording", path, key, playing.tempo, match.score, chance=0))
    return found[:MAX_PASSAGES]


def _sample(landmarks: Landmarks, start: int) -> Sound:
    peaks = landmarks[slice(*np.searchsorted(landmarks["frame"], [start, start + SAMPLE_FRAMES]))]
    peaks = peaks.copy()
    peaks["frame"] -= start
    return Sound(spectrogram_of(landmarks, start, SAMPLE_FRAMES), start / LANDMARK_RATE, peaks)


def _audible_path(overlay: Overlay) -> Floats:
    span = overlay.audible_span()
    ours = np.array([span.start, span.end])
    return np.column_stack([ours, overlay.start + overlay.tempo * ours]).clip(0)


def _shared_chroma(ours: Floats, theirs: Floats, known: list[Shared]) -> list[Shared]:
    """The best path, then the best in what it leaves of the first piece, and so on."""
    features = unrelated_features(ours, theirs, null_score(ours) + null_score(theirs))
    [unrelated_score] = weighted_sum("unrelated_score", features)
    is_taken = np.zeros(len(ours) - 1, bool)
    for shared in known:
        is_taken[round(shared.start * CHROMA_RATE) : round(shared.end * CHROMA_RATE)] = True
    # Taking frames only lowers a key's score, so a key is aligned again only when it may win.
    upper_bounds = {key: qmax.best_key(ours, theirs, [key])[0] for key in qmax.TRANSPOSITIONS}
    found: list[Shared] = []
    while len(found) < MAX_PASSAGES:
        key = max(upper_bounds, key=lambda key: upper_bounds[key])
        gains = qmax.gains(ours, theirs, key)
        gains[is_taken] = BLOCKED_GAIN
        passage = qmax.best_passage(gains, key)
        upper_bounds[key] = passage.score
        if passage.score < max(upper_bounds.values()):
            continue
        excess = (np.log1p(passage.score) - unrelated_score) / FITTED["unrelated_scale"]
        chance = float(1 / (1 + np.exp(excess)))
        # From the start of the first cell to the end of the last.
        frames = passage.path + np.linspace(0, qmax.STACKED_FRAMES, len(passage.path))[:, None]
        last_frames = np.array([len(ours), len(theirs)]) - END_MARGIN_FRAMES
        path = np.minimum(frames, last_frames) / CHROMA_RATE
        found.append(Shared("harmony", path, key, passage.tempo, passage.score, chance))
        if chance >= LISTED_CHANCE:
            break
        first, last = passage.path[[0, -1], 0]
        is_taken[first : last + 1] = True
    return found


def _shared_melody(first: TrackFeatures, second: TrackFeatures) -> list[Shared]:
    """Phrases too short to show in the chroma. Neighbours that agree become one."""
    if not second.lines:
        return []
    matcher, phrases = MelodyMatcher(), _phrases(first.lines)
    segments = [matcher.segment_of({"second": second})]
    found: list[Shared] = []
    for phrase in phrases:
        query = SymbolicQuery(melodies=(Melody((phrase,)),))
        for match in matcher.search(query, segments, Options(top=1)):
            assert match.evidence
            assert match.transposition is not None and match.tempo_ratio is not None
            ends = phrase[0, ONSET], phrase[-1, ONSET] + phrase[-1, DURATION]
            path = np.column_stack([ends, (match.start, match.end)])
            chance = min(len(phrases) * chance_of(match.evidence), 1)  # each phrase is one more try
            if found and chance < LISTED_CHANCE and _is_continued_by(found[-1], path):
                before = found.pop()
                path, chance = _joined(before.path, path), min(chance, before.chance)
            found.append(
                Shared("melody", path, match.transposition, match.tempo_ratio, match.score, chance)
            )
    return sorted(found, key=lambda shared: shared.chance)[:MAX_PASSAGES]


def _phrases(lines: list[Floats]) -> list[Floats]:
    """Overlapping windows of the tuneful lines, evenly thinned out if there are too many."""
    phrases = []
    for line in lines:
        if tunefulness(line) > MIN_TUNEFULNESS:
            last_start = max(len(line) - PHRASE_NOTES, 0)
            for start in range(0, max(len(line) - PHRASE_HOP_NOTES, 1), PHRASE_HOP_NOTES):
                phrases.append(line[min(start, last_start) :][:PHRASE_NOTES])
    return phrases[:: len(phrases) // MAX_PHRASES + 1]


def _joined(earlier: Floats, later: Floats) -> Floats:
    """The straight path from one path's start to another's end."""
    return np.stack([earlier[0], later[-1]])


def _is_continued_by(before: Shared, path: Floats) -> bool:
    """Whether it is listed, and the path starts in it or just after it, in both pieces."""
    starts_within = (before.path[0] <= path[0]) & (path[0] <= before.path[-1] + MAX_PAUSE_SECONDS)
    return before.chance < LISTED_CHANCE and bool(starts_within.all())


def _contains(passage: Shared, phrase: Shared) -> bool:
    return bool(passage.start <= (phrase.start + phrase.end) / 2 <= passage.end)
