"""Responses: the same JSON as the command prints, and errors as one line."""

import json
from datetime import datetime
from http import HTTPStatus
from urllib.parse import quote

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from songsearch.catalogue.documents import storable
from songsearch.web.folders import without_folders

RETRY_SECONDS = 2
MAX_DOWNLOAD_NAME_CHARACTERS = 120


class _Answer(Response):
    """All JSON leaves through this, so no route can show a visitor the owner's folders."""

    media_type = "application/json"

    def __init__(self, value: object, status: int) -> None:
        super().__init__(value, status)
        self._value = value

    def render(self, content: object) -> bytes:
        return json.dumps(content, default=datetime.isoformat).encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not scope["app"].state.settings.shows_folders:
            self.body = self.render(without_folders(self._value))
            self.headers["Content-Length"] = str(len(self.body))
        await super().__call__(scope, receive, send)


def answer(value: object, status: int = HTTPStatus.OK) -> Response:
    return _Answer(value, status)


def refusal(status: int, message: object) -> Response:
    response = answer({"error": str(message)}, status)
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    if status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def download(content: bytes, name: str, media_type: str) -> Response:
    encoded = quote(storable(name)[-MAX_DOWNLOAD_NAME_CHARACTERS:], safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{encoded}"}
    return Response(content, headers=headers, media_type=media_type)
