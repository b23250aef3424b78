"""Notes grouped by who plays them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from songsearch._transcribe.core.notes import Notes

ProgramNamer = Callable[[int], str]  # `family_name` or `program_name`


@dataclass(frozen=True)
class Part:
    notes: Notes
    program: int
    is_drum: bool

    def name(self, namer: ProgramNamer) -> str:
        return "drums" if self.is_drum else namer(self.program)


def split_parts(notes: Notes) -> list[Part]:
    """A part for each instrument, in order. One that changes its program has a part for each."""
    players, owner = np.unique(notes[["instrument", "program", "is_drum"]], return_inverse=True)
    return [
        Part(notes[owner == i], program, is_drum)
        for i, (_, program, is_drum) in enumerate(players.tolist())
    ]
