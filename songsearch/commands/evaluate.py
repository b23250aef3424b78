"""`songsearch evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Mode, Strict, Using, Weights, Where
from songsearch.commands.output import finish, print_json, print_table, progress_bar


def evaluate(
    csv: Annotated[Path, Argument(metavar="QUERIES.csv", help="Of query,targets or file,work.")],
    mode: Mode = "auto",
    where: Where = None,
    using: Using = None,
    weights: Weights = None,
    strict: Strict = False,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Measure accuracy on your own queries, without filling the log.

    Targets are the file stems or ids of the right tracks, joined by |. With
    file,work each track is searched for its other versions.
    """
    options = {"mode": mode, "where": where, "using": using, "weights": weights, "strict": strict}
    with open_library(db) as library, progress_bar("Searching") as progress:
        scores = library.evaluate(csv, progress=progress, **options)
    if as_json:
        print_json(vars(scores))
    else:
        shares = {f"top-{k}": share for k, share in scores.top.items()}
        shares |= {"MRR": scores.mrr, "MAP": scores.map, "confident when right": scores.confident}
        rows: list[tuple[str, object]] = [(name, f"{share:.3f}") for name, share in shares.items()]
        rows += [("mean rank (MR1)", scores.mean_rank and f"{scores.mean_rank:.2f}")]
        print_table(("queries", str(scores.queries)), [*rows, ("not ranked", scores.unranked)])
    finish(scores.errors)
