"""`songsearch scan`."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, BinaryIO, Literal, cast

from typer import Argument, Option

from songsearch.commands.opening import open_library
from songsearch.commands.options import Db, Json, Where
from songsearch.commands.output import key_and_tempo, plain, print_csv, print_json, say, span
from songsearch.errors import SongsearchError, as_user_error
from songsearch.search.modes import ScanMode
from songsearch.search.results import Played

ROW = "{:<17}{:<11}{:<12}{:<7}{:<7}{:<14}{}"  # fixed, because rows are printed as they come


def scan(
    recording: Annotated[str, Argument(metavar="RECORDING", help="A file, or - for a pipe.")],
    mode: Annotated[
        ScanMode,
        Option(case_sensitive=False, help="Look for recordings, other versions, or both."),
    ] = "auto",
    layout: Annotated[
        Literal["table", "json", "csv", "audacity"], Option("--format", case_sensitive=False)
    ] = "table",
    where: Where = None,
    as_json: Json = False,
    db: Db = None,
) -> None:
    """Say what plays when in a long recording: a broadcast, a tape, a concert."""
    with open_library(db) as library, _opened_pipe(recording) as pipe:
        source = cast(BinaryIO, pipe) if pipe else recording
        timeline = _flushed(library.scan(source, mode=mode, where=where))
        if as_json or layout == "json":
            for played in timeline:
                print_json(asdict(played))
        elif layout == "csv":
            rows = (vars(p) | {"range": p.range and p.range.title} for p in timeline)
            print_csv([field.name for field in fields(Played)], ([*row.values()] for row in rows))
        elif layout == "audacity":
            for played in timeline:
                print(f"{played.start:.3f}\t{played.end:.3f}\t{plain(_name(played))}")
        else:
            for row, played in enumerate(timeline):
                if row == 0:
                    say(ROW.format("at", "kind", "confidence", "key", "tempo", "id", "title"))
                say(ROW.format(*_cells(played)))
    if pipe and pipe.interrupted:
        raise KeyboardInterrupt


class _Pipe:
    """A pipe that Ctrl-C ends: the decoder would swallow the interrupt and read on."""

    def __init__(self, descriptor: int, name: str) -> None:
        self.name = name
        self.interrupted = False
        self._descriptor = descriptor

    def read(self, size: int) -> bytes:
        try:
            return b"" if self.interrupted else os.read(self._descriptor, size)
        except KeyboardInterrupt:
            self.interrupted = True
            return b""


@contextmanager
def _opened_pipe(recording: str) -> Iterator[_Pipe | None]:
    """Standard input, a named pipe or a device; None for a file."""
    path = Path(recording)
    pipe: _Pipe | None
    with ExitStack() as stack:
        if recording == "-":
            pipe = _Pipe(sys.stdin.fileno(), "")
        else:
            with as_user_error(recording):
                is_pipe = path.is_fifo() or path.is_char_device()
                file = stack.enter_context(path.open("rb", buffering=0)) if is_pipe else None
            pipe = _Pipe(file.fileno(), recording) if file else None
        try:
            yield pipe
        except SongsearchError:
            if not (pipe and pipe.interrupted):  # else it ended before any sound came
                raise


def _flushed(timeline: Iterator[Played]) -> Iterator[Played]:
    for played in timeline:
        yield played
        sys.stdout.flush()


def _name(played: Played) -> str:
    if played.id is None:
        return "unknown"
    named = played.range or played
    return " - ".join(filter(None, (named.artist or played.artist, named.title))) or played.id


def _cells(played: Played) -> tuple[str, ...]:
    confidence = f"{played.confidence:.0%}" if played.confidence else ""
    changes = key_and_tempo(played.transposition, played.tempo_ratio)
    at = span(round(played.start), round(played.end))
    return at, played.kind or "", confidence, *changes, played.id or "", _name(played)
