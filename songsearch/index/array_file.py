"""Many arrays in one memory-mapped file, since each mapping holds a file descriptor."""

from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from songsearch._symbolic_search.matching import Arrays
from songsearch.atomic import atomic_write

ALIGNMENT_BYTES = 64


def save_arrays(path: Path, arrays: Arrays) -> None:
    """The names, then each array, in NumPy's own format. The file appears whole or not at all."""
    with atomic_write(path) as partial, partial.open("wb") as file:
        for array in (np.array(list(arrays)), *arrays.values()):
            file.write(bytes(-file.tell() % ALIGNMENT_BYTES))
            npy.write_array(file, np.ascontiguousarray(array), version=(1, 0))


def map_arrays(path: Path) -> Arrays:
    """Raises ValueError if the file is cut short or is something else."""
    # Copy-on-write: to Numba a read-only array is another type, which it would compile again.
    mapped, arrays = np.asarray(np.memmap(path, mode="c")), {}
    with path.open("rb") as file:
        for name in npy.read_array(file).tolist():
            file.seek(-file.tell() % ALIGNMENT_BYTES, 1)
            npy.read_magic(file)
            shape, _, dtype = npy.read_array_header_1_0(file)
            start, end = file.tell(), file.seek(int(np.prod(shape)) * dtype.itemsize, 1)
            arrays[name] = mapped[start:end].view(dtype).reshape(shape)
    return arrays
