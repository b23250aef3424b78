"""Turn what a person asks with into one query for all matchers."""

import os
from pathlib import Path

from songsearch._symbolic_search.query import Query
from songsearch._transcribe.core.limits import MAX_HOURS
from songsearch._transcribe.io.sources import score_format
from songsearch.errors import SongsearchError, as_user_error
from songsearch.search.request import Request
from songsearch.search.written_query import score_file_query, typed_query


def open_query(
    path: str | os.PathLike[str] | None,
    notes: str | None,
    request: Request,
    most_seconds: float = MAX_HOURS * 3600,
    label: str | None = None,
) -> Query:
    """From an audio or score file, or from typed `notes`. `label` names the file in errors."""
    if (path is None) == (notes is None):
        raise SongsearchError("give either a file or notes to search with")
    if path is None:
        if not request.needs_melody:
            raise SongsearchError("typed notes need the melody matcher: use mode auto or hum")
        with as_user_error():
            return typed_query(notes or "", request)

    name = label or os.fspath(path)
    with as_user_error(name):
        if score_format(Path(path)):
            return score_file_query(Path(path), request, most_seconds)

    from songsearch.search.audio_query import AudioQuery  # typed notes need no decoder

    return AudioQuery(Path(path), name, request, most_seconds)
