"""The catalogue."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body, HTTPException, Query
from starlette.responses import Response

from songsearch.search.exports import TRACK_COLUMNS, track_rows
from songsearch.web.answers import answer
from songsearch.web.exports import Format, check_format, playlist, table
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

Fields = Annotated[dict[str, str | None], Body(max_length=MAX_EDITED_FIELDS)]
router = APIRouter(prefix="/api/tracks", tags=["catalogue"])


@router.get("")
def tracks(
    served: Server,
    where: str | None = None,
    skip: Skip = 0,
    limit: Limit = 50,
    form: Annotated[Format, Query(alias="format")] = "json",
) -> Response:
    """A page of `songsearch list --json`, and the `total`; or all of them as CSV or M3U."""
    library, where = served.library, allowed_condition(where, served.settings)
    check_format(form, served.settings)
    if form == "m3u":
        return playlist(library.tracks(where))
    if form == "csv":
        return table(TRACK_COLUMNS, track_rows(library.tracks(where)), served.settings)
    page, total = library.page(skip, limit, where)
    listed = {"total": total, "skip": skip, "tracks": [track.to_json() for track in page]}
    return answer(listed | {"warnings": library.unknown_fields(where) if where else []})


@router.patch("")
def edit_all(served: Server, where: str, fields: Fields, pretend: bool = False) -> Response:
    """Set fields of all the tracks that meet a condition, as `songsearch edit --where` does."""
    edits = served.library.edit_all(fields, where=where, pretend=pretend)
    return answer({"edits": list(map(asdict, edits))})


@router.get("/duplicates")
def duplicates(served: Server, where: str | None = None) -> Response:
    """The lines of `songsearch duplicates --json`. One request is worked on at a time."""
    if served.settings.read_only:
        raise HTTPException(403, "this server is read-only, and does not look for duplicates")
    if not served.comparing.acquire(blocking=False):
        raise HTTPException(429, "the server is looking for duplicates: try again in a moment")
    try:
        groups = enumerate(served.library.duplicates(where or None), 1)
    finally:
        served.comparing.release()
    return answer({"groups": [{"group": n, "files": list(map(asdict, g))} for n, g in groups]})


@router.get("/{track_id}")
def track(served: Server, track_id: Id) -> Response:
    """What `songsearch show --json` prints."""
    return answer(served.library.track(track_id).to_json())


@router.patch("/{track_id}")
def edit(served: Server, track_id: Id, fields: Fields) -> Response:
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
