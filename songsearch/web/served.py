"""What the routes share."""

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
from songsearch.web.settings import EXPORT_PATIENCE, JOB_PATIENCE, SEARCHES_AT_ONCE, Settings

SHEET_SECONDS, ROLL_SECONDS, MOST_ROLL_NOTES = 40, 600, 20_000


@dataclass
class Served:
    library: Library
    settings: Settings
    jobs: Jobs = field(default_factory=Jobs)
    worker: Background = field(default_factory=lambda: Background(JOB_PATIENCE))
    exporter: Background = field(default_factory=lambda: Background(EXPORT_PATIENCE))
    searching: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(SEARCHES_AT_ONCE))
    scratch: TemporaryDirectory[str] = field(
        default_factory=lambda: TemporaryDirectory("-songsearch")
    )
    ready: bool = False  # the models and the index are warm

    def export(self, notes: Transcribed, name: str, suffix: str) -> Response:
        content = self.exporter.call(tasks.exported, notes, suffix)
        return download(content, f"{name}.{suffix}", tasks.MEDIA_TYPES[suffix])

    def sheet(self, notes: Transcribed, start: float, width: int) -> Response:
        picture = self.exporter.call(
            tasks.engraved, notes.bars(start, start + SHEET_SECONDS), width
        )
        return Response(picture, media_type="image/svg+xml")

    def close(self) -> None:
        for part in (self.jobs, self.worker, self.exporter):
            part.close()
        self.scratch.cleanup()


def roll(heard: Transcribed, start: float) -> dict[str, Any]:
    """Rows (onset, offset, pitch, instrument) for a piano roll."""
    notes = heard.notes[~heard.notes["is_drum"]]
    notes = notes[(notes["offset"] > start) & (notes["onset"] < start + ROLL_SECONDS)]
    rows = notes[["onset", "offset", "pitch", "instrument"]][:MOST_ROLL_NOTES].tolist()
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
Suffix = Literal["mid", "musicxml", "json", "csv"]
