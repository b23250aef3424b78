"""`songsearch evaluate`."""

from dataclasses import asdict, astuple, fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Mode, Run, Strict, Using, Weights, Where
from songsearch.commands.output import finish, print_csv, print_json, print_table, progress_bar, say
from songsearch.errors import SongsearchError
from songsearch.search.results import EvaluatedQuery


def evaluate(
    csv: Annotated[Path, Argument(metavar="QUERIES.csv", help="Of query,targets or file,work.")],
    mode: Mode = "auto",
    where: Where = None,
    using: Using = None,
    weights: Weights = None,
    strict: Strict = False,
    baseline: Annotated[
        bool, Option("--baseline", help="Rounded strings, Rabin-Karp and unit-cost edit distance.")
    ] = False,
    log: Annotated[bool, Option("--log", help="Log each search with its right answers.")] = False,
    run: Run = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, one row for each query.")] = False,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Measure accuracy on your own queries.

    Targets are the file stems or ids of the right tracks, joined by |. With
    file,work each track is searched for its other versions.
    """
    if as_csv and as_json:
        raise SongsearchError("--csv does not go with --json")
    options: dict[str, Any] = {"baseline": baseline, "log": log, "run": run}
    options |= {"mode": mode, "where": where, "using": using, "weights": weights, "strict": strict}
    with open_library(db) as library, progress_bar("Searching") as progress:
        scores = library.evaluate(csv, progress=progress, **options)
    if as_json:
        print_json(asdict(scores))
    elif as_csv:
        print_csv([field.name for field in fields(EvaluatedQuery)], map(astuple, scores.rows))
    else:
        print_table(("query", "rank", "confidence", "first result"), map(_cells, scores.rows))
        say()
        shares = {f"top-{k}": share for k, share in scores.top.items()}
        shares |= {"MRR": scores.mrr, "MAP": scores.map, "confident when right": scores.confident}
        rows: list[tuple[str, object]] = [(name, f"{share:.3f}") for name, share in shares.items()]
        rows += [("mean rank (MR1)", scores.mean_rank and f"{scores.mean_rank:.2f}")]
        print_table(("queries", str(scores.queries)), [*rows, ("not ranked", scores.unranked)])
    finish(scores.errors)


def _cells(row: EvaluatedQuery) -> tuple[object, ...]:
    confidence = None if row.confidence is None else f"{row.confidence:.0%}"
    return row.query, row.rank or "-", confidence, "failed" if row.error else row.title
