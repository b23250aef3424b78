"""Follow a long recording window by window, and say what plays when."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from songsearch._symbolic_search.fingerprint.correlation import Overlay, Probe
from songsearch._symbolic_search.matching import Match, Query, Sound
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.landmarks import LANDMARK_RATE
from songsearch._transcribe.core.notes import Floats

WINDOW_FRAMES = 240  # of landmarks: 7.68 s, which is also a whole number of a harmony's
SURE_RECORDING, SURE_PIECE = 0.95, 0.8  # there are many windows, each a chance to be wrong
STILL_PLAYING, STILL_THE_PIECE = 5.5, 0.25  # a strength and a confidence, once it has been found
PIECE_WINDOWS, FEWEST_WINDOWS = 8, 3  # of unknown sound, in which a piece is looked for
PAUSES = {"recording": 20.0, "piece": 75.0}  # seconds that may go unrecognised within one
SHORTEST_PIECE = 25.0  # seconds
SHORTEST_GAP = 2.0  # seconds

Search = Callable[[Query], list[Match]]


@dataclass(frozen=True)
class Stretch:
    start: float
    end: float
    match: Match | None = None  # its `start` is the track's second at the stretch's


class Follower:
    """Keeps one open stretch and a minute of harmony, however long the recording is."""

    def __init__(self, find_recording: Search | None, find_piece: Search | None) -> None:
        self._find_recording, self._find_piece = find_recording, find_piece
        self._open: Stretch | None = None
        self._overlay: Overlay | None = None
        self._previous: Probe | None = None
        self._unknown: deque[Floats] = deque(maxlen=PIECE_WINDOWS)
        self._told = 0.0

    def hear(self, sound: Sound, end: float, chroma: Callable[[], Floats]) -> Iterator[Stretch]:
        """Yields the stretches that this window shows to be over."""
        probe = Probe(sound)
        heard_until = self._carry_on(probe)
        if heard_until < end - SHORTEST_GAP / 2:
            for found in self._new_recording(probe, heard_until):
                yield from self._claim(found)
                heard_until = found.end
        self._previous = probe
        if heard_until > (sound.start + end) / 2:
            self._unknown.clear()
        elif self._find_piece:
            self._unknown.append(chroma())
            for found in self._piece(self._find_piece, sound.start):
                yield from self._claim(found)
        if self._open and self._open.match and end - self._open.end > PAUSES[self._open.match.kind]:
            yield from self._close()

    def finish(self, end: float) -> Iterator[Stretch]:
        if self._open:
            self._open = replace(self._open, end=min(self._open.end, end))
        yield from self._close()
        if end - self._told >= SHORTEST_GAP or not self._told:  # never an empty timeline
            yield Stretch(self._told, end)

    def _carry_on(self, probe: Probe) -> float:
        if self._open and self._overlay:
            overlay = self._overlay.carried_to(probe)
            _, end, z_score = overlay.heard()
            if z_score >= STILL_PLAYING:
                self._overlay, self._open = overlay, replace(self._open, end=end)
                return end
        return probe.sound.start

    def _new_recording(self, probe: Probe, after: float) -> Iterator[Stretch]:
        first = round((after - probe.sound.start) * LANDMARK_RATE)
        rest = Sound(probe.sound.spectrogram[first:], after)
        if not self._find_recording or len(rest.spectrogram) < WINDOW_FRAMES // 8:
            return
        for match in self._find_recording(Query(sounds=(rest,), thorough=False))[:1]:
            if match.confidence >= SURE_RECORDING:
                overlay: Overlay = match.evidence
                start, end, _ = overlay.heard()
                if self._previous and start - probe.sound.start < SHORTEST_GAP:
                    earlier, _, z_score = overlay.carried_to(self._previous).heard()
                    start = earlier if z_score >= STILL_PLAYING else start
                at = max(overlay.start + overlay.tempo * start, 0)
                yield Stretch(start, end, replace(match, start=at))

    def _piece(self, find: Search, window_start: float) -> Iterator[Stretch]:
        if len(self._unknown) < FEWEST_WINDOWS:
            return
        chroma = np.concatenate(self._unknown)
        origin = window_start - (len(chroma) - len(self._unknown[-1])) / CHROMA_RATE
        playing = self._open and self._open.match and self._open.match.track_id
        claims: list[Stretch] = []
        for match in find(Query(chroma=chroma)):
            start, end = origin + match.evidence[0].seconds[:, 0]
            # Of several versions of one song, the one that was found first stays.
            if match.track_id == playing and match.confidence >= STILL_THE_PIECE:
                claims.insert(0, Stretch(start, end, match))
            elif match.confidence >= SURE_PIECE:
                claims.append(Stretch(start, end, match))
        known = self._open.end if self._open else self._told
        for claim in claims:
            assert claim.match
            if claim.match.track_id == playing and claim.end > known:
                yield claim
                return
            if claim.match.track_id != playing and (claim.start + claim.end) / 2 > known:
                yield claim
                return

    def _claim(self, found: Stretch) -> Iterator[Stretch]:
        assert found.match
        before = self._open
        if before and before.match and _is_one(before, before.match, found, found.match):
            surest = max(before.match.confidence, found.match.confidence)
            self._open = Stretch(before.start, found.end, replace(before.match, confidence=surest))
        else:
            if before and found.match.kind == "recording":  # the more exact edge wins
                self._open = replace(before, end=min(before.end, max(found.start, before.start)))
            yield from self._close()
            late = max(self._told - found.start, 0)
            at = found.match.start + late * (found.match.tempo_ratio or 1)
            self._open = Stretch(found.start + late, found.end, replace(found.match, start=at))
        self._overlay = found.match.evidence if found.match.kind == "recording" else None

    def _close(self) -> Iterator[Stretch]:
        done, self._open, self._overlay = self._open, None, None
        if not done or not done.match:
            return
        if done.end - done.start > (SHORTEST_PIECE if done.match.kind == "piece" else 0.5):
            if done.start - self._told >= SHORTEST_GAP:
                yield Stretch(self._told, done.start)
            self._told = done.end
            yield done


def _is_one(before: Stretch, ours: Match, after: Stretch, theirs: Match) -> bool:
    """A recording that jumps to another place, or starts again, is a new stretch."""
    if (ours.track_id, ours.kind) != (theirs.track_id, theirs.kind):
        return False
    expected = ours.start + (after.start - before.start) * (ours.tempo_ratio or 1)
    return ours.kind == "piece" or abs(theirs.start - expected) < PAUSES["recording"] / 4
