"""Cross-correlate a track's landmarks with a query's whole spectrogram.

This is a matched filter: a peak counts even where noise has kept it from being one in the query.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numba
import numpy as np

from songsearch._symbolic_search.fingerprint.hashes import STRETCH_FRAMES, track_origin, track_peaks
from songsearch._symbolic_search.query import Sound
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._transcribe.core.landmarks import BINS, FIRST_BIN, LANDMARK_RATE
from songsearch._transcribe.core.notes import Floats, Ints

STEPS = 4  # to a standard deviation, in the quantised spectrogram
MAX_DEVIATIONS = 10  # where it is clipped, so that a sum fits in 16 bits
SPREAD_FLOOR = 1e-3
ROUGH_PLACE_FRAMES = 96  # that are tried around a place that is roughly known
DRIFT_FRAMES = 7  # that are tried around one that is predicted
# A peak is audible above so many standard deviations, and above this share of the peaks' mean.
AUDIBLE_DEVIATIONS = 0.25
AUDIBLE_SHARE = 0.25
PSEUDO_PEAKS = 20  # added to every count, so that a handful that fit by chance are no match


@dataclass(frozen=True)
class Probe:
    """A query's spectrogram, ready to be correlated with tracks."""

    sound: Sound

    @property
    def middle(self) -> int:
        return len(self.sound.spectrogram) // 2

    @cached_property
    def spread(self) -> float:
        return float(self.sound.spectrogram.std())

    @cached_property
    def bin_means(self) -> Floats:
        """In standard deviations."""
        return self.rows.mean(axis=1) / STEPS

    @cached_property
    def rows(self) -> Ints:
        """The standardised spectrogram in STEPS, with shape (BINS, frames), backwards in time."""
        scaled = self.sound.spectrogram - self.sound.spectrogram.mean()
        scaled *= STEPS / (self.spread + SPREAD_FLOOR)
        limit = STEPS * MAX_DEVIATIONS
        steps = np.rint(scaled.clip(-limit, limit)).astype(np.int16)
        return np.ascontiguousarray(steps[::-1].T)


@dataclass(frozen=True)
class Span:
    start: float  # seconds in the query
    end: float
    z_score: float


@dataclass(frozen=True)
class Samples:
    """The query's spectrogram at a track's peaks."""

    frames: Ints  # of the query
    bins: Ints  # likewise
    values: Floats  # standard deviations


