"""Work on a stream of any length in bounded memory, with no seams."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from songsearch._transcribe.core.notes import Floats


class Chunk(NamedTuple):
    data: Floats  # the stretch, with a margin of context before and after it
    start: int  # where the stretch itself starts in the stream
    length: int  # of the stretch itself


class Chunker:
    """Cuts a stream along its first axis; beyond the stream's ends the margins are zero."""

    def __init__(self, length: int, margin: int) -> None:
        self._length, self._margin, self._start = length, margin, 0
        self._held: Floats | None = None

    def feed(self, block: Floats) -> Iterator[Chunk]:
        """The chunks that a further block completes."""
        before = self._silence(block) if self._held is None else self._held
        self._held = np.concatenate([before, block], dtype=np.float32)
        while len(self._held) >= self._length + 2 * self._margin:
            yield self._take(self._held)

    def finish(self) -> Iterator[Chunk]:
        """The last chunks, which may be short."""
        if self._held is not None:
            self._held = np.concatenate([self._held, self._silence(self._held)])
            while len(self._held) > 2 * self._margin:
                yield self._take(self._held)

    def _silence(self, like: Floats) -> Floats:
        return np.zeros((self._margin, *like.shape[1:]), np.float32)

    def _take(self, held: Floats) -> Chunk:
        data, start = held[: self._length + 2 * self._margin], self._start
        self._held, self._start = held[self._length :], start + self._length
        return Chunk(data, start, len(data) - 2 * self._margin)


class Listener(ABC):
    """Hears a stream in chunks while it passes on to somebody else."""

    def __init__(self, length: int, margin: int) -> None:
        self._chunker = Chunker(length, margin)

    def tap(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """The same blocks."""
        for block in blocks:
            self._hear(self._chunker.feed(block))
            yield block
        self._hear(self._chunker.finish())

    @abstractmethod
    def _hear(self, windows: Iterable[Chunk]) -> None: ...


def chunks(blocks: Iterable[Floats], length: int, margin: int) -> Iterator[Chunk]:
    """Overlapping chunks of a stream. `length` and `margin` count along its first axis."""
    chunker = Chunker(length, margin)
    for block in blocks:
        yield from chunker.feed(block)
    yield from chunker.finish()
