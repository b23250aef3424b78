"""Titled time ranges of a long recording, from its chapters, cue sheets and CSV files."""

import logging
import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from songsearch._db import (
    RangeDocument,
    Store,
    TrackDocument,
)
from songsearch._transcribe.core.chapters import Chapter, Outline
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.io.text import decode_text
from songsearch.catalogue.cue_sheets import parse_cue_sheet
from songsearch.catalogue.documents import (
    change_track,
    folded,
    storable,
)
from songsearch.catalogue.file_names import FileNames, differ_only_in_suffix
from songsearch.catalogue.tables import Row, read_table
from songsearch.catalogue.times import parse_seconds
from songsearch.catalogue.track import Track
from songsearch.errors import SongsearchError, as_user_error

MAX_RANGES = 5000
MAX_CUE_BYTES = 4 << 20
MAX_TITLE_CHARACTERS = 1000
LABEL = re.compile(r"^([0-9]+[.,][0-9]+)\t([0-9]+[.,][0-9]+)\t(.*?)\r?$", re.MULTILINE)
logger = logging.getLogger("songsearch")

Ranges = dict[str, list[RangeDocument]]  # by the file that they name, which may be ""


def is_cue_sheet(path: Path) -> bool:
    return path.suffix.lower() == ".cue"


def read_ranges(path: Path) -> Ranges:
    found = _read_cue_sheet(path) if is_cue_sheet(path) else _read_csv(path)
    if not found:
        raise SongsearchError(f"{path}: has no ranges in it")
    if max(map(len, found.values())) > MAX_RANGES:
        raise SongsearchError(f"{path}: more than the limit of {MAX_RANGES:,} ranges in one file")
    return {name: sorted(parts, key=lambda part: part["start"]) for name, parts in found.items()}


def given_ranges(
    path: Path, files: list[Path], errors: list[str]
) -> dict[Path, list[RangeDocument]]:
    """The ranges in a CSV or cue sheet, by which of the files they are for."""
    names, found = FileNames(files), read_ranges(path)
    given: dict[Path, list[RangeDocument]] = {}
    for name, parts in found.items():
        named = names.named(name, path.parent) or names.named(_stem(name), path.parent)
        if not named and len(files) == len(found) == 1 and (not name or is_cue_sheet(path)):
            named = files
        if differ_only_in_suffix(named):
            given |= dict.fromkeys(named, parts)
        elif named or not name:
            errors.append(f"{path}: several files are being added: name one in a `file` column")
        else:
            errors.append(f"{path}: {name} is not being added")
    return given


def cued_ranges(
    named: list[Path], found: list[Path], errors: list[str]
) -> dict[Path, list[RangeDocument]]:
    """From the cue sheets that were found, or that lie beside a named file with its name."""
    beside = [
        sheet
        for path in named
        if path.is_file()
        for sheet in (
            Path(f"{s}{cue}") for s in (path, path.with_suffix("")) for cue in (".cue", ".CUE")
        )
        if sheet.is_file()
    ]
    cued: dict[Path, list[RangeDocument]] = {}
    for sheet in dict.fromkeys([*filter(is_cue_sheet, found), *beside]):
        try:
            listed = read_ranges(sheet)
        except SongsearchError as error:
            errors.append(str(error))
            continue
        siblings = [file for file in sheet.parent.iterdir() if not is_cue_sheet(file)]
        for name, parts in listed.items():
            # The sound was often encoded, or renamed with its sheet, after the sheet was written.
            stems = [_stem(name)]
            if len(listed) == 1:
                stems += [sheet.stem, _stem(sheet.stem)]
            for stem in map(folded, stems):
                if files := [file for file in siblings if folded(file.stem) == stem]:
                    cued |= dict.fromkeys(files, parts)
                    break
    return cued


