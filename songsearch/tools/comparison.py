"""Compare two pieces, with no database."""

import os
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from songsearch.display.saving import PICTURES, check_output, save_whole
from songsearch.errors import as_user_error

if TYPE_CHECKING:
    from songsearch._symbolic_search.segments import TrackFeatures
    from songsearch._symbolic_search.shared_passages import Likeness, Shared

LOWEST_MEASURED_CHANCE = 1e-4  # the fit says nothing about rarer things


@dataclass(frozen=True)
class SharedPassage:
    a_start: float
    a_end: float
    b_start: float
    b_end: float
    kind: str  # "recording": the very sound; "harmony": all that sounds; "melody": one line
    transposition: float  # A's semitones above B
    tempo_ratio: float  # over 1 when A is faster
    score: float
    chance: float  # that two unrelated pieces like these share as much


@dataclass(frozen=True)
class Comparison:
    a: str
    b: str
    chance: float  # of the most unusual thing that they share
    passages: list[SharedPassage]
    _likeness: "Likeness" = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        passages = list(map(asdict, self.passages))
        return {"a": self.a, "b": self.b, "chance": self.chance, "passages": passages}

    def save_picture(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Draw the cross-similarity with the passages' paths, as PNG or SVG."""
        from songsearch.display.similarity import draw_comparison

        check_output(Path(path), PICTURES, overwrite)
        names = Path(self.a).name, Path(self.b).name
        save_whole(Path(path), partial(draw_comparison, self._likeness, names))


def compare(a: str | os.PathLike[str], b: str | os.PathLike[str]) -> Comparison:
    """The passages that two recordings or scores share, in the order in which A has them."""
    from songsearch._symbolic_search import shared_passages
    from songsearch._transcribe.io.sources import only_piece

    for path in (a, b):  # before either is analysed
        with as_user_error(os.fspath(path)):
            only_piece(Path(path))
    first, second = _symbols(Path(a)), _symbols(Path(b))
    with as_user_error():
        likeness = shared_passages.compare(first, second)
    passages = list(map(_passage, likeness.passages))
    return Comparison(os.fspath(a), os.fspath(b), _figures(likeness.chance), passages, likeness)


def _passage(shared: "Shared") -> SharedPassage:
    (a_start, b_start), (a_end, b_end) = shared.path[[0, -1]].tolist()
    return SharedPassage(
        a_start=round(a_start, 2),
        a_end=round(a_end, 2),
        b_start=round(b_start, 2),
        b_end=round(b_end, 2),
        kind=shared.kind,
        transposition=round(float(shared.transposition), 1) + 0.0,  # never -0.0
        tempo_ratio=round(shared.tempo, 3),
        score=round(shared.score, 1),
        chance=_figures(shared.chance),
    )


def _symbols(path: Path) -> "TrackFeatures":
    from songsearch._transcribe.io.sources import only_piece
    from songsearch.features.extraction import read_piece
    from songsearch.features.packing import pack, unpack

    with as_user_error(path):
        return unpack(pack(read_piece(path, only_piece(path))))


def _figures(chance: float) -> float:
    """To two significant figures."""
    return float(f"{max(chance, LOWEST_MEASURED_CHANCE):.2g}")
