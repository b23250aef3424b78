"""The steps of a search that Library.search strings together."""

import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from songsearch._db import Store
from songsearch._symbolic_search.matchers import MATCHERS, MODES
from songsearch._symbolic_search.matching import Match, Matcher, Query, fused
from songsearch._symbolic_search.melody.weights import parse_weights
from songsearch.catalogue.track import Track
from songsearch.search.results import CONFIDENT, Hit, Place

MOST_RESULTS, MOST_PLACES = 10_000, 200


def choose_matchers(mode: str, using: Sequence[str] | str | None) -> list[Matcher]:
    if mode not in MODES:
        raise ValueError(f"the mode must be one of {', '.join(MODES)}")
    names = set(re.findall(r"[^\s,]+", using.lower()) if isinstance(using, str) else using or ())
    if unknown := names - set(MATCHERS):
        raise ValueError(f"there is no matcher {min(unknown)!r}: use {', '.join(MATCHERS)}")
    if not (chosen := [MATCHERS[name] for name in MODES[mode] if not names or name in names]):
        raise ValueError(f"mode {mode} uses only {', '.join(MODES[mode])}")
    return chosen


def settings(top: int, weights: str | None, strict: bool) -> dict[str, Any]:
    if not 1 <= top <= MOST_RESULTS:
        raise ValueError(f"the number of results must be from 1 to {MOST_RESULTS:,}")
    return {"top": top, "weights": parse_weights(weights or ""), "strict": strict}


def is_settled(mode: str, matches: list[Match]) -> bool:
    """Once the very recording is found, there is no need to look for the piece."""
    return mode != "version" and any(
        match.kind == "recording" and match.confidence >= CONFIDENT for match in fused(matches)
    )


def hits(store: Store, query: Query, matches: list[Match], explain: bool) -> list[Hit]:
    found = []
    for match in fused(matches)[: query.top]:
        if document := store.track(match.track_id):
            steps = MATCHERS[match.matcher].explain(query, match) if explain else None
            alignment = None if steps is None else [asdict(step) for step in steps]
            found.append(replace(hit_of(Track.of(document), match), alignment=alignment))
    return found


def hit_of(track: Track, match: Match) -> Hit:
    start = min(match.start, track.duration)
    end = min(max(match.end, start), track.duration)
    section, starts, elsewhere = track.section_at(start, end), [start], []
    for other in sorted(match.elsewhere)[:MOST_PLACES]:
        if all(abs(other - known) > max(end - start, 2) / 2 for known in starts):
            starts.append(other)
            span = other, other + end - start
            there = track.section_at(*span)
            elsewhere.append(
                Place(round(other, 3), there.label if there else None, track.range_at(*span))
            )
    return Hit(
        track.id, track.path, track.title, track.artist, match.kind,
        score=round(match.score, 3),
        confidence=round(match.confidence, 4),
        start=round(start, 3),
        end=round(end, 3),
        section=section.label if section else None,
        transposition=_rounded(match.transposition, 2),
        tempo_ratio=_rounded(match.tempo_ratio, 3),
        matcher=match.matcher,
        section_name=section.name if section else None,
        range=track.range_at(start, end),
        elsewhere=elsewhere,
    )  # fmt: skip


def mode_of(mode: str, query: Query, found: list[Hit]) -> str:
    """What `auto` took the query for."""
    if mode != "auto":
        return mode
    if found and found[0].kind == "recording" and found[0].confidence >= CONFIDENT:
        return "clip"
    if query.is_one_voice or (query.melodies and not len(query.notes)):
        return "hum"
    is_piece = bool(found) and found[0].kind == "piece" and found[0].matcher != "notes"
    return "version" if is_piece or not query.is_recording else "clip"


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(float(value), digits) + 0.0  # never -0.0
