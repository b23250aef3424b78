"""Tracks and search results as a playlist or a spreadsheet."""

from collections.abc import Iterable, Sequence

from songsearch.catalogue.exports import PlaylistEntry, csv_text, m3u_text
from songsearch.catalogue.track import Track
from songsearch.search.results import Hit, SearchResult, plausible

TRACK_COLUMNS = (
    "id", "title", "artist", "type", "duration", "tempo", "key", "path", "number", "missing",
)  # fmt: skip
HIT_FIELDS = (
    "id", "title", "artist", "confidence", "kind", "matcher", "score", "start", "end", "section",
    "section_name", "transposition", "tempo_ratio", "line", "line_start", "path", "number",
    "missing",
)  # fmt: skip
HIT_COLUMNS = ("query", "rank", *HIT_FIELDS, "range")

Row = dict[str, object]


def to_m3u(items: SearchResult | Iterable[Track | Hit]) -> str:
    """A playlist of the files that are there now. Of a search, the results that a table shows."""
    entries = []
    for item in plausible(items.results) if isinstance(items, SearchResult) else items:
        if item.path and not item.missing:
            name = " - ".join(filter(None, [item.artist, item.title]))
            entries.append(PlaylistEntry(item.path, item.duration, name))
    return m3u_text(entries)


def to_csv(items: SearchResult | Iterable[Track]) -> str:
    """A row for each result of a search, or for each track with all of its fields."""
    if isinstance(items, SearchResult):
        return csv_text(HIT_COLUMNS, hit_rows(items))
    return csv_text(TRACK_COLUMNS, track_rows(items))


def track_rows(tracks: Iterable[Track]) -> Sequence[Row]:
    """A field of a column's name takes its place, except for the id and the path."""
    rows = []
    for track in tracks:
        facts: Row = {name: getattr(track, name) for name in TRACK_COLUMNS}
        rows.append(facts | track.metadata | {"id": track.id, "path": track.path})
    return rows


def hit_rows(result: SearchResult) -> Sequence[Row]:
    return [
        {"query": result.query, "rank": rank, "range": hit.range and hit.range.title}
        | {name: getattr(hit, name) for name in HIT_FIELDS}
        for rank, hit in enumerate(result.results, 1)
    ]
