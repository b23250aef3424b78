"""Dress the decision's answers with what the catalogue knows of their tracks."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from songsearch._db import Store
from songsearch._symbolic_search.decision import Answer
from songsearch._symbolic_search.matcher import Match
from songsearch._symbolic_search.text.matcher import TextMatch
from songsearch.catalogue.track import Track
from songsearch.search.results import PLAUSIBLE, Hit, Place

MOST_PLACES = 200
SHORTEST_PASSAGE_SECONDS = 2


def to_hits(
    store: Store,
    answers: Sequence[Answer[Match]],
    explain: bool = False,
    lines: Mapping[str, Match] | None = None,
) -> list[Hit]:
    """`lines` are the matches of a query's words. A track that is gone by now is left out."""
    hits = []
    for answer in answers:
        if document := store.track(answer.match.track_id):
            hit = hit_of(Track.of(document), answer)
            if explain:
                hit = replace(hit, alignment=[asdict(step) for step in answer.match.alignment()])
            if isinstance(words := (lines or {}).get(hit.id), TextMatch):
                line, field = words.line, words.fit.text.field
                hit = replace(hit, line=line.text, line_field=field, line_start=line.start)
            hits.append(hit)
    return hits


def hit_of(track: Track, answer: Answer[Match]) -> Hit:
    match = answer.match
    start = min(match.start, track.duration)
    end = min(max(match.end, start), track.duration)
    has_place = not isinstance(match, TextMatch) or match.line.start is not None
    section = track.section_at(start, end) if has_place else None
    repeats = match.repeats() if answer.confidence >= PLAUSIBLE else []
    return Hit(
        id=track.id,
        path=track.path,
        title=track.title,
        artist=track.artist,
        kind=answer.kind,
        score=round(match.score, 3),
        confidence=round(answer.confidence, 4),
        start=round(start, 3),
        end=round(end, 3),
        section=section.label if section else None,
        transposition=_rounded(match.transposition, 2),
        tempo_ratio=_rounded(match.tempo_ratio, 3),
        matcher=match.matcher,
        section_name=section.name if section else None,
        range=track.range_at(start, end) if has_place else None,
        elsewhere=_other_places(track, start, end - start, repeats),
        duration=track.duration,
        query_start=_rounded(match.query_start, 3),
        query_end=_rounded(match.query_end, 3),
        missing=track.missing,
        place=track.place,
        number=track.number,
    )


def _other_places(track: Track, start: float, seconds: float, repeats: list[float]) -> list[Place]:
    """Those of the repeats that do not lie mostly over the match or over each other."""
    apart = max(seconds, SHORTEST_PASSAGE_SECONDS) / 2
    starts, places = [start], []
    for other in sorted(repeats)[:MOST_PLACES]:
        if all(abs(other - known) > apart for known in starts):
            starts.append(other)
            section = track.section_at(other, other + seconds)
            label = section.label if section else None
            places.append(Place(round(other, 3), label, track.range_at(other, other + seconds)))
    return places


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(float(value), digits) + 0.0  # never -0.0
