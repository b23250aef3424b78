"""Long work: adding, transcribing and comparing. Each answers at once, with a job to ask after."""

import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from starlette.responses import Response

from songsearch import AddReport, SongsearchError
from songsearch.catalogue.documents import new_id
from songsearch.default_places import default_uploads
from songsearch.errors import NotFoundError
from songsearch.tools.overrides import Overrides
from songsearch.tools.transcription import Model, Transcribed
from songsearch.web import tasks, uploads
from songsearch.web.answers import answer
from songsearch.web.jobs import Job
from songsearch.web.served import (
    EXCERPT_SECONDS,
    SHEET_WIDTH,
    Second,
    Served,
    Server,
    Suffix,
    Width,
    roll,
)
from songsearch.web.settings import UPLOAD_SECONDS

router = APIRouter(prefix="/api", tags=["jobs"])


@router.post("/tracks", status_code=202)
def add(served: Server, files: list[UploadFile]) -> Response:
    """Add files to the catalogue. They are kept in the uploads folder."""
    root = served.settings.uploads or default_uploads()
    paths, report = [], AddReport()
    for file in files:
        folder = root.absolute() / new_id()
        try:
            paths.append(uploads.checked(file, folder, UPLOAD_SECONDS))
        except (SongsearchError, OSError) as error:
            shutil.rmtree(folder, ignore_errors=True)
            if len(files) == 1:
                raise
            report.errors.append(_without_folder(str(error), folder))

    def work(job: Job) -> object:
        for path in paths:
            try:
                added = served.worker.call(tasks.add, *served.library.address, [path])
            except SongsearchError as error:
                added = AddReport(errors=[f"{path}: {error}"])
            if added.errors and not _is_catalogued(served, path):
                shutil.rmtree(path.parent)
            report.include(_without_folders(added, path))
            job.done += 1
        return asdict(report)

    return answer(served.jobs.start(Job("add", len(paths)), work).to_json(), 202)


def _without_folders(report: AddReport, upload: Path) -> AddReport:
    """A visitor learns the names of files, and not where the server keeps them."""

    def name(path: str | None) -> str | None:
        return path and Path(path).name

    return replace(
        report,
        errors=[_without_folder(error, upload.parent) for error in report.errors],
        warnings=[_without_folder(warning, upload.parent) for warning in report.warnings],
        changes=[
            replace(change, path=Path(change.path).name, old_path=name(change.old_path))
            for change in report.changes
        ],
        duplicates=[
            replace(twin, path=name(twin.path), same_as_path=name(twin.same_as_path))
            for twin in report.duplicates
        ],
    )


def _without_folder(message: str, folder: Path) -> str:
    for spelling in (folder.resolve(), folder):
        message = message.replace(f"{spelling}{os.sep}", "").replace(str(spelling), "uploads")
    return message


def _is_catalogued(served: Served, path: Path) -> bool:
    try:
        return bool(served.library.find(path))
    except NotFoundError:
        return False


@router.post("/transcribe", status_code=202)
def transcribe(
    served: Server,
    file: UploadFile,
    model: Annotated[Model, Form()] = "auto",
    metre: Annotated[str | None, Form(description="Like 6/8.")] = None,
    key: Annotated[str | None, Form(description="Like Eb, F#m or E dorian.")] = None,
    tempo: Annotated[float | None, Form(description="Beats a minute.")] = None,
    transpose: Annotated[int, Form(description="Semitones.")] = 0,
    start: Annotated[str | None, Form(description="Seconds, or like 1:30.")] = None,
    end: Annotated[str | None, Form(description="Seconds, or like 1:30.")] = None,
) -> Response:
    """Transcribe a recording without adding it. The fields are the command's options."""
    overrides = Overrides.read(metre, key, tempo, transpose, start, end)

    def work(job: Job, paths: list[Path]) -> object:
        job.kept = heard = served.worker.call(tasks.transcribed, paths[0], model, overrides)
        counts = {"model": heard.model, "count": len(heard.notes), "duration": heard.duration}
        return {"title": paths[0].stem, **counts, **roll(heard, 0)}

    return _on_scratch_files(served, "transcribe", [file], work)


@router.post("/compare", status_code=202)
def compare(served: Server, a: UploadFile, b: UploadFile) -> Response:
    """The result is what `songsearch compare --json` prints."""

    def work(job: Job, paths: list[Path]) -> object:
        compared = served.worker.call(tasks.compared, *paths)
        job.kept = compared.picture
        return compared.result

    return _on_scratch_files(served, "compare", [a, b], work)


def _on_scratch_files(
    served: Served, kind: str, files: list[UploadFile], work: Callable[[Job, list[Path]], object]
) -> Response:
    folder = Path(mkdtemp(dir=served.scratch.name))
    try:
        paths = [uploads.checked(f, folder / str(i), UPLOAD_SECONDS) for i, f in enumerate(files)]
    except BaseException:
        shutil.rmtree(folder)
        raise

    def work_and_clean_up(job: Job) -> object:
        try:
            return work(job, paths)
        except SongsearchError as error:
            path = next((path for path in paths if str(path) in str(error)), paths[0])
            raise SongsearchError(str(error).replace(str(path), path.name)) from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    return answer(served.jobs.start(Job(kind, 1), work_and_clean_up).to_json(), 202)


@router.get("/jobs/{job_id}")
def job(served: Server, job_id: str) -> Response:
    """Its `state`, how many of its `total` files are `done`, and its `result` or `error`."""
    return answer(_job(served, job_id).to_json())


@router.get("/jobs/{job_id}/notes.{suffix}", response_class=Response)
def export(served: Server, job_id: str, suffix: Suffix) -> Response:
    found = _job(served, job_id, "transcribe")
    return served.export(found.kept, found.result["title"], suffix)


@router.get("/jobs/{job_id}/sheet", response_class=Response)
def sheet(served: Server, job_id: str, start: Second = 0, width: Width = SHEET_WIDTH) -> Response:
    return served.sheet(_job(served, job_id, "transcribe").kept, start, width)


@router.get("/jobs/{job_id}/audio", response_class=Response)
def audio(served: Server, job_id: str, start: Second = 0) -> Response:
    """Thirty seconds of a transcription, played by a small synthesiser."""
    heard: Transcribed = _job(served, job_id, "transcribe").kept
    return Response(heard.played(start, EXCERPT_SECONDS), media_type="audio/wav")


@router.get("/jobs/{job_id}/picture", response_class=Response)
def picture(served: Server, job_id: str) -> Response:
    return Response(_job(served, job_id, "compare").kept, media_type="image/png")


def _job(served: Served, job_id: str, finished: str | None = None) -> Job:
    found = served.jobs.get(job_id)
    if not found or (finished and (found.kind, found.state) != (finished, "done")):
        raise NotFoundError("there is no such job, or it has no such result")
    return found
