"""A query's melody as it is laid over recordings: its notes and rests, at any tempo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody.lines import DURATION, FEWEST_NOTES, IOI, PITCH
from songsearch._symbolic_search.query import Melody
from songsearch._symbolic_search.salience.gains import GainModel
from songsearch._symbolic_search.salience.index import SCAN_RATE, STEPS_PER_NAT
from songsearch._symbolic_search.salience.scan import MOST_FRAMES
from songsearch._symbolic_search.salience.soft_edit import REST, SoftCosts, Template
from songsearch._transcribe.core.notes import Floats, Ints, tuning_of

CLASSES = 48  # an octave
LONGEST_SECONDS = 15  # that are used, at the usual tempo, if the scan takes so many
USUAL_IOI_SECONDS = 0.3
SHORTEST_REST_SECONDS = 0.2  # at the usual tempo; a shorter gap belongs to its note
# The recording may be this many times as slow as the usual tempo. People keep near a song's own
# tempo; written notes may have any, so theirs is taken from USUAL_IOI_SECONDS.
STRETCHES = {
    "sung": (0.67, 0.82, 1.0, 1.22, 1.49),
    "lead": (0.82, 1.0, 1.22),
    "written": (0.5, 0.63, 0.8, 1.0, 1.26, 1.59, 2.0),
}
DRIFT_KEYS = {"sung": 7, "lead": 3, "written": 1}  # in steps of one class
WARP_NATS = 2.5  # in the scan
LOOSE_SHARE = 0.25  # of the costs of timing: for a rest, and for notes typed without rhythm


@dataclass(frozen=True)
class Phrase:
    melody: Melody
    notes: Floats  # as much of its line as is used
    scale: float  # from the line's seconds to those at the usual tempo

    @classmethod
    def of(cls, melody: Melody) -> "Phrase":
        line = melody.readings[0]
        is_written = melody.source == "written"
        scale = USUAL_IOI_SECONDS / float(np.median(line[:, IOI])) if is_written else 1.0
        seconds = min(LONGEST_SECONDS, MOST_FRAMES / SCAN_RATE / max(STRETCHES[melody.source]))
        count = np.searchsorted(scale * line[:, IOI].cumsum(), seconds)
        return cls(melody, line[: max(int(count), FEWEST_NOTES)], scale)

    @property
    def stretches(self) -> tuple[float, ...]:
        return STRETCHES[self.melody.source]

    @property
    def keys(self) -> int:
        return DRIFT_KEYS[self.melody.source]

    @cached_property
    def gain_model(self) -> GainModel:
        return GainModel(**FITTED[f"{self._kind}_gains"])

    @cached_property
    def costs(self) -> SoftCosts:
        costs = SoftCosts(**FITTED[f"{self._kind}_soft_costs"])
        return costs._replace(rhythm=self._strictness * costs.rhythm)

    @cached_property
    def tuning(self) -> float:
        return tuning_of(self.notes[:, PITCH], self.notes[:, DURATION])

    @cached_property
    def symbols(self) -> Ints:
        """For each note and rest, the number of the note, or REST."""
        numbers = np.repeat(np.arange(len(self.notes)), np.where(self._gaps > 0, 2, 1))
        return np.where(np.diff(numbers, prepend=-1), numbers, REST)

    @cached_property
    def seconds(self) -> Floats:
        """Of each symbol, at the usual tempo."""
        both = np.column_stack([self.scale * self.notes[:, IOI] - self._gaps, self._gaps])
        return both[both > 0].astype(np.float32)

    @cached_property
    def weights(self) -> Floats:
        """A long note says more than a short one, but not in proportion."""
        weights = np.sqrt(self.seconds / USUAL_IOI_SECONDS)
        return np.where(self.symbols == REST, np.float32(0), weights)

    def template(self, key: int, frames_per_second: float) -> Template:
        """For a recording that lies `key` semitones lower."""
        frames = self.seconds * np.float32(frames_per_second)
        return Template(self._classes(CLASSES, key), frames, self.weights)

    def scan_rows(self, stretch: float) -> tuple[Ints, Ints]:
        """The classes and warp_costs that scan.scan takes."""
        ends = self.seconds.cumsum() * stretch * SCAN_RATE
        middles = np.arange(0.5, min(max(ends[-1], 1), MOST_FRAMES))
        classes = self._classes(12, 0)[np.searchsorted(ends, middles).clip(max=len(ends) - 1)]
        shares = np.where(classes == REST, LOOSE_SHARE, self._strictness)
        return classes, (STEPS_PER_NAT * WARP_NATS * shares).astype(np.int16)

    def _classes(self, count: int, key: int) -> Ints:
        pitches = self.notes[self.symbols, PITCH] - self.tuning - key
        return np.where(
            self.symbols == REST, REST, np.rint(pitches * count / 12).astype(int) % count
        )

    @cached_property
    def _gaps(self) -> Floats:
        gaps = self.scale * (self.notes[:, IOI] - self.notes[:, DURATION])
        gaps[-1] = 0
        return np.where(gaps > SHORTEST_REST_SECONDS, gaps, 0)

    @property
    def _kind(self) -> str:
        return "written" if self.melody.source == "written" else "sung"

    @property
    def _strictness(self) -> float:
        return 1 if self.melody.has_rhythm else LOOSE_SHARE
