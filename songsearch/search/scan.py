"""Say what plays when in a long recording, as it is read."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from songsearch._db import Store
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._symbolic_search.matching import IndexSegment, Match, Query, Sound, fused
from songsearch._symbolic_search.tracking import (
    SURE_RECORDING,
    WINDOW_FRAMES,
    Follower,
    Search,
    Stretch,
)
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.chunks import Chunk, chunks
from songsearch._transcribe.core.landmarks import LANDMARK_HOP
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.landmarks import MARGIN, whitened_spectrogram
from songsearch.catalogue.track import Track
from songsearch.search.hits import hit_of
from songsearch.search.results import Played

MODES = {
    "auto": (("fingerprint", "stretched"), ("harmony",)),
    "clip": (("fingerprint", "stretched"), ()),
    "version": ((), ("harmony",)),
}
CONTEXT = 30 * LANDMARK_HOP  # samples around a window: two frames of a harmony


def scan(
    store: Store,
    segments_of: Callable[[str], list[IndexSegment]],
    blocks: Iterable[Floats],
    mode: str,
) -> Iterator[Played]:
    follower, end = Follower(*(_search(names, segments_of) for names in MODES[mode])), 0.0
    for window in chunks(blocks, WINDOW_FRAMES * LANDMARK_HOP, CONTEXT):
        start, end = window.start / SAMPLE_RATE, (window.start + window.length) / SAMPLE_RATE
        spare = CONTEXT - MARGIN * LANDMARK_HOP
        sound = Sound(whitened_spectrogram(window.data[spare:-spare]), start)
        for stretch in follower.hear(sound, end, partial(_chroma, window)):
            yield from _played(store, stretch)
    for stretch in follower.finish(end):
        yield from _played(store, stretch)


def _search(
    names: tuple[str, ...], segments_of: Callable[[str], list[IndexSegment]]
) -> Search | None:
    usable = [(MATCHERS[name], segments_of(MATCHERS[name].index_name)) for name in names]

    def find(query: Query) -> list[Match]:
        matches: list[Match] = []
        for matcher, segments in usable:
            matches += matcher.score(query, matcher.shortlist(query, segments))
            if any(match.confidence >= SURE_RECORDING for match in matches):
                break
        return fused(matches)

    return find if usable and usable[0][1] else None


def _chroma(window: Chunk) -> Floats:
    from songsearch._transcribe.pitch.polyphonic import transcribe_polyphony

    return transcribe_polyphony([window.data]).chroma[2:-2]


def _played(store: Store, stretch: Stretch) -> Iterator[Played]:
    """A line for each titled range of the track that the stretch runs through."""
    match = stretch.match
    if not match or not (document := store.track(match.track_id)):
        yield Played(round(stretch.start, 2), round(stretch.end, 2))
        return
    track, pace = Track.of(document), match.tempo_ratio or 1
    hit, length = hit_of(track, match), (stretch.end - stretch.start) * pace
    inside = [part.start for part in track.ranges if 2 < part.start - match.start < length - 2]
    edges = [match.start, *inside * (match.kind == "recording"), match.start + length]
    for first, last in zip(edges, edges[1:], strict=False):
        start, end = (round(stretch.start + (at - match.start) / pace, 2) for at in (first, last))
        yield Played(
            start, end, hit.id, hit.path, hit.title, hit.artist, hit.kind, hit.confidence,
            round(first, 2), track.range_at(first, last), hit.transposition, hit.tempo_ratio,
        )  # fmt: skip
