"""Say, note by note, what a salience holds where a line's notes were laid over it."""

from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.matcher import Step
from songsearch._symbolic_search.melody.lines import IOI, ONSET, PITCH
from songsearch._symbolic_search.melody.rabin_karp import expand_ranges
from songsearch._symbolic_search.melody.strings import within_tritone
from songsearch._transcribe.core.notes import Bools, Floats
from songsearch._transcribe.core.salience import CANDIDATES, SALIENCE_RATE

SAME_PITCH_SEMITONES = 0.8
HEARD_PROBABILITY = 0.15  # on average over a note's frames, from which a pitch was heard there


@dataclass(frozen=True)
class Pairing:
    """Each array has a value for each of the line's notes."""

    notes: Floats  # the line
    starts: Floats  # seconds in the salience
    ends: Floats
    heard: Floats  # its own pitch in any octave if that is there, else another, or NaN
    agrees: Bools

    @classmethod
    def of(
        cls, notes: Floats, expected: Floats, runs: Floats, pitches: Floats, weights: Floats
    ) -> "Pairing":
        """`expected` are the notes' pitches in the salience's key.

        `runs` has a row (start, end) in seconds for each note, and `pitches` and `weights` are the
        salience's candidates at SALIENCE_RATE.
        """
        first, stop = np.rint(runs.T * SALIENCE_RATE).astype(int).clip(max=len(pitches))
        owners, frames = expand_ranges(first, stop)
        owners = np.repeat(owners, CANDIDATES)
        near, chances = pitches[frames].ravel(), weights[frames].ravel()
        is_own = np.abs(within_tritone(near - expected[owners])) < SAME_PITCH_SEMITONES
        enough = HEARD_PROBABILITY * (stop - first)
        agrees = np.bincount(owners, chances * is_own, len(notes)) > enough
        # Of each note's candidates the likeliest, among those of its own class if it agrees.
        clearest_last = np.lexsort((chances, is_own & agrees[owners], owners))
        is_clearest = np.diff(owners, append=-1) != 0
        heard = np.full(len(notes), np.nan)
        heard[owners[is_clearest]] = near[clearest_last][is_clearest]
        heard[np.bincount(owners, chances, len(notes)) <= enough] = np.nan
        return cls(notes, runs[:, 0], runs[:, 1], heard, agrees)

    @property
    def stretch(self) -> float:
        """How many times as long the notes take in the salience as in the line."""
        heard = max(self.ends[-1] - self.starts[0], 1 / SALIENCE_RATE)
        return float(heard / self.notes[:, IOI].sum())

    def semitones_above_line(self, key: float) -> float:
        """`key`, which is known only within the octave, in the octave that was mostly heard."""
        above = (self.heard - self.notes[:, PITCH])[self.agrees]
        return key + 12 * round((np.median(above) - key) / 12) if len(above) else key

    def steps(self, *, line_is_query: bool, origin: float) -> list[Step]:
        """`origin` is the second at which the salience starts."""
        steps = []
        for note, start, pitch, agrees in zip(
            self.notes.tolist(), self.starts, self.heard, self.agrees, strict=True
        ):
            written = [(round(note[ONSET], 3), round(note[PITCH], 2))]
            heard = [(round(float(origin + start), 3), round(float(pitch), 2))]
            operation = "match" if agrees else "substitution"
            if np.isnan(pitch):
                heard, operation = [], "insertion" if line_is_query else "deletion"
            query, track = (written, heard) if line_is_query else (heard, written)
            steps.append(Step(operation, query, track))
        return steps
