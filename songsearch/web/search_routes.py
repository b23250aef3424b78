"""Searching, and the log of it."""

from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Body, Form, Query, UploadFile
from starlette.responses import Response

from songsearch import SearchResult
from songsearch.search.exports import HIT_COLUMNS, hit_rows
from songsearch.search.modes import Mode
from songsearch.web import uploads
from songsearch.web.answers import answer
from songsearch.web.exports import Format, check_format, playlist, table
from songsearch.web.folders import allowed_condition
from songsearch.web.served import Id, Limit, Served, Server
from songsearch.web.settings import QUERY_SECONDS

router = APIRouter(prefix="/api")
Days = Annotated[int | None, Query(gt=0, le=10_000, description="How far back. Default: always.")]


@router.post("/search", responses={200: {"model": SearchResult}}, tags=["search"])
async def search(
    served: Server,
    file: UploadFile | None = None,
    notes: Annotated[str | None, Form()] = None,
    text: Annotated[str | None, Form()] = None,
    mode: Annotated[Mode, Form()] = "auto",
    top: Annotated[int, Form(ge=1, le=100)] = 10,
    where: Annotated[str | None, Form()] = None,
    using: Annotated[str | None, Form()] = None,
    weights: Annotated[str | None, Form()] = None,
    strict: Annotated[bool, Form()] = False,
    fold: Annotated[bool, Form()] = False,
    explain: Annotated[bool, Form()] = False,
    run: Annotated[str | None, Form()] = None,
    form: Annotated[Format, Form(alias="format")] = "json",
) -> Response:
    """Ask with a file or typed notes, with words, or both. The JSON is that of `search --json`."""
    check_format(form, served.settings)
    where = allowed_condition(where, served.settings)
    options = {"notes": notes, "mode": mode, "top": top, "where": where, "using": using}
    options["fold"] = fold
    options |= {"weights": weights, "strict": strict, "explain": explain, "text": text, "run": run}
    work = partial(_search, served, file, options, form)
    return await to_thread.run_sync(work, limiter=served.searching)


def _search(
    served: Served, file: UploadFile | None, options: dict[str, Any], form: Format
) -> Response:
    with ExitStack() as cleanup:
        if file:
            folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="songsearch-")))
            options |= {"query": uploads.query(file, folder), "label": uploads.name_of(file)}
        result = served.library.search(**options, most_seconds=QUERY_SECONDS)
    if form == "m3u":
        return playlist(result)
    if form == "csv":
        return table(HIT_COLUMNS, hit_rows(result), served.settings)
    return answer(result.to_json())


@router.post("/queries/{query_id}/feedback", status_code=204, tags=["search"])
def feedback(
    served: Server,
    query_id: Id,
    track_id: Annotated[str | None, Body(embed=True, pattern="^[0-9a-f]{12}$")] = None,
) -> None:
    """Say which result was the right one or, with null, that none was."""
    served.library.feedback(query_id, track_id)


@router.get("/log", tags=["log"])
def log(
    served: Server,
    days: Days = None,
    skip: Annotated[int, Query(ge=0, le=10_000)] = 0,
    limit: Limit = 20,
    mode: str | None = None,
    outcome: str | None = None,
    run: str | None = None,
) -> Response:
    """Logged searches, newest first."""
    queries = served.library.log(_since(days), mode=mode, outcome=outcome, run=run)
    return answer({"queries": list(islice(queries, skip, skip + limit))})


@router.get("/log/summary", tags=["log"])
def summary(
    served: Server,
    days: Days = None,
    mode: str | None = None,
    outcome: str | None = None,
    run: str | None = None,
) -> Response:
    """What `songsearch log --summary --json` prints."""
    return answer(served.library.log_summary(_since(days), mode=mode, outcome=outcome, run=run))


@router.get("/log/unanswered", tags=["log"])
def unanswered(served: Server, days: Days = None) -> Response:
    """Groups of hums of one tune that found nothing."""
    return answer({"groups": served.library.unanswered(_since(days))})


def _since(days: int | None) -> datetime | None:
    return None if days is None else datetime.now(UTC) - timedelta(days)
