"""What the routes share."""

import threading
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from anyio import CapacityLimiter
from fastapi import Depends, Path, Query, Request
from starlette.responses import Response

from songsearch import Library
from songsearch.tools.transcription import Transcribed
from songsearch.web import tasks
from songsearch.web.answers import download
from songsearch.web.jobs import Background, Jobs
from songsearch.web.settings import (
    EXPORT_TIMEOUT_SECONDS,
    JOB_TIMEOUT_SECONDS,
    MAX_RUNNING_SEARCHES,
    Settings,
)

SHEET_SECONDS = 40
SHEET_WIDTH = 2400  # by default; in tenths of a millimetre
EXCERPT_SECONDS = 30  # by default
ROLL_SECONDS = 600
MAX_ROLL_NOTES = 20_000


@dataclass
class Served:
    library: Library
    settings: Settings
    jobs: Jobs = field(default_factory=Jobs)
    worker: Background = field(default_factory=lambda: Background(JOB_TIMEOUT_SECONDS))
    exporter: Background = field(default_factory=lambda: Background(EXPORT_TIMEOUT_SECONDS))
    searching: CapacityLimiter = field(
        default_factory=lambda: CapacityLimiter(MAX_RUNNING_SEARCHES)
    )
    scratch: TemporaryDirectory[str] = field(
        default_factory=lambda: TemporaryDirectory("-songsearch")
    )
    comparing: threading.Lock = field(default_factory=threading.Lock)  # to find duplicates
    ready: bool = False  # the models and the index are warm

    def export(self, notes: Transcribed, name: str, suffix: str) -> Response:
        content = self.exporter.call(tasks.exported, notes, suffix)
        return download(content, f"{name}.{suffix}", tasks.MEDIA_TYPES[suffix])

    def sheet(self, notes: Transcribed, start: float, width: int) -> Response:
        picture = self.exporter.call(tasks.engraved, notes, start, start + SHEET_SECONDS, width)
        return Response(picture, media_type="image/svg+xml")

    def close(self) -> None:
        for part in (self.jobs, self.worker, self.exporter):
            part.close()
        self.scratch.cleanup()


def roll(heard: Transcribed, start: float) -> dict[str, Any]:
    """Rows (onset, offset, pitch, instrument) for a piano roll."""
    notes = heard.notes[~heard.notes["is_drum"]]
    notes = notes[(notes["offset"] > start) & (notes["onset"] < start + ROLL_SECONDS)]
    rows = notes[["onset", "offset", "pitch", "instrument"]][:MAX_ROLL_NOTES].tolist()
    return {"start": start, "notes": [[round(value, 2) for value in row] for row in rows]}


async def _served(request: Request) -> Served:
    served: Served = request.app.state.served
    return served


Server = Annotated[Served, Depends(_served)]
Id = Annotated[str, Path(pattern="^[0-9a-f]{12}$")]
Second = Annotated[float, Query(ge=0, le=1e6)]
Width = Annotated[
    int, Query(ge=800, le=4000, description="Of the page, in tenths of a millimetre.")
]
Skip = Annotated[int, Query(ge=0, le=10**8)]
Limit = Annotated[int, Query(ge=1, le=500)]
Suffix = Literal["mid", "musicxml", "pdf", "abc", "json", "csv"]
