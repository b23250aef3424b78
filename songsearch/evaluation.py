"""Accuracy on a user's own queries."""

import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from statistics import fmean
from typing import TYPE_CHECKING, Any

from songsearch.errors import SongsearchError
from songsearch.results import Evaluation
from songsearch.tables import read_table
from songsearch.tracks import folded

if TYPE_CHECKING:
    from songsearch.library import Library

DEPTH = 30  # results looked at: as many as an ordinary search ranks in full
TOP_K = (1, 5, 10)


def evaluate(
    library: "Library", csv: Path, options: dict[str, Any], progress: Callable[[int, int], None]
) -> Evaluation:
    """A query that fails, or whose targets are not in the catalogue, counts as a miss."""
    rows = read_table(csv, ["query", "targets"])
    if not rows:
        raise SongsearchError(f"{csv}: has no queries in it")
    named = _ids_by_name(library)
    ranks, precisions, confident, errors = [], [], [], []
    for done, (line, row) in enumerate(rows):
        progress(done, len(rows))
        names = re.split(r"\s*\|\s*", row.get("targets", ""))
        right = set().union(*(named.get(_key(name), ()) for name in names))
        found: list[int] = []
        try:
            if not right:
                raise SongsearchError(f"no track is named {row.get('targets', '')!r}")
            query = csv.parent / row.get("query", "").replace("\\", "/")
            result = library.search(query, **{"top": DEPTH, **options, "log": False})
            found = [rank for rank, hit in enumerate(result.results, 1) if hit.id in right]
            confident += [result.matched] * (1 in found)
        except SongsearchError as error:
            errors.append(f"{csv}, line {line}: {error}")
        ranks.append(found[0] if found else None)
        precisions.append(sum(i / rank for i, rank in enumerate(found, 1)) / max(len(right), 1))
    progress(len(rows), len(rows))
    ranked = [rank for rank in ranks if rank]
    return Evaluation(
        queries=len(rows),
        top={k: sum(rank <= k for rank in ranked) / len(rows) for k in TOP_K},
        mrr=sum(1 / rank for rank in ranked) / len(rows),
        map=fmean(precisions),
        mean_rank=fmean(ranked) if ranked else None,
        unranked=len(rows) - len(ranked),
        confident=fmean(confident or [0]),
        ranks=ranks,
        errors=errors,
    )


def _key(name: str) -> str:
    """Spreadsheets drop the leading zeros of a name that is a number."""
    name = folded("/".join(part for part in PureWindowsPath(name).parts if part != ".."))
    return name.lstrip("0") if name.isdigit() else name


def _ids_by_name(library: "Library") -> dict[str, set[str]]:
    named = defaultdict(set)
    for track in library.tracks():
        named[_key(track.id)].add(track.id)
        for file in map(PureWindowsPath, track.paths):
            for *folders, last in (file.parts, (*file.parts[:-1], file.stem)):
                for start in range(len(folders) + 1):
                    named[_key("/".join([*folders[start:], last]))].add(track.id)
    return named
