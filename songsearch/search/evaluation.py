"""Accuracy on a user's own queries."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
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
from songsearch.search.question import BASELINE, Question
from songsearch.search.results import CONFIDENT, EvaluatedQuery, Evaluation, Hit, SearchResult

DEPTH = 30  # results looked at: as many as an ordinary search ranks in full
VERSION_DEPTH = 100
TOP_K = (1, 5, 10)
QUERY_COLUMNS = ("query", "notes", "text")

Rows = list[tuple[int, Row]]  # each with its line in the file
NoteTruth = Callable[[str, Set[str], int | None], None]  # a logged search, the right ids, the rank


class Searchable(Protocol):
    """The part of a Library that is evaluated."""

    @property
    def search(self) -> Callable[..., SearchResult]: ...

    def versions_of(self, name: str, *, where: str | None, top: int) -> list[Hit]: ...

    def tracks(self) -> Iterator[Track]: ...


@dataclass(frozen=True)
class Trial:
    line: int
    query: str
    targets: str
    right_ids: set[str]
    search: Callable[[], SearchResult]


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
    library: Searchable,
    csv: Path,
    options: dict[str, Any],
    progress: Progress,
    note_truth: NoteTruth,
) -> Evaluation:
    """A query that fails, or whose targets are not in the catalogue, counts as a miss."""
    rows = read_table(csv, *([column, "targets"] for column in QUERY_COLUMNS), ["file", "work"])
    by_work = bool(rows) and not any("query" in row or "targets" in row for _, row in rows)
    if by_work and (options["log"] or options.get("using") == BASELINE):
        raise SongsearchError(f"{csv}: versions are compared without the log or the baseline")
    make_trials = _version_trials if by_work else _query_trials
    trials = list(make_trials(library, csv, rows, TrackNames(library.tracks()), options))
    if not trials:
        lacking = "work with two versions" if by_work else "queries"
        raise SongsearchError(f"{csv}: has no {lacking} in it")

    outcomes = []
    for done, trial in enumerate(trials):
        progress(done, len(trials))
        outcomes.append(outcome := _run(trial))
        if outcome.query_id:
            note_truth(outcome.query_id, trial.right_ids, outcome.rank)
    progress(len(trials), len(trials))

    ranked = [each.rank for each in outcomes if each.rank]
    confident = [(each.confidence or 0) >= CONFIDENT for each in outcomes if each.rank == 1]
    return Evaluation(
        queries=len(trials),
        top={k: sum(rank <= k for rank in ranked) / len(trials) for k in TOP_K},
        mrr=sum(1 / rank for rank in ranked) / len(trials),
        map=fmean(each.average_precision for each in outcomes),
        mean_rank=fmean(ranked) if ranked else None,
        unranked=len(trials) - len(ranked),
        confident=fmean(confident or [0]),
        ranks=[each.rank for each in outcomes],
        errors=[f"{csv}, line {each.line}: {each.error}" for each in outcomes if each.error],
        rows=outcomes,
    )


def _run(trial: Trial) -> EvaluatedQuery:
    missed = EvaluatedQuery(trial.line, trial.query, trial.targets, None, average_precision=0.0)
    try:
        result = trial.search()
    except SongsearchError as error:
        return replace(missed, query_id=error.query_id, error=str(error))
    ranks = [rank for rank, hit in enumerate(result.results, 1) if hit.id in trial.right_ids]
    precision_sum = sum(found / rank for found, rank in enumerate(ranks, 1))
    row = replace(
        missed,
        rank=ranks[0] if ranks else None,
        average_precision=precision_sum / max(len(trial.right_ids), 1),
        milliseconds=result.milliseconds.get("total"),
        query_id=result.query_id,
    )
    for hit in result.results[:1]:
        row = replace(
            row, id=hit.id, title=hit.title, confidence=hit.confidence, matcher=hit.matcher
        )
    return row


def _query_trials(
    library: Searchable, csv: Path, rows: Rows, names: TrackNames, options: dict[str, Any]
) -> Iterator[Trial]:
    def search(row: Row, right_ids: set[str]) -> SearchResult:
        if not right_ids:
            raise SongsearchError(f"no track is named {row.get('targets', '')!r}")
        asked: dict[str, Any] = {"top": DEPTH, "text": row.get("text")}
        if "query" in row:  # beside a file, a column of `notes` is more likely remarks
            asked["query"] = csv.parent / row["query"].replace("\\", "/").replace("\0", "")
        else:
            asked["notes"] = row.get("notes")
        return library.search(**asked | options)

    for line, row in rows:
        targets = row.get("targets", "")
        right_ids = {i for target in re.split(r"\s*\|\s*", targets) for i in names.ids(target)}
        query = Question(row.get("query"), row.get("notes"), row.get("text")).name
        yield Trial(line, query, targets, right_ids, partial(search, row, right_ids))


def _version_trials(
    library: Searchable, csv: Path, rows: Rows, names: TrackNames, options: dict[str, Any]
) -> Iterator[Trial]:
    """Each track against the rest, from its stored analysis. A work's only version is not asked."""

    def search(name: str, ids: set[str]) -> SearchResult:
        if len(ids) != 1:
            problem = "several tracks are" if ids else "no track is"
            raise SongsearchError(f"{problem} named {name!r}")
        hits = library.versions_of(min(ids), where=options.get("where"), top=VERSION_DEPTH)
        return SearchResult(name, None, "version", matched=False, results=hits)

    ids_by_line = {line: names.ids(row.get("file", ""), csv.parent) for line, row in rows}
    works: dict[str, list[set[str]]] = defaultdict(list)
    for line, row in rows:
        works[folded(row.get("work", ""))].append(ids_by_line[line])
    for line, row in rows:
        if "work" in row and len(versions := works[folded(row["work"])]) > 1:
            own, name = ids_by_line[line], row.get("file", "")
            right_ids = set().union(*versions) - own
            yield Trial(line, name, row["work"], right_ids, partial(search, name, own))
