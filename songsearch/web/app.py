"""The application: the routes, the page, and what errors become."""

import logging
import mimetypes
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from songsearch import Library, SongsearchError, StoreError
from songsearch._transcribe.core.errors import TooLongError
from songsearch.errors import NotFoundError
from songsearch.search.results import CONFIDENT
from songsearch.web import job_routes, search_routes, track_routes
from songsearch.web import settings as limits
from songsearch.web.answers import answer, refusal
from songsearch.web.guard import Guard
from songsearch.web.served import Served, Server
from songsearch.web.settings import Settings

STATIC = Path(__file__).with_name("static")
logger = logging.getLogger("songsearch")


def create_app(library: Library, settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.served = served = Served(library, settings)
        warming = threading.Thread(target=_warm_up, args=[served])
        warming.start()
        try:
            yield
        finally:
            served.close()
            warming.join()

    app = FastAPI(
        title="songsearch",
        version="1",
        docs_url=None,  # FastAPI's own documentation pages would load scripts from another site
        redoc_url=None,
        lifespan=lifespan,
        telemetry={  # or OpenTelemetry's variables would make it send requests to a collector
            "auto_configure": False,
            "logs": False,
            "metrics": False,
            "operation_spans": False,
            "tracing": False,
        },
    )
    app.state.settings = settings
    for routes in (search_routes, track_routes, job_routes):
        app.include_router(routes.router)
    app.get("/api/health", tags=["server"])(health)
    app.get("/api/about", tags=["server"])(about)
    for kind in (SongsearchError, StoreError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refuse)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    app.add_middleware(Guard, settings=settings)
    return app


def health(served: Server) -> Response:
    """200 if the database answers, else 503. Needs no token."""
    served.library.ping()
    return answer({"status": "ok", "ready": served.ready})


def about(served: Server) -> Response:
    """The number of tracks, what visitors may do, and the limits."""
    settings = served.settings
    return answer(
        {
            "tracks": len(served.library),
            "read_only": settings.read_only,
            "uploads": settings.takes_uploads,
            "log": settings.shows_log,
            "confident": CONFIDENT,
            "query_bytes": limits.QUERY_BYTES,
            "upload_bytes": limits.UPLOAD_BYTES,
        }
    )


def _warm_up(served: Served) -> None:
    try:
        served.library.warm_up()
    except (SongsearchError, StoreError, OSError) as error:
        logger.warning("could not warm up: %s", error)
    served.ready = True


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(422, f"{first['loc'][-1]}: {first['msg']}")
    if isinstance(error, StoreError | OSError):  # where the database lies is not a visitor's affair
        logger.warning("%s", error)
        return refusal(503, "the server cannot use its database or its disk just now")
    if isinstance(error, NotFoundError):
        return refusal(404, error)
    if isinstance(error.__cause__, TooLongError):
        return refusal(413, error)
    return refusal(400, error)
