"""Run the application on a socket."""

import socket
from collections.abc import Callable

import uvicorn

from songsearch import Library
from songsearch.errors import as_user_error
from songsearch.web.app import create_app
from songsearch.web.settings import Settings

SHUTDOWN_SECONDS = 5


def run(library: Library, settings: Settings, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the URL once the port is open."""
    host = settings.host
    is_ipv6 = ":" in host
    with as_user_error(f"cannot listen on {host}, port {settings.port}"):
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((host, settings.port), family=family)
    # Connections inherit this; without it a small answer may wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        create_app(library, settings), log_level="warning", server_header=False, ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        log_config=None,  # uvicorn's own would close every log handler in the process
    )  # fmt: skip
    announce(f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/")
    uvicorn.Server(config).run([listener])
