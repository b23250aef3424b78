"""Say what plays when in a long recording, as it is read."""

import math
import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np

from songsearch._db import Store
from songsearch._symbolic_search.cascade import SegmentsOf
from songsearch._symbolic_search.tracking import WINDOW_FRAMES, Gap, Heard, Stretch, Tracker
from songsearch._transcribe.core.axes import FRAME_RATE, HOP, SAMPLE_RATE
from songsearch._transcribe.core.chunks import Chunk, chunks
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.landmarks import LANDMARK_HOP
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.core.salience import no_salience
from songsearch._transcribe.features.landmarks import MARGIN
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.io.sources import score_format
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError, as_user_error
from songsearch.search.audio_query import sound_of
from songsearch.search.hits import hit_of
from songsearch.search.modes import SCAN_MODES
from songsearch.search.phrases import lead_windows
from songsearch.search.results import Played

CONTEXT_CHROMA_FRAMES = 2
CONTEXT_SAMPLES = 30 * LANDMARK_HOP  # around a window: those frames
SHORTEST_RANGE_SECONDS = 2  # that a stretch is cut for


def scan(
    store: Store, segments_of: SegmentsOf, recording: str | os.PathLike[str] | BinaryIO, mode: str
) -> Iterator[Played]:
    if mode not in SCAN_MODES:
        raise SongsearchError(f"the mode must be one of {', '.join(SCAN_MODES)}")
    tracker = Tracker(segments_of, recordings=mode != "version", pieces=mode != "clip")
    for part in _timeline(tracker, _decode(recording)):
        yield from _played(store, part)


def _decode(recording: str | os.PathLike[str] | BinaryIO) -> Iterator[Floats]:
    source = Path(recording) if isinstance(recording, str | os.PathLike) else recording
    with as_user_error(source if isinstance(source, Path) else "the pipe (which cannot carry MP4)"):
        if isinstance(source, Path) and source.is_file() and score_format(source):
            raise InputError("is a score: search with it, or compare it")
        yield from read_audio(source, math.inf)


def _timeline(tracker: Tracker, blocks: Iterable[Floats]) -> Iterator[Stretch | Gap]:
    analyser = _WindowAnalyser()
    end, spare = 0.0, CONTEXT_SAMPLES - MARGIN * LANDMARK_HOP
    for window in chunks(blocks, WINDOW_FRAMES * LANDMARK_HOP, CONTEXT_SAMPLES):
        start, end = window.start / SAMPLE_RATE, (window.start + window.length) / SAMPLE_RATE
        sound = sound_of(window.data[spare:-spare], start)
        yield from tracker.hear(sound, end, partial(analyser.listen, window))
    yield from tracker.finish(end)


class _WindowAnalyser:
    """Runs the networks on a window. A melody needs two, so it remembers the last salience."""

    def __init__(self) -> None:
        self._salience, self._until_sample = no_salience(), 0

    def listen(self, window: Chunk) -> Heard:
        from songsearch._transcribe.pitch.polyphonic import transcribe_polyphony

        heard, context = transcribe_polyphony([window.data]), CONTEXT_SAMPLES // HOP
        before = self._salience if self._until_sample == window.start else no_salience()
        self._salience = heard.salience[context:-context]
        self._until_sample = window.start + window.length
        start = window.start / SAMPLE_RATE - len(before) / FRAME_RATE
        leads = lead_windows(np.concatenate([before, self._salience]), start)
        return Heard(heard.chroma[CONTEXT_CHROMA_FRAMES:-CONTEXT_CHROMA_FRAMES], leads)


def _played(store: Store, part: Stretch | Gap) -> Iterator[Played]:
    """A line for each titled range of the track that a stretch runs through."""
    if isinstance(part, Gap) or not (document := store.track(part.answer.match.track_id)):
        yield Played(round(part.start, 2), round(part.end, 2))
        return
    track = Track.of(document)
    hit, pace = hit_of(track, part.answer), part.answer.match.tempo_ratio or 1
    first, last = part.track_start, part.track_second(part.end)
    cuts = [
        titled.start
        for titled in track.ranges
        if part.followed_by == "recording"
        if first + SHORTEST_RANGE_SECONDS < titled.start < last - SHORTEST_RANGE_SECONDS
    ]
    for track_start, track_end in pairwise([first, *cuts, last]):
        yield Played(
            start=round(part.start + (track_start - first) / pace, 2),
            end=round(part.start + (track_end - first) / pace, 2),
            id=hit.id,
            path=hit.path,
            title=hit.title,
            artist=hit.artist,
            kind=hit.kind,
            confidence=hit.confidence,
            track_start=round(track_start, 2),
            range=track.range_at(track_start, track_end),
            transposition=hit.transposition,
            tempo_ratio=hit.tempo_ratio,
        )
