"""Named arrays as a compressed NumPy archive (.npz) in memory.

`np.load` reads the same archives. For a short tune, though, NumPy's own functions spend most of
their time on the arrays' headers, which are Python source, and on compressing harder than pays.
"""

import io
import math
import zipfile
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

MAX_UNPACKED_BYTES = 512 << 20
CACHED_HEADERS = 2048


def to_npz(arrays: Mapping[str, NDArray[Any]], level: int) -> bytes:
    """`level` is zlib's. The same arrays always give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            member = _header(array.dtype, array.shape) + array.tobytes()
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()


def from_npz(data: bytes) -> dict[str, NDArray[Any]]:
    """Raises ValueError if it is damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if sum(member.file_size for member in members) >= MAX_UNPACKED_BYTES:
                raise ValueError("too large")
            return {
                member.filename.removesuffix(".npy"): _array(archive.read(member))
                for member in members
            }
    except Exception as error:  # zipfile and NumPy's header parser raise a dozen kinds
        raise ValueError("damaged features") from error


@lru_cache(CACHED_HEADERS)
def _header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    file = io.BytesIO()
    fields = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False, "shape": shape}
    npy.write_array_header_1_0(file, fields)
    return file.getvalue()


@lru_cache(CACHED_HEADERS)
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(header)
    npy.read_magic(file)
    return npy.read_array_header_1_0(file)


def _array(member: bytes) -> NDArray[Any]:
    # The magic string is followed by the length of the rest of the header, in two bytes.
    length_end = npy.MAGIC_LEN + 2
    start = length_end + int.from_bytes(member[npy.MAGIC_LEN : length_end], "little")
    shape, is_fortran_order, dtype = _parse_header(member[:start])
    values = np.frombuffer(member, dtype, math.prod(shape), start)
    return values.reshape(shape, order="F" if is_fortran_order else "C").copy(order="K")
