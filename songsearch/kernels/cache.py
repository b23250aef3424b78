"""Compiled kernels on disk: one checksummed file for each, named by `kernel_key`.

Whatever is wrong with the folder or with a file costs a compilation, and never an answer.
"""

import hashlib
import os
import pickle
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import serialize, sigutils
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult

from songsearch.atomic import atomic_write
from songsearch.kernels.key import kernel_key
from songsearch.private_folders import is_private, private_folder

MAX_FILES = 400  # enough for several versions; those that were used longest ago are deleted
LOADING_BYTES = 16 << 20
COMPILING_BYTES = 64 << 20
CHECKSUM_BYTES = 32
OWNER_ONLY = 0o600


@cache
def kernel_folder() -> Path | None:
    return private_folder("kernels")


class KernelCache(NullCache):
    """What one kernel's dispatcher asks before it compiles, and tells after."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        _need_memory(LOADING_BYTES)
        target_context.refresh()
        if (file := self._file(sig)) and (pickled := _read(file)):
            return CompileResult._rebuild(target_context, *pickle.loads(pickled))
        _need_memory(COMPILING_BYTES)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        holds_addresses = cres.library.has_dynamic_globals or cres.lifted
        if not holds_addresses and (file := self._file(sig)):
            with suppress(OSError):
                _write(file, serialize.dumps(cres._reduce()))
                _prune(file.parent)

    def _file(self, signature: Any) -> Path | None:
        argument_types, return_type = sigutils.normalize_signature(signature)
        key = kernel_key(self._kernel, (*argument_types, return_type))
        folder = kernel_folder()
        return folder / f"{key}.kernel" if folder else None


def _need_memory(size: int) -> None:
    """Raises MemoryError unless so much more can be had. LLVM would abort the process instead."""
    np.empty(size, np.uint8)


def _checksum(file: Path, pickled: bytes) -> bytes:
    """Of the name too, so that one kernel cannot stand in for another."""
    return hashlib.sha256(file.name.encode() + pickled).digest()


def _read(file: Path) -> bytes | None:
    """None unless the file is whole, and only this user can have written it: it holds code."""
    with suppress(OSError), file.open("rb") as opened:
        if is_private(os.fstat(opened.fileno())):
            checksum, pickled = opened.read(CHECKSUM_BYTES), opened.read()
            if checksum == _checksum(file, pickled):
                with suppress(OSError):
                    os.utime(file)  # marks it as in use
                return pickled
    return None


def _write(file: Path, pickled: bytes) -> None:
    with atomic_write(file) as partial:
        partial.touch(OWNER_ONLY)
        partial.write_bytes(_checksum(file, pickled) + pickled)


def _prune(folder: Path) -> None:
    files = sorted(folder.glob("*.kernel"), key=os.path.getmtime)
    for file in files[:-MAX_FILES]:
        file.unlink(missing_ok=True)
