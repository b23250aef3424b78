"""`songsearch log`."""

import re
from datetime import datetime, timedelta
from itertools import islice
from typing import Annotated, Any

from typer import Option

from songsearch._db import Document
from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json
from songsearch.commands.output import counted, print_csv, print_json, print_table, say, tell
from songsearch.errors import SongsearchError
from songsearch.library import Library
from songsearch.querylog.summary import PERCENTILES

LISTED_SEARCHES = 10  # by default
SHOWN_QUERY_CHARACTERS = 40
HOURS_PER_UNIT = {"h": 1, "d": 24, "w": 24 * 7, "y": 24 * 365}
AGE = re.compile(r"(?P<count>[0-9]+) ?(?P<unit>h|hours?|d|days?|w|weeks?|y|years?)")
BEST_FIELDS = ("id", "title", "artist", "score", "confidence")
LENGTHS = ("seconds", "notes", "words")
MAX_RANK_DIGITS = 2  # the start of an id has more
CSV_HEADER = (
    "id", "time", "query", "mode", "outcome", "error", "milliseconds", "intervals", "durations",
    *(f"best_{name}" for name in BEST_FIELDS), "feedback", "chosen", "run", "truth", "rank",
    "text", *(f"query_{name}" for name in LENGTHS), "query_hash", "tracks", "version", "models",
)  # fmt: skip


def log(
    since: Annotated[
        str | None, Option(metavar="WHEN", help="A date (2026-12-31) or an age (12h, 7d, 2w).")
    ] = None,
    limit: Annotated[
        int | None, Option(min=0, max=10**9, help="How many searches to list or export.")
    ] = None,
    mode: Annotated[str | None, Option(help="Only hum, clip, version or text.")] = None,
    outcome: Annotated[str | None, Option(help="Only matched, no-match or failed.")] = None,
    run: Annotated[str | None, Option(metavar="NAME", help="Only this experiment's.")] = None,
    as_json: Json = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV, one row for each search.")] = False,
    summary: Annotated[bool, Option("--summary", help="Print the totals alone.")] = False,
    prune: Annotated[
        str | None, Option(metavar="WHEN", help="Delete the searches before a date or age.")
    ] = None,
    unanswered: Annotated[
        bool, Option("--unanswered", help="List the tunes that were hummed and not found.")
    ] = False,
    feedback: Annotated[
        tuple[str, str] | None,
        Option(
            metavar="SEARCH RIGHT",
            help="Note a search's right result: its id or `last`, then a track, a rank or `none`.",
        ),
    ] = None,
    db: Db = None,
) -> None:
    """Show recent searches, the most-found tracks, the no-match rate and latency."""
    if as_csv and (as_json or summary):
        raise SongsearchError("--csv goes with neither --json nor --summary")
    wanted: dict[str, Any] = {"mode": mode, "outcome": outcome, "run": run}
    is_narrowed = as_csv or summary or any(value is not None for value in (limit, *wanted.values()))
    has_others = is_narrowed or since or as_json or unanswered
    if prune is not None and (has_others or feedback):
        raise SongsearchError("--prune takes no other option")
    if feedback and has_others:
        raise SongsearchError("--feedback takes no other option")
    if unanswered and is_narrowed:
        raise SongsearchError("--unanswered takes only --since and --json")
    start = None if since is None else _moment(since)
    with open_library(db) as library:
        if prune is not None:
            say(f"Deleted {counted(library.prune_log(_moment(prune)), 'log record')}.")
        elif feedback:
            _give_feedback(library, *feedback)
        elif unanswered:
            _print_unanswered(library.unanswered(start), as_json)
        elif summary and as_json:
            print_json(library.log_summary(start, **wanted))
        elif summary:
            _print_summary(library.log_summary(start, **wanted))
        elif as_csv:
            print_csv(CSV_HEADER, map(_csv_row, islice(library.log(start, **wanted), limit)))
        elif as_json:
            for query in islice(library.log(start, **wanted), limit):
                print_json(query)
        else:
            count = LISTED_SEARCHES if limit is None else limit
            _print_recent(list(islice(library.log(start, **wanted), count)))
            _print_summary(library.log_summary(start, **wanted))


