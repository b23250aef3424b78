"""Whether two analyses hold the same music.

A search asks whether a query is *like* a track. Identity needs more: each version must be
most of the other. So these tests are symmetric, and use no matcher.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from rapidfuzz.distance import Levenshtein

from songsearch._transcribe.core.landmarks import LANDMARK_RATE, Landmarks
from songsearch._transcribe.core.notes import Floats, Ints, Notes

SAME_NOTES_SIMILARITY = 0.8
SAME_SOUND_SHARE = 0.75  # of each recording, that the other must hold

MAX_ALIGNED_NOTES = 50_000  # edit distance takes quadratic time
NGRAM_INTERVALS = 6
RHYTHM_STEPS_PER_OCTAVE = 4
ONSET_DECIMALS = 4  # closer notes are one chord

WINDOW_PEAKS = 80  # about two seconds
MIN_WINDOW_PEAKS = 20
MAX_WINDOWS = 200
SLACK_SECONDS = 10  # by which a window may move, beyond the difference in length
FOUND_PEAK_SHARE = 0.4  # of a window's peaks, at one offset


class NoteSequence:
    """A score's notes, prepared once for many comparisons. There must be at least one."""

    def __init__(self, notes: Notes) -> None:
        self.pitches = np.rint(notes["pitch"]).astype(np.int16)
        self.mean_pitch = float(self.pitches.mean())
        self._onsets = np.unique(notes["onset"].round(ONSET_DECIMALS))

    @cached_property
    def key(self) -> bytes:
        """Equal for scores with the same intervals and rhythm, in any key and at any tempo."""
        ioi_ratios = np.diff(np.log2(np.diff(self._onsets)))
        rhythm = np.rint(RHYTHM_STEPS_PER_OCTAVE * ioi_ratios).astype(np.int16)
        return np.diff(self.pitches).tobytes() + rhythm.tobytes()

    @cached_property
    def ngrams(self) -> set[bytes]:
        intervals = np.diff(self.pitches)
        starts = range(len(intervals) - NGRAM_INTERVALS + 1)
        return {intervals[start : start + NGRAM_INTERVALS].tobytes() for start in starts}


def note_similarity(first: NoteSequence, second: NoteSequence) -> float:
    """From 0 to 1, in any key: by edit distance, or by shared n-grams, which ignore repeats."""
    shared = len(first.ngrams & second.ngrams)
    similarity = shared / max(len(first.ngrams) + len(second.ngrams) - shared, 1)
    if max(len(first.pitches), len(second.pitches)) <= MAX_ALIGNED_NOTES:
        for semitones in {0, round(first.mean_pitch - second.mean_pitch)}:
            transposed = (second.pitches + semitones).tolist()
            aligned = Levenshtein.normalized_similarity(first.pitches.tolist(), transposed)
            similarity = max(similarity, aligned)
    return similarity


@dataclass(frozen=True)
class Overlap:
    """Where windows of one recording were found in another."""

    share: float  # of the windows
    seconds: Floats  # the middle of each one that was found
    offsets: Floats  # seconds by which it lies later in the other recording

    def offset_at(self, second: float) -> float:
        """That of the first window from `second` on."""
        window = min(int(np.searchsorted(self.seconds, second)), len(self.seconds) - 1)
        return float(self.offsets[window])


def overlap(part: Landmarks, whole: Landmarks) -> Overlap:
    """How much of `part` is in `whole`. Each window of peaks votes for its own time offset.

    Windows are counted in peaks, so silence counts for nothing.
    """
    if min(len(part), len(whole)) < MIN_WINDOW_PEAKS:
        return Overlap(0.0, np.zeros(0), np.zeros(0))
    difference = abs(int(part["frame"][-1]) - int(whole["frame"][-1]))
    reach = difference + round(SLACK_SECONDS * LANDMARK_RATE)
    cells = np.sort(_cells(whole))
    windows = np.array_split(part, max(len(part) // WINDOW_PEAKS, 1))
    windows = windows[:: len(windows) // MAX_WINDOWS + 1]
    seconds, offsets = [], []
    for window in windows:
        votes = _vote_offsets(window, cells, reach)
        if votes.max() >= FOUND_PEAK_SHARE * len(window):
            seconds.append(window["frame"].mean() / LANDMARK_RATE)
            offsets.append((votes.argmax() - reach) / LANDMARK_RATE)
    return Overlap(len(seconds) / len(windows), np.array(seconds), np.array(offsets))


def _cells(peaks: Landmarks) -> Ints:
    """One number for each peak, which sorts by bin and then by frame."""
    return (peaks["bin"].astype(np.int64) << 32) + peaks["frame"]


def _vote_offsets(window: Landmarks, cells: Ints, reach: int) -> Ints:
    """For each offset from -reach to reach frames, the peaks that recur within a frame of it."""
    votes = np.zeros(2 * reach + 1, np.int32)
    for cell in _cells(window):
        first, last = np.searchsorted(cells, [cell - reach, cell + reach + 1])
        votes[cells[first:last] - cell + reach] += 1
    return np.convolve(votes, np.ones(3, np.int32), "same")
