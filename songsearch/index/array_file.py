"""Many arrays in one memory-mapped file, since each mapping holds a file descriptor."""

import os
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from songsearch._symbolic_search.segments import Arrays
from songsearch.atomic import atomic_write

ALIGNMENT_BYTES = 64
CHECKSUM_BYTES = 4
BLOCK_BYTES = 1 << 18


def save_arrays(path: Path, arrays: Arrays) -> None:
    """The names, then each array, in NumPy's own format, then a CRC-32 of all that.

    The file appears whole or not at all.
    """
    with atomic_write(path) as partial, partial.open("w+b") as file:
        for array in (np.array(list(arrays)), *arrays.values()):
            file.write(bytes(-file.tell() % ALIGNMENT_BYTES))
            npy.write_array(file, np.ascontiguousarray(array), version=(1, 0))
        file.write(_checksum(file, file.tell()))
        file.flush()
        os.fsync(file.fileno())  # after a power cut, a file that is marked as verified is whole


def is_intact(path: Path) -> bool:
    """Reads the whole file, and compares it with its checksum."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END) - CHECKSUM_BYTES
        return size > 0 and _checksum(file, size) == file.read()


def _checksum(file: BinaryIO, size: int) -> bytes:
    """Of the first `size` bytes, after which the file then stands."""
    file.seek(0)
    crc = 0
    for start in range(0, size, BLOCK_BYTES):
        crc = zlib.crc32(file.read(min(BLOCK_BYTES, size - start)), crc)
    return crc.to_bytes(CHECKSUM_BYTES)


def map_arrays(path: Path) -> Arrays:
    """Of a file that is intact."""
    # Copy-on-write: to Numba a read-only array is another type, which it would compile again.
    mapped, arrays = np.asarray(np.memmap(path, mode="c")), {}
    with path.open("rb") as file:
        for name in npy.read_array(file).tolist():
            file.seek(-file.tell() % ALIGNMENT_BYTES, os.SEEK_CUR)
            npy.read_magic(file)
            shape, _, dtype = npy.read_array_header_1_0(file)
            start = file.tell()
            end = file.seek(int(np.prod(shape)) * dtype.itemsize, os.SEEK_CUR)
            arrays[name] = mapped[start:end].view(dtype).reshape(shape)
    return arrays
