"""Work through a catalogue a few hundred documents at a time."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

BATCH_DOCUMENTS = 500
T = TypeVar("T")


def batches(items: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(items, BATCH_DOCUMENTS)):
        yield batch
