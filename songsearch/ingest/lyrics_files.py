"""Give tracks the lyrics in the .lrc and .txt files that lie beside them, with their names."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from songsearch._db import LyricsFileDocument, Store, TrackDocument
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.formats import score_format
from songsearch._transcribe.io.lyrics import parse_lyrics, read_lyrics
from songsearch.catalogue.documents import change_track, folded, storable, stored_path
from songsearch.catalogue.locations import real_path
from songsearch.errors import SongsearchError, as_user_error
from songsearch.ingest.report import AddReport, Change

SUFFIXES = (".lrc", ".txt")  # the preferred one first
LANGUAGE = re.compile(r"\.[a-z]{2}(?:-[a-z0-9]{2,4})?(?=\.lrc$)")  # as in song.pt-BR.lrc


def lyrics_files(music: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each file that has any: `song.lrc`, `song.mp3.lrc` and the like, the best first."""
    texts_in, found = cache(_texts_in), {}
    for path in music:
        if path.suffix.lower() not in SUFFIXES and (texts := texts_in(path.parent)):
            names = [folded(name + end) for end in SUFFIXES for name in (path.stem, path.name)]
            if beside := [texts[n] for n in names if n in texts and not _is_score(texts[n])]:
                found[path] = beside
    return found


def _texts_in(folder: Path) -> dict[str, Path]:
    with suppress(OSError):
        names = sorted(name for name in os.listdir(folder) if name.lower().endswith(SUFFIXES))
        texts = {folded(name): folder / name for name in names if os.path.isfile(folder / name)}
        for name, path in list(texts.items()):
            texts.setdefault(LANGUAGE.sub("", name), path)
        return texts
    return {}


def _is_score(path: Path) -> bool:
    """ABC is often saved as .txt."""
    with suppress(UnreadableError, OSError):
        return score_format(path) is not None
    return False


def apply_lyrics(
    store: Store, beside: dict[Path, list[Path]], had_lyrics: Collection[Path], report: AddReport
) -> None:
    """`had_lyrics` are the files that had lyrics beside them at the last `add`."""
    added = set(report.ids)
    for path in dict.fromkeys([*beside, *had_lyrics]):
        sighting = store.sighting(stored_path(path))
        if not sighting or len(sighting["contents"]) != 1:  # a book's text is no one tune's
            continue
        try:
            lyrics = _best(beside[path]) if path in beside else None
        except SongsearchError as error:
            report.errors.append(str(error))
            continue
        track = store.track_with_content(sighting["contents"][0])
        if track and _replaces(lyrics, track, beside.get(path, [])):
            changed = _set_lyrics(store, track, lyrics)
            if changed and track["id"] not in added:
                report.note(Change.between(track, changed, "updated", sighting["path"]))
        if sighting.get("has_lyrics", False) != bool(lyrics):
            store.put_sighting(sighting | {"has_lyrics": bool(lyrics)})


def _set_lyrics(
    store: Store, track: TrackDocument, new: LyricsFileDocument | None
) -> TrackDocument | None:
    return change_track(store, track["id"], lambda _: {"lyrics_file": new})


def _best(paths: list[Path]) -> LyricsFileDocument:
    """The first that has words. A program that fetches lyrics may leave an empty file."""
    for path in paths:
        if parse_lyrics((lyrics := _read(path))["text"]):
            break
    return lyrics


def _read(path: Path) -> LyricsFileDocument:
    with as_user_error(path):
        return {"path": stored_path(path), "text": storable(read_lyrics(path))}


def _replaces(new: LyricsFileDocument | None, track: TrackDocument, beside: list[Path]) -> bool:
    """The lyrics beside another copy stay while their file does, unless these are a better kind."""
    old = track.get("lyrics_file")
    if not old or new == old:
        return new != old
    if not os.path.exists(real_path(old["path"])):
        return True
    if new is None:
        return False
    return old["path"] in map(stored_path, beside) or (_is_lrc(new) and not _is_lrc(old))


def _is_lrc(lyrics: LyricsFileDocument) -> bool:
    return lyrics["path"].lower().endswith(".lrc")
