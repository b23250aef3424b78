"""What is checked before any route sees a request: who asks, how much they send, and how many."""

import re
import secrets
import socket
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from songsearch.web import settings as limits
from songsearch.web.answers import refusal
from songsearch.web.settings import Settings, address_of, is_loopback

SAFE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; media-src blob:; object-src 'none';"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


@dataclass(frozen=True)
class Quota:
    max_bytes: int  # of one request
    max_requests: int  # at once


QUOTAS = {  # by the kind of request
    "search": Quota(limits.QUERY_BYTES, limits.MAX_SEARCHES),
    "job": Quota(limits.UPLOAD_BYTES, limits.MAX_JOBS),
    "export": Quota(limits.FORM_BYTES, limits.MAX_EXPORTS),
    "other": Quota(limits.FORM_BYTES, limits.MAX_OTHER_REQUESTS),
}
JOB_PATHS = ("/api/tracks", "/api/transcribe", "/api/compare")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._busy = Counter[str]()
        machine = socket.gethostname().lower()
        self._names = {settings.host.lower(), machine, f"{machine}.local", *settings.names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        kind = _kind(scope)
        received = 0

        async def receive_within_quota() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > QUOTAS[kind].max_bytes:
                raise _too_large(kind)
            return message

        async def send_with_safe_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFE_HEADERS)
            await send(message)

        try:
            self._check(scope, kind)
        except HTTPException as error:
            return await refusal(error.status_code, error.detail)(
                scope, receive, send_with_safe_headers
            )
        self._busy[kind] += 1
        try:
            await self._app(scope, receive_within_quota, send_with_safe_headers)
        finally:
            self._busy[kind] -= 1

    def _check(self, scope: Scope, kind: str) -> None:
        headers, path, settings = Headers(scope=scope), scope["path"], self._settings
        if not self._is_ours(_host_name(f"//{headers.get('host', '')}")):
            raise HTTPException(403, "not served under this name: see --allow-host")
        origin = headers.get("origin")
        is_own = origin is None or origin.lower().partition("://")[2] == headers["host"].lower()
        if not (is_own or _host_name(origin or "") in settings.names):
            raise HTTPException(403, "other websites may not use this server")
        if not path.startswith("/api/") or path == "/api/health":
            return
        if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
            raise HTTPException(403, "other websites may not use this server")
        given = headers.get("authorization", "").partition(" ")[2].encode()
        if settings.token and not secrets.compare_digest(given, settings.token.encode()):
            raise HTTPException(401, "this server needs its token")
        if settings.read_only and scope["method"] not in ("GET", "HEAD") and kind != "search":
            raise HTTPException(403, "this server is read-only")
        if (scope["method"], path) == ("POST", "/api/tracks") and not settings.takes_uploads:
            raise HTTPException(403, "this server shows only some tracks, and takes no new ones")
        if path.startswith("/api/log") and not settings.shows_log:
            raise HTTPException(403, "this server does not show its log")
        self._check_quota(scope, kind)

    def _check_quota(self, scope: Scope, kind: str) -> None:
        size = Headers(scope=scope).get("content-length", "")
        if size.isdecimal() and int(size) > QUOTAS[kind].max_bytes:
            raise _too_large(kind)
        busy = self._busy[kind]
        if kind == "job":
            busy += scope["app"].state.served.jobs.unfinished
        if busy >= QUOTAS[kind].max_requests:
            raise HTTPException(429, "the server is busy: try again in a moment")

    def _is_ours(self, name: str) -> bool:
        """A name that is not ours may be another website's, pointed at this machine."""
        if self._settings.token is None:
            return is_loopback(name)
        return is_loopback(name) or address_of(name) is not None or name in self._names


def _kind(scope: Scope) -> str:
    if re.search(r"/(sheet|notes\.\w+)$", scope["path"]):
        return "export"
    if (scope["method"], scope["path"]) == ("GET", "/api/tracks"):
        is_page = QueryParams(scope["query_string"]).get("format", "json") == "json"
        return "other" if is_page else "export"
    if scope["method"] == "POST" and scope["path"] == "/api/search":
        return "search"
    if scope["method"] == "POST" and scope["path"] in JOB_PATHS:
        return "job"
    return "other"


def _host_name(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _too_large(kind: str) -> HTTPException:
    megabytes = QUOTAS[kind].max_bytes // limits.MEGABYTE
    return HTTPException(413, f"larger than the limit of {megabytes:,} MB")
