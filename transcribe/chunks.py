"""Work on a stream of any length in bounded memory, with no seams."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from transcribe.notes import Floats


class Chunk(NamedTuple):
    data: Floats  # the stretch, with a margin of context before and after it
    start: int  # where the stretch itself starts in the stream
    length: int  # of the stretch itself


def chunks(blocks: Iterable[Floats], length: int, margin: int) -> Iterator[Chunk]:
    """Cut a stream along its first axis; beyond the stream's ends the margins are zero."""
    held, start = None, 0
    for block in blocks:
        silence = np.zeros((margin, *block.shape[1:]), np.float32)
        held = np.concatenate([silence if held is None else held, block], dtype=np.float32)
        while len(held) >= length + 2 * margin:
            yield Chunk(held[: length + 2 * margin], start, length)
            held, start = held[length:], start + length
    if held is not None:
        rest = len(held) - margin
        held = np.concatenate([held, silence])
        for at in range(0, rest, length):
            yield Chunk(held[at : at + length + 2 * margin], start + at, min(length, rest - at))