@dataclass(frozen=True)
class Overlay:
    """A query laid over one place of a segment."""

    probe: Probe
    segment: IndexSegment
    track: int
    place: float
    tempo: float = 1.0  # the ratio of the query's tempo to the track's
    pitch: float = 1.0  # the ratio of the query's frequencies to the track's
    z_score: float = 0.0  # standard deviations above chance

    @cached_property
    def _peaks(self) -> tuple[Ints, Ints]:
        return track_peaks(self.segment, self.track)

    @property
    def track_id(self) -> str:
        return str(self.segment.ids[self.track])

    @property
    def start(self) -> float:
        """The second of the track at which the whole query starts."""
        frames = (
            self.place - track_origin(self.segment, self.track) - self.tempo * self.probe.middle
        )
        return float(frames / LANDMARK_RATE - self.tempo * self.probe.sound.start)

    def carried_to(self, probe: Probe) -> "Overlay":
        """Where another part of the same query lies, if the track plays on."""
        apart = (probe.sound.start - self.probe.sound.start) * LANDMARK_RATE
        place = self.place + self.tempo * (apart + probe.middle - self.probe.middle)
        moved = replace(self, probe=probe, place=place)
        return moved.grid_search(np.array([self.tempo]), np.array([self.pitch]), DRIFT_FRAMES)

    def audible_span(self) -> Span:
        """The part of the query in which the track is heard: a maximum subarray."""
        samples = self.samples()
        frames, values = samples.frames, samples.values
        if not len(values):
            return Span(0.0, 0.0, 0.0)
        threshold = max(AUDIBLE_DEVIATIONS, AUDIBLE_SHARE * values.mean())
        totals = np.cumsum(np.append(0, values - threshold))
        last = int(np.argmax(totals - np.minimum.accumulate(totals)))
        first = int(np.argmin(totals[: last + 1]))
        start, end = frames[[first, max(last - 1, first)]] / LANDMARK_RATE + self.probe.sound.start
        z_score = values[first:last].sum() / np.sqrt(last - first + PSEUDO_PEAKS)
        return Span(start, end, z_score)

    def samples(self) -> Samples:
        frames, bins = self._peaks
        reach = np.array([-STRETCH_FRAMES, STRETCH_FRAMES]) + self.place
        near = slice(*np.searchsorted(frames, reach.astype(np.int32)))
        length = self.probe.rows.shape[1]
        frames = np.rint((frames[near] - self.place) / self.tempo).astype(int) + self.probe.middle
        bins = np.rint((bins[near] + FIRST_BIN) * self.pitch).astype(int) - FIRST_BIN
        inside = (frames >= 0) & (frames < length) & (bins >= 0) & (bins < BINS)
        frames, bins = frames[inside], bins[inside]
        return Samples(frames, bins, self.probe.rows[bins, length - 1 - frames] / STEPS)

    def correlation(self, width: int) -> Ints:
        """In STEPS, at each of `width` places around this one."""
        sums = np.zeros(width, np.int16)
        first = self.place - self.tempo * (width // 2)
        correlate(*self._peaks, self.probe.rows, first, self.tempo, self.pitch, sums)
        return sums

    def grid_search(
        self, tempos: Floats, pitches: Floats, width: int = ROUGH_PLACE_FRAMES
    ) -> "Overlay":
        """The best overlay at these tempos and pitches, and `width` places around this one."""
        place, tempo, pitch, z_score = _grid_search(
            *self._peaks, self.probe.rows, self.place, tempos, pitches, width
        )
        return replace(self, place=place, tempo=tempo, pitch=pitch, z_score=z_score)


@numba.njit(cache=True, nogil=True)
def correlate(
    frames: Ints, bins: Ints, rows: Ints, first: float, tempo: float, pitch: float, sums: Ints
) -> None:
    """Adds to sums[k] what lies under the peaks when the place is `first + k * tempo`."""
    length, width = rows.shape[1], len(sums)
    middle, pace = length // 2, 1 / tempo
    for i in range(np.searchsorted(frames, first - tempo * (middle + 1)), len(frames)):
        # The k at which this peak lies over the query's last frame.
        start = round((frames[i] - first) * pace) + middle - (length - 1)
        row = round((bins[i] + FIRST_BIN) * pitch) - FIRST_BIN
        if start >= width:
            break
        if 0 <= row < BINS and start + length > 0:
            into, values = sums[max(start, 0) : start + length], rows[row, max(-start, 0) :]
            for k in range(len(into)):
                into[k] += values[k]


@numba.njit(cache=True, nogil=True)
def _grid_search(
    frames: Ints, bins: Ints, rows: Ints, place: float, tempos: Floats, pitches: Floats, width: int
) -> tuple[float, float, float, float]:
    """The best place, tempo and pitch, and their z-score."""
    best_place, best_tempo, best_pitch, best_z_score = place, 1.0, 1.0, -np.inf
    sums = np.empty(width, np.int16)
    for tempo in tempos:
        first, half = place - tempo * (width // 2), tempo * rows.shape[1] / 2
        for pitch in pitches:
            sums[:] = 0
            correlate(frames, bins, rows, first, tempo, pitch, sums)
            k = np.argmax(sums)
            at = first + k * tempo
            count = np.searchsorted(frames, at + half) - np.searchsorted(frames, at - half)
            z_score = sums[k] / STEPS / np.sqrt(count + PSEUDO_PEAKS)
            if z_score > best_z_score:
                best_place, best_tempo, best_pitch, best_z_score = at, tempo, pitch, z_score
    return best_place, best_tempo, best_pitch, best_z_score


@numba.njit(cache=True, nogil=True)
def correlate_stretches(
    frames: Ints, bins: Ints, rows: Ints, stretches: Ints
) -> tuple[Floats, Floats]:
    """The best place in each stretch and its z-score, at the track's own tempo and pitch."""
    places, z_scores = np.empty(len(stretches)), np.empty(len(stretches))
    same = np.ones(1)
    for i, stretch in enumerate(stretches):
        centre = (stretch + 0.5) * STRETCH_FRAMES
        places[i], _, _, z_scores[i] = _grid_search(
            frames, bins, rows, centre, same, same, STRETCH_FRAMES
        )
    return places, z_scores
