"""Bad input, told in one line."""

from collections.abc import Iterator
from contextlib import contextmanager

from songsearch._transcribe.core.errors import InputError


class SongsearchError(Exception):
    """A file, an option or a name that cannot be used."""

    query_id: str | None = None  # of the log entry, when a search failed


class NotFoundError(SongsearchError):
    """No track, logged search or job has that name."""


@contextmanager
def as_user_error(subject: object = None) -> Iterator[None]:
    """Turn the lower layers' complaints about input into one that names the input."""
    try:
        yield
    except (InputError, OSError, UnicodeError) as error:
        reason = (isinstance(error, OSError) and error.strerror) or str(error)
        raise SongsearchError(reason if subject is None else f"{subject}: {reason}") from error
