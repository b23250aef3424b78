"""Lay a track's landmarks over a query's whole picture, and add up what lies under them.

This is a matched filter: a peak counts even where noise has kept it from being one in the query.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numba
import numpy as np

from songsearch._symbolic_search.fingerprint.hashes import STRETCH, origin_on, peaks_on
from songsearch._symbolic_search.matching import IndexSegment, Sound
from songsearch._transcribe.core.landmarks import BINS, FIRST_BIN, LANDMARK_RATE
from songsearch._transcribe.core.notes import Floats, Ints

STEPS, DEEPEST = 4, 10  # to a standard deviation, and the most of those: a sum fits 16 bits
NEAR = 96  # places that are tried around one that is roughly known
DRIFT = 7  # places that are tried around one that is predicted
AUDIBLE = 0.25  # standard deviations under a peak
FEW_PEAKS = 20  # added to every count, so that a lucky handful is no match


@dataclass(frozen=True)
class Probe:
    """A query's picture, ready to be swept along tracks."""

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
        """A row for each bin, backwards in time."""
        picture = self.sound.spectrogram - self.sound.spectrogram.mean()
        picture *= STEPS / (self.spread + 1e-3)
        steps = np.rint(picture.clip(-STEPS * DEEPEST, STEPS * DEEPEST)).astype(np.int16)
        return np.ascontiguousarray(steps[::-1].T)


@dataclass(frozen=True)
class Span:
    start: float  # seconds in the query
    end: float
    z_score: float


@dataclass(frozen=True)
class Overlay:
    """A query laid over one place of a shelf."""

    probe: Probe
    segment: IndexSegment
    track: int
    place: float
    tempo: float = 1.0
    pitch: float = 1.0  # the ratio of the query's frequencies to the track's
    z_score: float = 0.0  # standard deviations above chance

    @cached_property
    def _peaks(self) -> tuple[Ints, Ints]:
        return peaks_on(self.segment, self.track)

    @property
    def track_id(self) -> str:
        return str(self.segment.ids[self.track])

    @property
    def start(self) -> float:
        """The second of the track at which the whole query starts."""
        frames = self.place - origin_on(self.segment, self.track) - self.tempo * self.probe.middle
        return float(frames / LANDMARK_RATE - self.tempo * self.probe.sound.start)

    def carried_to(self, probe: Probe) -> "Overlay":
        """Where another part of the same query lies, if the track plays on."""
        apart = (probe.sound.start - self.probe.sound.start) * LANDMARK_RATE
        place = self.place + self.tempo * (apart + probe.middle - self.probe.middle)
        moved = replace(self, probe=probe, place=place)
        return moved.best_of(np.array([self.tempo]), np.array([self.pitch]), DRIFT)

    def audible_span(self) -> Span:
        """The part of the query in which the track is heard: a maximum subarray."""
        frames, _, values = self.under()
        if not len(values):
            return Span(0.0, 0.0, 0.0)
        totals = np.cumsum(np.append(0, values - max(AUDIBLE, values.mean() / 4)))
        last = int(np.argmax(totals - np.minimum.accumulate(totals)))
        first = int(np.argmin(totals[: last + 1]))
        edges = frames[[first, max(last - 1, first)]] / LANDMARK_RATE + self.probe.sound.start
        z_score = values[first:last].sum() / np.sqrt(last - first + FEW_PEAKS)
        return Span(edges[0], edges[1], z_score)

    def under(self) -> tuple[Ints, Ints, Floats]:
        """The track's peaks as frames and bins of the query, and the picture's value at each."""
        frames, bins = self._peaks
        reach = np.array([-STRETCH, STRETCH]) + self.place
        near = slice(*np.searchsorted(frames, reach.astype(np.int32)))
        length = self.probe.rows.shape[1]
        frames = np.rint((frames[near] - self.place) / self.tempo).astype(int) + self.probe.middle
        bins = np.rint((bins[near] + FIRST_BIN) * self.pitch).astype(int) - FIRST_BIN
        inside = (frames >= 0) & (frames < length) & (bins >= 0) & (bins < BINS)
        frames, bins = frames[inside], bins[inside]
        return frames, bins, self.probe.rows[bins, length - 1 - frames] / STEPS

    def curve(self, width: int) -> Ints:
        """The sum at each of `width` places around this one."""
        sums = np.zeros(width, np.int16)
        first = self.place - self.tempo * (width // 2)
        sweep(*self._peaks, self.probe.rows, first, self.tempo, self.pitch, sums)
        return sums

    def best_of(self, tempos: Floats, pitches: Floats, width: int = NEAR) -> "Overlay":
        place, tempo, pitch, z_score = _best_of(
            *self._peaks, self.probe.rows, self.place, tempos, pitches, width
        )
        return replace(self, place=place, tempo=tempo, pitch=pitch, z_score=z_score)


@numba.njit(cache=True, nogil=True)
def sweep(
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
def _best_of(
    frames: Ints, bins: Ints, rows: Ints, place: float, tempos: Floats, pitches: Floats, width: int
) -> tuple[float, float, float, float]:
    best, sums = (place, 1.0, 1.0, -np.inf), np.empty(width, np.int16)
    for tempo in tempos:
        first, half = place - tempo * (width // 2), tempo * rows.shape[1] / 2
        for pitch in pitches:
            sums[:] = 0
            sweep(frames, bins, rows, first, tempo, pitch, sums)
            k = np.argmax(sums)
            at = first + k * tempo
            count = np.searchsorted(frames, at + half) - np.searchsorted(frames, at - half)
            z_score = sums[k] / STEPS / np.sqrt(count + FEW_PEAKS)
            if z_score > best[3]:
                best = at, tempo, pitch, z_score
    return best


@numba.njit(cache=True, nogil=True)
def sweep_stretches(frames: Ints, bins: Ints, rows: Ints, stretches: Ints) -> Floats:
    """Rows (place, strength): the best of each stretch, at the track's own speed and pitch."""
    found, same = np.empty((len(stretches), 2)), np.ones(1)
    for i, stretch in enumerate(stretches):
        centre = (stretch + 0.5) * STRETCH
        found[i, 0], _, _, found[i, 1] = _best_of(frames, bins, rows, centre, same, same, STRETCH)
    return found
