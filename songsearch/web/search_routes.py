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

from songsearch import Library, SearchResult
from songsearch.search.modes import Mode
from songsearch.web import uploads
from songsearch.web.answers import answer
from songsearch.web.folders import allowed_condition
from songsearch.web.served import Id, Limit, Server
from songsearch.web.settings import QUERY_SECONDS

router = APIRouter(prefix="/api")
Days = Annotated[int | None, Query(gt=0, le=10_000, description="How far back. Default: always.")]


@router.post("/search", responses={200: {"model": SearchResult}}, tags=["search"])
async def search(
    served: Server,
    file: UploadFile | None = None,
    notes: Annotated[str | None, Form()] = None,
    mode: Annotated[Mode, Form()] = "auto",
    top: Annotated[int, Form(ge=1, le=100)] = 10,
    where: Annotated[str | None, Form()] = None,
    using: Annotated[str | None, Form()] = None,
    weights: Annotated[str | None, Form()] = None,
    strict: Annotated[bool, Form()] = False,
    explain: Annotated[bool, Form()] = False,
) -> Response:
    """Ask with a file or with typed notes. The answer is a line of `songsearch search --json`."""
    where = allowed_condition(where, served.settings)
    options = {"notes": notes, "mode": mode, "top": top, "where": where, "using": using}
    options |= {"weights": weights, "strict": strict, "explain": explain}
    work = partial(_search, served.library, file, options)
    return await to_thread.run_sync(work, limiter=served.searching)


def _search(library: Library, file: UploadFile | None, options: dict[str, Any]) -> Response:
    with ExitStack() as cleanup:
        if file:
            folder = Path(cleanup.enter_context(TemporaryDirectory(prefix="songsearch-")))
            options |= {"query": uploads.query(file, folder), "label": uploads.name_of(file)}
        return answer(library.search(**options, most_seconds=QUERY_SECONDS).to_json())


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
) -> Response:
    """Logged searches, newest first."""
    return answer({"queries": list(islice(served.library.log(_since(days)), skip, skip + limit))})


@router.get("/log/summary", tags=["log"])
def summary(served: Server, days: Days = None) -> Response:
    """What `songsearch log --summary --json` prints."""
    return answer(served.library.log_summary(_since(days)))


@router.get("/log/unanswered", tags=["log"])
def unanswered(served: Server, days: Days = None) -> Response:
    """Groups of similar hums that found nothing."""
    return answer({"groups": served.library.unanswered(_since(days))})


def _since(days: int | None) -> datetime | None:
    return None if days is None else datetime.now(UTC) - timedelta(days)
