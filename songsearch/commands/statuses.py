"""How a command ends. Typer and Python both fail with status 1, which here means "no match"."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from typer.core import TyperGroup

from songsearch._db import StoreError
from songsearch.commands.output import CLOSED_PIPE, FAILED, complain
from songsearch.errors import SongsearchError

# How the loader, threads and ONNX Runtime say that they got no memory.
NO_MEMORY = re.compile(
    "failed to map segment|cannot allocate memory|can't start new thread"
    "|bad_alloc|bad allocation|failed to allocate memory",
    re.IGNORECASE,
)
# Under a lower `ulimit -v`, OpenBLAS may get no buffer. It then hangs or exits with 1.
MIN_ADDRESS_SPACE_MB = 800
LIGHT_COMMANDS = ("db", "edit", "list", "log", "remove", "show")  # which seldom load it


def check_memory_limit(command: str) -> None:
    if sys.platform != "win32" and command not in LIGHT_COMMANDS:
        import resource

        limit, _hard_limit = resource.getrlimit(resource.RLIMIT_AS)
        if 0 <= limit < MIN_ADDRESS_SPACE_MB * 10**6:
            raise SongsearchError(
                f"out of memory: `{command}` needs {MIN_ADDRESS_SPACE_MB} MB,"
                f" and this process is limited to {limit // 10**6} MB"
            )


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except EOFError as error:  # Typer would take it for a user who closed a prompt
            raise SongsearchError(f"a file ends too early: {error}") from error


def run_and_exit(command: Callable[[], object]) -> NoReturn:
    try:
        try:
            command()
            status: str | int | None = 0
        except SystemExit as stop:
            if isinstance(stop.__context__, BrokenPipeError):
                raise stop.__context__ from None
            status = stop.code
        sys.stdout.flush()
    except Exception as error:
        status = FAILED
        with suppress(OSError):  # stderr may be closed or full too
            status = _report(error)
        _flush_or_discard()
    sys.exit(status)


def _report(error: Exception) -> int:
    """Say what went wrong, and return the status."""
    if isinstance(error, BrokenPipeError):
        return CLOSED_PIPE
    if _is_out_of_memory(error):
        complain("out of memory")
    elif isinstance(error, SongsearchError | StoreError | OSError):
        complain(error)
    else:
        sys.excepthook(type(error), error, error.__traceback__)
    return FAILED


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Also where a library has wrapped it in an error of its own."""
    if error is None or isinstance(error, SongsearchError | StoreError):
        return False
    if isinstance(error, MemoryError) or NO_MEMORY.search(str(error)):
        return True
    return _is_out_of_memory(error.__cause__ or error.__context__)


def _flush_or_discard() -> None:
    """Python flushes once more as it ends, and would complain and change the status."""
    for stream in (sys.__stdout__, sys.__stderr__):
        if stream:
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
