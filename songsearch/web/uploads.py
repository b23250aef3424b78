"""Take a visitor's file under a name that is safe on any system."""

import re
import shutil
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile

from fastapi import HTTPException, UploadFile

from songsearch._transcribe.core.errors import InputError, UnreadableError
from songsearch._transcribe.io.audio import identify_audio
from songsearch._transcribe.io.sources import score_format
from songsearch.catalogue.documents import storable
from songsearch.catalogue.ranges import is_cue_sheet
from songsearch.errors import as_user_error
from songsearch.web.settings import MEGABYTE, QUERY_SCORE_BYTES

MAX_NAME_BYTES = 200  # most file systems allow 255
UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]')
DEVICES = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$)", re.IGNORECASE)


def name_of(upload: UploadFile) -> str:
    return storable(PureWindowsPath(upload.filename or "").name)[-MAX_NAME_BYTES:] or "upload"


def save(upload: UploadFile, folder: Path) -> Path:
    encoded = UNSAFE.sub("_", name_of(upload)).encode()
    name = encoded[-MAX_NAME_BYTES:].decode(errors="ignore").strip(" .")
    if not name or DEVICES.match(name):
        name = f"_{name}"
    path = folder / name
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def query(upload: UploadFile, folder: Path) -> Path:
    path = save(upload, folder)
    with suppress(UnreadableError, BadZipFile):  # the search will say so, and log it
        kind, size = score_format(path), path.stat().st_size
        if kind == "mxl":
            with ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
        if kind and size > QUERY_SCORE_BYTES:
            raise HTTPException(
                413, f"larger than the limit of {QUERY_SCORE_BYTES // MEGABYTE} MB for a score"
            )
    return path


def checked(upload: UploadFile, folder: Path, most_seconds: float) -> Path:
    """A file that is no music, or says that it is too long, is refused before it is decoded."""
    path = save(upload, folder)
    with as_user_error(name_of(upload)):
        if is_cue_sheet(path):
            raise InputError("is a cue sheet: give it to `songsearch edit TRACK --ranges`")
        if not score_format(path):
            identify_audio(path, most_seconds)
    return path
