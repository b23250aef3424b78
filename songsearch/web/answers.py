"""Responses: the same JSON as the command prints, and errors as one line."""

import json
from datetime import datetime
from urllib.parse import quote

from starlette.responses import Response

from songsearch.catalogue.documents import storable

RETRY_SECONDS = 2


def answer(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value, default=datetime.isoformat), status, None, "application/json")


def refusal(status: int, message: object) -> Response:
    response = answer({"error": str(message)}, status)
    if status in (429, 503):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def download(content: bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(storable(name)[-120:], safe='')}"
    return Response(content, 200, {"Content-Disposition": disposition}, media_type)
