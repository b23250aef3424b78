"""How the server is run, and the limits that docs/server.md states."""

import ipaddress
from dataclasses import dataclass
from pathlib import Path

from songsearch.errors import SongsearchError

MEGABYTE = 1 << 20
QUERY_BYTES = 128 * MEGABYTE
QUERY_SECONDS = 10 * 60
QUERY_SCORE_BYTES = 4 * MEGABYTE  # once unpacked; a score is read in the server's own process
UPLOAD_BYTES = 2048 * MEGABYTE
UPLOAD_SECONDS = 4 * 3600
FORM_BYTES = MEGABYTE  # of any other request

MAX_RUNNING_SEARCHES = 2
# Running or waiting.
MAX_SEARCHES = 32
MAX_JOBS = 8
MAX_EXPORTS = 8  # downloads and sheets
MAX_OTHER_REQUESTS = 128

KEPT_JOBS = 100  # whose results can be fetched
JOB_TIMEOUT_SECONDS = 3600
EXPORT_TIMEOUT_SECONDS = 120
MIN_TOKEN_CHARACTERS = 12


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = None
    read_only: bool = False
    where: str | None = None
    names: tuple[str, ...] = ()  # under which it may be reached, beside its addresses
    uploads: Path | None = None

    def __post_init__(self) -> None:
        if self.token is None and (self.names or not is_loopback(self.host)):
            raise SongsearchError(
                "other machines could reach it: set SONGSEARCH_TOKEN to a secret for them to give"
            )
        if self.token and (
            len(self.token) < MIN_TOKEN_CHARACTERS or not _fits_a_header(self.token)
        ):
            raise SongsearchError(
                f"a token needs {MIN_TOKEN_CHARACTERS} or more letters, digits or signs,"
                " without spaces"
            )

    @property
    def takes_uploads(self) -> bool:
        """A file may be that of a track which `where` hides."""
        return not self.read_only and self.where is None

    @property
    def shows_folders(self) -> bool:
        return not self.read_only

    @property
    def shows_log(self) -> bool:
        """The log names tracks that `where` would hide."""
        return not self.read_only and self.where is None


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = address_of(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _fits_a_header(token: str) -> bool:
    return all("!" <= letter <= "~" for letter in token)