def embedded_ranges(path: Path, outline: Outline, warnings: list[str]) -> list[RangeDocument]:
    """From the cue sheet in a file's tags, or else from its chapters. A fault is only a warning."""
    chapters = outline.chapters
    try:
        listed = parse_cue_sheet(outline.cue_sheet or "", f"{path}: its cue sheet")
    except SongsearchError as error:
        warnings.append(str(error))
        listed = {}
    if len(listed) == 1:  # a sheet of several files does not say which one this is
        (chapters,) = listed.values()
    if len(chapters) > MAX_RANGES:
        warnings.append(f"{path}: has more than the limit of {MAX_RANGES:,} chapters: none is kept")
        return []
    return sorted(map(_range_of, chapters), key=lambda part: part["start"])


def give_ranges(store: Store, track: Track, path: Path | None) -> None:
    """Set a track's own ranges from a CSV or cue sheet. None takes all of its ranges away."""
    if not path:
        for layer in ("given", "cue", "embedded"):
            set_ranges(store, track, layer, [])
        return
    found = list(read_ranges(path).values())
    if len(found) > 1:
        found = list(given_ranges(path, [Path(file) for file in track.paths], []).values())
    if not found:
        raise SongsearchError(f"{path}: names several files, and none is that track's")
    set_ranges(store, track, "given", found[0])


def set_ranges(
    store: Store, track: Track, layer: str, parts: list[RangeDocument]
) -> TrackDocument | None:
    """`layer` is "cue", or "given" for a person's own, which outrank a sheet's.

    Returns the changed document, or None if the track is gone.
    """
    if late := [part for part in parts if part["start"] >= track.duration]:
        message = (
            f"the range {late[0]['title']!r} starts at {late[0]['start']:g} s, after the"
            f" recording's end at {track.duration:g} s"
        )
        if layer != "cue":  # a person's times may be in another unit, but a sheet's are not
            raise SongsearchError(message)
        logger.warning("%s: in its cue sheet %s", track.path, message)
        parts = parts[: -len(late)]
    return change_track(store, track.id, lambda t: {"ranges": t["ranges"] | {layer: parts}})


def _stem(name: str) -> str:
    return PureWindowsPath(name).stem


def _range(start: float, end: float | None, title: str, artist: str | None) -> RangeDocument:
    title, artist = (storable(text or "")[:MAX_TITLE_CHARACTERS] for text in (title, artist))
    return {"start": round(start, 3), "end": end, "title": title, "artist": artist or None}


def _read_csv(path: Path) -> Ranges:
    found: Ranges = defaultdict(list)
    rows = _audacity_labels(path) or read_table(path, ["start", "title"])
    names_files = any("file" in row for _, row in rows)
    for line, row in rows:
        with as_user_error(f"{path}, line {line}"):
            if names_files and "file" not in row:
                raise InputError("the `file` cell is empty")
            start = parse_seconds(row.get("start", ""))
            end = parse_seconds(row["end"]) if "end" in row else None
            if end is not None and end <= start:
                raise InputError("the range ends before it starts")
        artist = row.get("artist") or row.get("performer")
        found[row.get("file", "")].append(_range(start, end, row.get("title", ""), artist))
    return found


def _audacity_labels(path: Path) -> list[tuple[int, Row]]:
    """Start, end and title, with tabs and no header. A label at one point has no end."""
    with as_user_error(path):
        text = decode_text(path.read_bytes()) if path.stat().st_size <= MAX_CUE_BYTES else ""
    return [
        (line, {"start": start, "title": title} | ({"end": end} if end != start else {}))
        for line, (start, end, title) in enumerate(
            LABEL.findall(text) if LABEL.match(text) else (), 1
        )
    ]


def _read_cue_sheet(path: Path) -> Ranges:
    with as_user_error(path):
        if path.stat().st_size > MAX_CUE_BYTES:
            raise InputError(f"larger than the limit of {MAX_CUE_BYTES >> 20} MB for a cue sheet")
        text = decode_text(path.read_bytes())
    listed = parse_cue_sheet(text, str(path))
    return {name: list(map(_range_of, tracks)) for name, tracks in listed.items()}


def _range_of(chapter: Chapter) -> RangeDocument:
    end = round(chapter.end, 3) if chapter.end else None
    return _range(chapter.start, end, chapter.title, chapter.artist)
