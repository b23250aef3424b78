"""The catalogue."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body, Query
from starlette.responses import Response

from songsearch.web.answers import answer
from songsearch.web.folders import allowed_condition
from songsearch.web.served import (
    EXCERPT_SECONDS,
    SHEET_WIDTH,
    Id,
    Limit,
    Second,
    Server,
    Skip,
    Suffix,
    Width,
    roll,
)

MAX_EXCERPT_SECONDS = 60
MAX_EDITED_FIELDS = 200

router = APIRouter(prefix="/api/tracks", tags=["catalogue"])


@router.get("")
def tracks(served: Server, where: str | None = None, skip: Skip = 0, limit: Limit = 50) -> Response:
    """A page of `songsearch list --json`, and the `total`."""
    page, total = served.library.page(skip, limit, allowed_condition(where, served.settings))
    return answer({"total": total, "skip": skip, "tracks": [track.to_json() for track in page]})


@router.get("/{track_id}")
def track(served: Server, track_id: Id) -> Response:
    """What `songsearch show --json` prints."""
    return answer(served.library.track(track_id).to_json())


@router.patch("/{track_id}")
def edit(
    served: Server,
    track_id: Id,
    fields: Annotated[dict[str, str | None], Body(max_length=MAX_EDITED_FIELDS)],
) -> Response:
    """Set fields. An empty value or null removes one."""
    return answer(served.library.edit(track_id, fields).to_json())


@router.delete("/{track_id}", status_code=204)
def remove(served: Server, track_id: Id) -> None:
    """Take a track out of the catalogue. Its file stays."""
    served.library.remove(track_id)


@router.get("/{track_id}/audio", response_class=Response)
def audio(
    served: Server,
    track_id: Id,
    start: Second = 0,
    seconds: Annotated[float, Query(ge=1, le=MAX_EXCERPT_SECONDS)] = EXCERPT_SECONDS,
) -> Response:
    """Some seconds as WAV. A score is played by a small synthesiser."""
    return Response(served.library.excerpt(track_id, start, seconds), media_type="audio/wav")


@router.get("/{track_id}/roll")
def notes(served: Server, track_id: Id, start: Second = 0) -> Response:
    """Ten minutes of notes, as rows of onset, offset, pitch and instrument."""
    return answer(roll(served.library.notes(track_id), start))


@router.get("/{track_id}/notes.{suffix}", response_class=Response)
def export(served: Server, track_id: Id, suffix: Suffix) -> Response:
    title = served.library.track(track_id).title or track_id
    return served.export(served.library.notes(track_id), title, suffix)


@router.get("/{track_id}/sheet", response_class=Response)
def sheet(served: Server, track_id: Id, start: Second = 0, width: Width = SHEET_WIDTH) -> Response:
    """Forty seconds of sheet music, as SVG."""
    return served.sheet(served.library.notes(track_id), start, width)


@router.get("/{track_id}/versions")
def versions(served: Server, track_id: Id) -> Response:
    """The tracks that are most like another rendition of this one."""
    return answer({"results": list(map(asdict, served.library.versions_of(track_id)))})
