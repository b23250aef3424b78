"""A written score, whatever its format. Readers build one, and `performance.play` plays it.

Places and lengths are in quarter notes. Pitches, spellings and keys are at concert pitch.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from songsearch._transcribe.core.errors import TooManyError
from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.limits import MAX_PART_BARS
from songsearch._transcribe.core.notes import DEFAULT_VELOCITY
from songsearch._transcribe.core.written import Metre, Signs

CREATORS = ("composer", "lyricist", "arranger")  # the roles that become a score's tags


class Syllable(NamedTuple):
    text: str  # ends with a space if it ends a word, and with a line feed if it ends a line
    verse: int = 1
    singer: int = 0  # tells apart the voices of one part that have words at once


@dataclass(slots=True)
class Note:
    """A chord is several of these. Rests and grace notes are left out."""

    start: float  # from the start of its bar
    quarters: float
    pitch: int  # MIDI
    sharps: int | None = None  # its spelling: 61 is C# with 1 and Db with -1; None if unspelled
    tied: bool = False  # to the note of this pitch that starts in this part as it ends, if any
    ends_tie: bool = False  # optional: picks among unisons, and lets a tie pass over a short gap
    velocity: int = DEFAULT_VELOCITY
    lyrics: tuple[Syllable, ...] = ()


@dataclass(slots=True)
class Bar:
    """Its metre, key and tempo hold until a later bar of the part gives others."""

    notes: list[Note] = field(default_factory=list)  # of all the part's voices, in any order
    quarters: float = 0.0  # as filled, rests included: an upbeat is shorter than its metre
    metre: Metre | None = None
    key: KeySignature | None = None
    tempi: dict[float, float] = field(default_factory=dict)  # quarter notes a minute, by place
    signs: Signs = field(default_factory=Signs)
    rest_quarters: float = 0.0  # its length if no part that shares it gives one: a whole-bar rest

    def with_notes(self, notes: list[Note]) -> "Bar":
        return Bar(
            notes, self.quarters, self.metre, self.key, self.tempi, self.signs, self.rest_quarters
        )


@dataclass(slots=True)
class Part:
    bars: list[Bar] = field(default_factory=list)
    name: str = ""
    program: int = 0  # General MIDI, from 0
    is_drum: bool = False


@dataclass(slots=True)
class Score:
    parts: list[Part] = field(default_factory=list)
    tags: dict[str, str] = field(default_factory=dict)  # such as "title" and "movement"
    # Names of sections, in the order of play. A generator is read only as far as the limits.
    order: Iterable[str] = ()
    # Whether the parts' nth bars sound together, so that a sign in one part holds for all.
    # If not, each part is played from the start by its own signs and lengths.
    shares_bars: bool = True


def join_movements(movements: list[Score], tags: dict[str, str]) -> Score:
    """Scores whose parts share their bars, played in turn, each with its own repeats and order.

    The nth parts of all become one part.
    """
    if len(movements) == 1:
        return replace(movements[0], tags=tags)
    joined = Score(tags=tags)
    order: list[str] = []
    start = 0  # the movement's first bar
    for number, movement in enumerate(movements):
        length = max((len(part.bars) for part in movement.parts), default=0)
        if (start + length) * max(len(joined.parts), len(movement.parts)) > MAX_PART_BARS:
            raise TooManyError(MAX_PART_BARS, "bars in all its parts")
        names = list(movement.order)
        order += [f"{number}:{name}" for name in ["", *names]]
        for place, part in enumerate(movement.parts):
            if place == len(joined.parts):
                joined.parts.append(replace(part, bars=[]))
            bars = joined.parts[place].bars
            bars += [Bar() for _ in range(start - len(bars))]
            for bar in part.bars:
                name = bar.signs.section if names else ""
                section = f"{number}:{name}" if name or len(bars) == start else ""
                bars.append(replace(bar, signs=replace(bar.signs, section=section)))
        start += length
    return replace(joined, order=order)
