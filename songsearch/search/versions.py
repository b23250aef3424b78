"""A catalogued track's other versions, and the catalogue grouped into works."""

from collections.abc import Iterator
from dataclasses import dataclass

from songsearch._db import Store
from songsearch._symbolic_search.cascade import SegmentsOf
from songsearch._symbolic_search.cover.matcher import CoverMatcher
from songsearch._symbolic_search.cover.renditions import NEIGHBOURS, Renditions
from songsearch._symbolic_search.cover.works import group_works
from songsearch._symbolic_search.decision import Answer
from songsearch._symbolic_search.matcher import Match
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.settings import LIKELY, Settings, single_lines
from songsearch.catalogue.track import Track
from songsearch.progress import Progress, no_progress
from songsearch.search.hits import to_hits
from songsearch.search.results import Hit, Version

# Unlikely melodies after which the search for one track's settings stops.
SINGLE_LINE_FAILURES = 30
OTHER_FAILURES = 4


@dataclass(frozen=True)
class Versions:
    """Some indexed tracks, to be compared by harmony and by melody."""

    tracks: list[str]
    single_lines: set[str]  # those of them that have no harmony
    by_harmony: Renditions
    by_melody: Settings

    @classmethod
    def among(
        cls, segments_of: SegmentsOf, searched: int = 0, neighbours: int = NEIGHBOURS
    ) -> "Versions":
        """`searched` is the size of the catalogue, if they were picked from a larger one."""
        chroma, lines = segments_of(CoverMatcher.index_name), segments_of(MelodyMatcher.index_name)
        tracks = sorted({i for each in (*chroma, *lines) for i in each.ids[each.mask].tolist()})
        searched = max(searched, len(tracks))
        single = single_lines(lines)
        by_harmony = Renditions(chroma, searched, single, neighbours)
        return cls(tracks, single, by_harmony, Settings(lines, searched))

    def of(self, track_id: str, top: int) -> list[Answer[Match]]:
        """One answer for each of the `top` likeliest versions, by its better comparison.

        Where there is harmony, it ranks faint resemblances better, so only a likely melody counts.
        """
        failures = SINGLE_LINE_FAILURES if track_id in self.single_lines else OTHER_FAILURES
        found: list[Answer[Match]] = [*self.by_harmony.of(track_id, top)]
        for answer in self.by_melody.of(track_id, top, failures):
            if (
                answer.confidence >= LIKELY
                or {track_id, answer.match.track_id} <= self.single_lines
            ):
                found.append(answer)
        best: dict[str, Answer[Match]] = {}
        for each in sorted(found, key=lambda each: -each.log_odds):
            best.setdefault(each.match.track_id, each)
        return list(best.values())[:top]

    def works(self, progress: Progress = no_progress) -> list[dict[str, float]]:
        """As `group_works` gives them."""
        return group_works(self.tracks, [self.by_harmony, self.by_melody], progress)


def versions_of(store: Store, segments_of: SegmentsOf, track_id: str, top: int) -> list[Hit]:
    """The `top` tracks that are most like another version of one in the segments."""
    return to_hits(store, Versions.among(segments_of).of(track_id, top))


def works(store: Store, segments_of: SegmentsOf, progress: Progress) -> list[list[Version]]:
    """The groups of two or more versions, each with its most central one first."""
    return [list(_versions(store, work)) for work in Versions.among(segments_of).works(progress)]


def _versions(store: Store, centralities: dict[str, float]) -> Iterator[Version]:
    tracks = map(Track.of, filter(None, map(store.track, centralities)))
    for rank, track in enumerate(tracks):
        centrality = round(centralities[track.id], 3)
        yield Version(
            track.id, track.path, track.title, track.artist, centrality, rank == 0, track.number
        )
