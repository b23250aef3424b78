"""Follow a long recording window by window, and say what plays when."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from songsearch._symbolic_search.cascade import SegmentsOf, run_cascade
from songsearch._symbolic_search.cover.matcher import CoverMatcher
from songsearch._symbolic_search.decision import Answer
from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe
from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatch, FingerprintMatcher
from songsearch._symbolic_search.matcher import Match
from songsearch._symbolic_search.matchers import AnyMatcher
from songsearch._symbolic_search.query import Lead, Options, Sound, SymbolicQuery
from songsearch._symbolic_search.salience.tunes import TuneMatcher
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.landmarks import LANDMARK_RATE
from songsearch._transcribe.core.notes import Floats

WINDOW_FRAMES = 240  # of landmarks: 7.68 s, which is also a whole number of chroma frames
FEWEST_FRAMES = 30
# There are many windows, each a chance to be wrong.
SURE_RECORDING = 0.9
SURE_PIECE = 0.65
SURE_TUNE = 0.8
# What keeps a stretch going once it has been found.
STILL_PLAYING_Z_SCORE = 5.5
STILL_THE_PIECE = 0.15
MIN_EXTENSION_SECONDS = 2.0  # by which a piece must go on beyond what is known of it
# Windows of unknown sound in which a piece is looked for.
MOST_PIECE_WINDOWS = 8
FEWEST_PIECE_WINDOWS = 3
LONGEST_PAUSE_SECONDS = {"recording": 20.0, "piece": 75.0}  # unrecognised, within one stretch
SHORTEST_SECONDS = {"recording": 0.5, "piece": 25.0}
SHORTEST_GAP_SECONDS = 2.0
SAME_PLACE_SECONDS = 5.0
FINGERPRINTS = (FingerprintMatcher(any_speed=False), FingerprintMatcher(any_speed=True))


class Heard(NamedTuple):
    """What the networks make of a window."""

    chroma: Floats
    leads: tuple[Lead, ...]  # of this window and the one before, in the recording's seconds


@dataclass(frozen=True)
class Gap:
    """Seconds of the scanned recording in which nothing was recognised."""

    start: float
    end: float


@dataclass(frozen=True)
class Stretch:
    """Seconds of the scanned recording in which one track plays."""

    start: float
    end: float
    answer: Answer[Match]
    track_start: float  # the track's second at `start`

    @property
    def followed_by(self) -> str:
        """Its sound, or only its melody or chroma."""
        return "recording" if isinstance(self.answer.match, FingerprintMatch) else "piece"

    def track_second(self, second: float) -> float:
        return self.track_start + (second - self.start) * (self.answer.match.tempo_ratio or 1)

    def is_continued_by(self, later: "Stretch") -> bool:
        """A recording that jumps to another place, or starts again, is a new stretch."""
        if self.answer.match.track_id != later.answer.match.track_id:
            return False
        if "piece" in (self.followed_by, later.followed_by):
            return self.followed_by == later.followed_by
        return abs(later.track_start - self.track_second(later.start)) < SAME_PLACE_SECONDS


class Tracker:
    """Keeps one open stretch and a minute of chroma, however long the recording is."""

    def __init__(self, segments_of: SegmentsOf, *, recordings: bool, pieces: bool) -> None:
        names = {
            FingerprintMatcher.index_name: recordings,
            CoverMatcher.index_name: pieces,
            TuneMatcher.index_name: pieces,
        }
        self._segments = {name: segments_of(name) if used else [] for name, used in names.items()}
        self._open: Stretch | None = None
        self._overlay: Overlay | None = None
        self._previous: Probe | None = None
        self._unknown: deque[Floats] = deque(maxlen=MOST_PIECE_WINDOWS)
        self._told_until = 0.0

    def hear(
        self, sound: Sound, end: float, listen: Callable[[], Heard]
    ) -> Iterator[Stretch | Gap]:
        """Yields what this window, which ends at the second `end`, shows to be over."""
        probe = Probe(sound)
        heard_until = self._carry_on(probe)
        if heard_until < end - SHORTEST_GAP_SECONDS / 2 and (
            found := self._new_recording(probe, heard_until)
        ):
            yield from self._claim(found)
            heard_until = found.end
        self._previous = probe
        if heard_until > (sound.start + end) / 2:
            self._unknown.clear()
        elif self._segments[CoverMatcher.index_name] or self._segments[TuneMatcher.index_name]:
            heard = listen()
            self._unknown.append(heard.chroma)
            if found := self._tune(heard.leads) or self._piece(sound.start):
                yield from self._claim(found)
        if self._open and end - self._open.end > LONGEST_PAUSE_SECONDS[self._open.followed_by]:
            yield from self._close()

    def finish(self, end: float) -> Iterator[Stretch | Gap]:
        if self._open:
            self._open = replace(self._open, end=min(self._open.end, end))
        yield from self._close()
        is_empty = not self._told_until
        if is_empty or end - self._told_until >= SHORTEST_GAP_SECONDS:
            yield Gap(self._told_until, end)

    def _carry_on(self, probe: Probe) -> float:
        """The second up to which the open recording is still heard."""
        if self._open and self._overlay:
            overlay = self._overlay.carried_to(probe)
            if (span := overlay.audible_span()).z_score >= STILL_PLAYING_Z_SCORE:
                self._overlay, self._open = overlay, replace(self._open, end=span.end)
                return span.end
        return probe.sound.start

    def _new_recording(self, probe: Probe, after: float) -> Stretch | None:
        rest = _from_second(probe.sound, after)
        if len(rest.spectrogram) < FEWEST_FRAMES:
            return None
        query, options = SymbolicQuery(sounds=(rest,), is_audio=True), Options(thorough=False)
        answers = run_cascade(
            FINGERPRINTS, query, self._segments.__getitem__, options, stop_at=SURE_RECORDING
        ).answers
        if not answers or answers[0].confidence < SURE_RECORDING:
            return None
        overlay = answers[0].match.overlay
        span = overlay.audible_span()
        start = span.start
        if self._previous and start - probe.sound.start < SHORTEST_GAP_SECONDS:
            earlier = overlay.carried_to(self._previous).audible_span()
            start = earlier.start if earlier.z_score >= STILL_PLAYING_Z_SCORE else start
        return Stretch(start, span.end, answers[0], max(overlay.start + overlay.tempo * start, 0))

    def _tune(self, leads: tuple[Lead, ...]) -> Stretch | None:
        query = SymbolicQuery(leads=leads, is_audio=True)
        return self._next_stretch(TuneMatcher(), query, origin=0, sure=SURE_TUNE)

    def _piece(self, window_start: float) -> Stretch | None:
        if len(self._unknown) < FEWEST_PIECE_WINDOWS:
            return None
        chroma = np.concatenate(self._unknown)
        origin = window_start - (len(chroma) - len(self._unknown[-1])) / CHROMA_RATE
        query = SymbolicQuery(chroma=chroma, is_audio=True)
        return self._next_stretch(CoverMatcher(), query, origin, SURE_PIECE)

    def _next_stretch(
        self, matcher: AnyMatcher, query: SymbolicQuery, origin: float, sure: float
    ) -> Stretch | None:
        """The open piece going on, or else a new one. The query starts at the second `origin`."""
        answers = run_cascade([matcher], query, self._segments.__getitem__, Options()).answers
        playing = self._open.answer.match.track_id if self._open else None
        known_until = self._open.end if self._open else self._told_until
        # Of several versions of one song, the one that was found first stays.
        for answer in sorted(answers, key=lambda answer: answer.match.track_id != playing):
            match = answer.match
            assert match.query_start is not None and match.query_end is not None
            start, end = origin + match.query_start, origin + match.query_end
            if match.track_id == playing:
                is_news = (
                    answer.confidence >= STILL_THE_PIECE
                    and end > known_until + MIN_EXTENSION_SECONDS
                )
            else:
                is_news = answer.confidence >= sure and (start + end) / 2 > known_until
            if is_news:
                return Stretch(start, end, answer, match.start)
        return None

    def _claim(self, found: Stretch) -> Iterator[Stretch | Gap]:
        before, match = self._open, found.answer.match
        if before and before.is_continued_by(found):
            surest = max(before.answer.log_odds, found.answer.log_odds)
            answer = replace(before.answer, log_odds=surest)
            self._open = replace(before, end=found.end, answer=answer)
        else:
            if before and found.followed_by == "recording":  # the more exact edge wins
                self._open = replace(before, end=min(before.end, max(found.start, before.start)))
            yield from self._close()
            start = max(found.start, self._told_until)
            self._open = replace(found, start=start, track_start=found.track_second(start))
        self._overlay = match.overlay if isinstance(match, FingerprintMatch) else None

    def _close(self) -> Iterator[Stretch | Gap]:
        done, self._open, self._overlay = self._open, None, None
        if done and done.end - done.start > SHORTEST_SECONDS[done.followed_by]:
            if done.start - self._told_until >= SHORTEST_GAP_SECONDS:
                yield Gap(self._told_until, done.start)
            self._told_until = done.end
            yield done


def _from_second(sound: Sound, second: float) -> Sound:
    first = round((second - sound.start) * LANDMARK_RATE)
    peaks = sound.peaks[sound.peaks["frame"] >= first]
    peaks["frame"] -= first
    return Sound(sound.spectrogram[first:], second, peaks)
