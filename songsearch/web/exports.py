"""Tracks and results as a playlist or a spreadsheet to download."""

from collections.abc import Iterable, Sequence
from typing import Literal, cast

from starlette.exceptions import HTTPException
from starlette.responses import Response

from songsearch import SearchResult, Track, to_m3u
from songsearch.catalogue.exports import csv_text
from songsearch.search.exports import Row
from songsearch.web.answers import download
from songsearch.web.folders import without_folders
from songsearch.web.settings import Settings

Format = Literal["json", "csv", "m3u"]


def check_format(form: Format, settings: Settings) -> None:
    if form == "m3u" and not settings.shows_folders:
        raise HTTPException(403, "this server is read-only, and a playlist would show its folders")


def playlist(items: SearchResult | Iterable[Track]) -> Response:
    return download(to_m3u(items).encode(), "songsearch.m3u8", "audio/x-mpegurl")


def table(columns: Sequence[str], rows: Sequence[Row], settings: Settings) -> Response:
    shown = rows if settings.shows_folders else cast(list[Row], without_folders(rows))
    return download(csv_text(columns, shown).encode(), "songsearch.csv", "text/csv")
