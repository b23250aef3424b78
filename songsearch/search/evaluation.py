"""Accuracy on a user's own queries."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from statistics import fmean
from typing import TYPE_CHECKING, Any

from songsearch.catalogue.documents import folded
from songsearch.catalogue.tables import Row, read_table
from songsearch.errors import SongsearchError
from songsearch.progress import Progress
from songsearch.search.results import CONFIDENT, Evaluation, Hit

if TYPE_CHECKING:
    from songsearch.library import Library

DEPTH = 30  # results looked at: as many as an ordinary search ranks in full
VERSION_DEPTH = 100
TOP_K = (1, 5, 10)

Rows = list[tuple[int, Row]]
Named = dict[str, set[str]]
Trial = tuple[int, set[str], Callable[[], list[Hit]]]  # its line, the right ids, and the search


def evaluate(
    library: "Library", csv: Path, options: dict[str, Any], progress: Progress
) -> Evaluation:
    """A query that fails, or whose targets are not in the catalogue, counts as a miss."""
    rows, named = read_table(csv, ["query", "targets"], ["file", "work"]), _ids_by_name(library)
    by_work = bool(rows) and not any("query" in row for _, row in rows)
    trials = list(
        (_version_trials if by_work else _query_trials)(library, csv, rows, named, options)
    )
    if not trials:
        raise SongsearchError(
            f"{csv}: has no {'work with two versions' if by_work else 'queries'} in it"
        )
    ranks, precisions, confident, errors = [], [], [], []
    for done, (line, right, search) in enumerate(trials):
        progress(done, len(trials))
        found: list[int] = []
        try:
            hits = search()
            found = [rank for rank, hit in enumerate(hits, 1) if hit.id in right]
            if 1 in found:
                confident.append(hits[0].confidence >= CONFIDENT)
        except SongsearchError as error:
            errors.append(f"{csv}, line {line}: {error}")
        ranks.append(found[0] if found else None)
        precisions.append(sum(i / rank for i, rank in enumerate(found, 1)) / max(len(right), 1))
    progress(len(trials), len(trials))
    ranked = [rank for rank in ranks if rank]
    return Evaluation(
        queries=len(trials),
        top={k: sum(rank <= k for rank in ranked) / len(trials) for k in TOP_K},
        mrr=sum(1 / rank for rank in ranked) / len(trials),
        map=fmean(precisions),
        mean_rank=fmean(ranked) if ranked else None,
        unranked=len(trials) - len(ranked),
        confident=fmean(confident or [0]),
        ranks=ranks,
        errors=errors,
    )


def _query_trials(
    library: "Library", csv: Path, rows: Rows, named: Named, options: dict[str, Any]
) -> Iterator[Trial]:
    def search(row: Row, right: set[str]) -> list[Hit]:
        if not right:
            raise SongsearchError(f"no track is named {row.get('targets', '')!r}")
        query = csv.parent / row.get("query", "").replace("\\", "/")
        return library.search(query, **{"top": DEPTH, **options, "log": False}).results

    for line, row in rows:
        names = re.split(r"\s*\|\s*", row.get("targets", ""))
        right = set().union(*(named.get(_key(name), ()) for name in names))
        yield line, right, partial(search, row, right)


def _version_trials(
    library: "Library", csv: Path, rows: Rows, named: Named, options: dict[str, Any]
) -> Iterator[Trial]:
    """Each track against the rest, from its stored analysis. A work's only version is not asked."""

    def search(name: str, ids: set[str]) -> list[Hit]:
        if len(ids) != 1:
            raise SongsearchError(
                f"{'several tracks are' if ids else 'no track is'} named {name!r}"
            )
        return library.versions_of(min(ids), where=options.get("where"), top=VERSION_DEPTH)

    def ids_of(row: Row) -> set[str]:
        name = row.get("file", "").replace("\\", "/").replace("\0", "")
        exact = named.get(_key(os.path.realpath(csv.parent / name)))
        return exact or named.get(_key(name), set())

    works: dict[str, list[set[str]]] = defaultdict(list)
    for _, row in rows:
        works[_key(row.get("work", ""))].append(ids_of(row))
    for line, row in rows:
        if "work" in row and len(versions := works[_key(row["work"])]) > 1:
            own = ids_of(row)
            yield line, set().union(*versions) - own, partial(search, row.get("file", ""), own)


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