def _give_feedback(library: Library, search: str, right: str) -> None:
    query = next(library.log(), None) if search == "last" else library.logged_search(search)
    if query is None:
        raise SongsearchError("the log is empty")
    results = {result["id"]: result for result in query["results"]}
    if right.lower() == "none":
        library.feedback(query["id"], None)
        return say(f"Noted that no result of {query['id']} was right.")
    if right.isdecimal() and len(right) <= MAX_RANK_DIGITS:
        if not 1 <= int(right) <= len(results):
            raise SongsearchError(f"that search has {counted(len(results), 'logged result')}")
        right = list(results)[int(right) - 1]
    track_id = right if right in results else library.track(right).id
    library.feedback(query["id"], track_id)
    say(f"Noted that the right result of {query['id']} was {results[track_id]['title']}.")


def _print_unanswered(groups: list[Document], as_json: bool) -> None:
    if as_json:
        for group in groups:
            print_json(group)
    elif groups:
        rows = [(g["count"], f"{g['latest'].astimezone():%F}", g["notes"]) for g in groups]
        print_table(("times", "latest", "notes"), rows)
    else:
        tell("No tune has gone unanswered twice.")


def _moment(text: str) -> datetime:
    try:
        if age := AGE.fullmatch(text.strip().lower()):
            hours = int(age["count"]) * HOURS_PER_UNIT[age["unit"][0]]
            return datetime.now().astimezone() - timedelta(hours=hours)
        return datetime.fromisoformat(text.strip()).astimezone()
    except (ValueError, OverflowError):
        raise SongsearchError(
            f"cannot read the time {text!r}: write a date like 2026-12-31, or an age like 7d"
        ) from None


def _csv_row(query: Document) -> list[object]:
    best = query["results"][0] if query["results"] else {}
    strings = query["strings"][0] if query["strings"] else {}
    cells = query | {
        "time": query["time"].isoformat(),
        "milliseconds": query["milliseconds"]["total"],
        "intervals": strings.get("intervals"),
        "durations": strings.get("durations"),
        "truth": "|".join(query.get("truth", ())),
        "models": " ".join(f"{name}:{made}" for name, made in query.get("models", {}).items()),
    }
    cells |= {f"query_{name}": length for name, length in query.get("length", {}).items()}
    cells |= {f"best_{name}": best.get(name) for name in BEST_FIELDS}
    return [cells.get(name) for name in CSV_HEADER]


def _print_recent(queries: list[Document]) -> None:
    rows = [
        (
            f"{query['time'].astimezone():%F %T}",
            query["id"],
            query["query"][-SHOWN_QUERY_CHARACTERS:],
            query["mode"],
            f"{query['milliseconds']['total']:.0f}",
            query["results"][0]["title"] if query["matched"] else query["error"] or "no match",
        )
        for query in queries
    ]
    if rows:
        print_table(("time", "id", "query", "mode", "ms", "outcome"), rows)
        say()


def _print_summary(summary: Document) -> None:
    rate = summary["no_match_rate"]
    unmatched = "" if rate is None else f"; {rate:.0%} of the rest had no confident match"
    say(f"Searches: {summary['queries']:,}, of which {summary['failed']:,} failed{unmatched}.")
    if judged := sum(summary["feedback"].values()):
        say(f"The first result was right in {summary['accuracy']:.0%} of {judged:,} with feedback.")
    if summary["most_found"]:
        say()
        rows = [(track["count"], track["id"], track["title"]) for track in summary["most_found"]]
        print_table(("found", "id", "title"), rows)
    if stages := summary["milliseconds"]:
        say()
        print_table(
            ("stage", *(f"p{p} ms" for p in PERCENTILES)),
            [(stage, *(f"{ms:.1f}" for ms in stages[stage].values())) for stage in stages],
        )
