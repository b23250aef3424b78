"""Accuracy on a user's own queries."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

from songsearch.catalogue.documents import folded
from songsearch.catalogue.file_names import FileNames
from songsearch.catalogue.tables import Row, read_table
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError
from songsearch.progress import Progress
from songsearch.search.results import CONFIDENT, Evaluation, Hit, SearchResult

DEPTH = 30  # results looked at: as many as an ordinary search ranks in full
VERSION_DEPTH = 100
TOP_K = (1, 5, 10)

Rows = list[tuple[int, Row]]  # each with its line in the file


class Searchable(Protocol):
    """The part of a Library that is evaluated."""

    @property
    def search(self) -> Callable[..., SearchResult]: ...

    def versions_of(self, name: str, *, where: str | None, top: int) -> list[Hit]: ...

    def tracks(self) -> Iterator[Track]: ...


@dataclass(frozen=True)
class Trial:
    line: int
    right_ids: set[str]
    search: Callable[[], list[Hit]]


class TrackNames:
    """The tracks that an id, a file's stem or the end of a path means."""

    def __init__(self, tracks: Iterable[Track]) -> None:
        self._ids: set[str] = set()
        self._ids_by_file: dict[Path, set[str]] = defaultdict(set)
        for track in tracks:
            self._ids.add(track.id)
            for path in track.paths:
                self._ids_by_file[Path(path)].add(track.id)
        self._files = FileNames(self._ids_by_file)

    def ids(self, name: str, folder: Path | None = None) -> set[str]:
        if folded(name) in self._ids:
            return {folded(name)}
        return {i for file in self._files.named(name, folder) for i in self._ids_by_file[file]}


def evaluate(
    library: Searchable, csv: Path, options: dict[str, Any], progress: Progress
) -> Evaluation:
    """A query that fails, or whose targets are not in the catalogue, counts as a miss."""
    rows = read_table(csv, ["query", "targets"], ["file", "work"])
    by_work = bool(rows) and not any("query" in row for _, row in rows)
    make_trials = _version_trials if by_work else _query_trials
    trials = list(make_trials(library, csv, rows, TrackNames(library.tracks()), options))
    if not trials:
        lacking = "work with two versions" if by_work else "queries"
        raise SongsearchError(f"{csv}: has no {lacking} in it")

    first_ranks, precisions, confident, errors = [], [], [], []
    for done, trial in enumerate(trials):
        progress(done, len(trials))
        try:
            hits = trial.search()
        except SongsearchError as error:
            hits = []
            errors.append(f"{csv}, line {trial.line}: {error}")
        ranks = [rank for rank, hit in enumerate(hits, 1) if hit.id in trial.right_ids]
        if 1 in ranks:
            confident.append(hits[0].confidence >= CONFIDENT)
        first_ranks.append(ranks[0] if ranks else None)
        precision_sum = sum(found / rank for found, rank in enumerate(ranks, 1))
        precisions.append(precision_sum / max(len(trial.right_ids), 1))
    progress(len(trials), len(trials))

    ranked = [rank for rank in first_ranks if rank]
    return Evaluation(
        queries=len(trials),
        top={k: sum(rank <= k for rank in ranked) / len(trials) for k in TOP_K},
        mrr=sum(1 / rank for rank in ranked) / len(trials),
        map=fmean(precisions),
        mean_rank=fmean(ranked) if ranked else None,
        unranked=len(trials) - len(ranked),
        confident=fmean(confident or [0]),
        ranks=first_ranks,
        errors=errors,
    )


def _query_trials(
    library: Searchable, csv: Path, rows: Rows, names: TrackNames, options: dict[str, Any]
) -> Iterator[Trial]:
    def search(row: Row, right_ids: set[str]) -> list[Hit]:
        if not right_ids:
            raise SongsearchError(f"no track is named {row.get('targets', '')!r}")
        query = csv.parent / row.get("query", "").replace("\\", "/").replace("\0", "")
        return library.search(query, **{"top": DEPTH, **options, "log": False}).results

    for line, row in rows:
        targets = re.split(r"\s*\|\s*", row.get("targets", ""))
        right_ids = {track_id for target in targets for track_id in names.ids(target)}
        yield Trial(line, right_ids, partial(search, row, right_ids))


def _version_trials(
    library: Searchable, csv: Path, rows: Rows, names: TrackNames, options: dict[str, Any]
) -> Iterator[Trial]:
    """Each track against the rest, from its stored analysis. A work's only version is not asked."""

    def search(name: str, ids: set[str]) -> list[Hit]:
        if len(ids) != 1:
            problem = "several tracks are" if ids else "no track is"
            raise SongsearchError(f"{problem} named {name!r}")
        return library.versions_of(min(ids), where=options.get("where"), top=VERSION_DEPTH)

    ids_by_line = {line: names.ids(row.get("file", ""), csv.parent) for line, row in rows}
    works: dict[str, list[set[str]]] = defaultdict(list)
    for line, row in rows:
        works[folded(row.get("work", ""))].append(ids_by_line[line])
    for line, row in rows:
        if "work" in row and len(versions := works[folded(row["work"])]) > 1:
            own = ids_by_line[line]
            yield Trial(
                line, set().union(*versions) - own, partial(search, row.get("file", ""), own)
            )
