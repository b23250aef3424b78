"""The steps of a search that Library.search strings together."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from db import Store
from songsearch.results import CONFIDENT, Hit, Track
from symbolic_search.matchers import MATCHERS, MODES
from symbolic_search.matching import Match, Matcher, Query, best_per_track
from symbolic_search.weights import parse_weights

MOST_RESULTS = 10_000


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


def is_settled(matches: list[Match]) -> bool:
    """Once the very recording is found, there is no need to look for the piece."""
    return any(match.kind == "recording" and match.confidence >= CONFIDENT for match in matches)


def hits(store: Store, query: Query, matches: list[Match], explain: bool) -> list[Hit]:
    found = []
    for match in best_per_track(matches)[: query.top]:
        if document := store.track(match.track_id):
            track = Track.of(document)
            steps = MATCHERS[match.matcher].explain(query, match) if explain else None
            found.append(
                Hit(
                    track.id, track.path, track.title, track.artist, match.kind,
                    score=round(match.score, 3),
                    confidence=round(match.confidence, 4),
                    start=round(match.start, 3),
                    end=round(min(match.end, track.duration), 3),
                    section=None,
                    transposition=_rounded(match.transposition, 2),
                    tempo_ratio=_rounded(match.tempo_ratio, 3),
                    matcher=match.matcher,
                    alignment=None if steps is None else [asdict(step) for step in steps],
                )
            )  # fmt: skip
    return found


def mode_of(mode: str, query: Query, found: list[Hit]) -> str:
    """What `auto` took the query for."""
    if mode != "auto":
        return mode
    if found and found[0].kind == "recording" and found[0].confidence >= CONFIDENT:
        return "clip"
    if query.is_one_voice or not len(query.notes):
        return "hum"
    return (
        "clip" if query.is_recording and (not found or found[0].kind == "recording") else "version"
    )


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(float(value), digits) + 0.0  # never -0.0
