"""How much of two whole lines is one tune.

Each is cut into phrases, and each phrase is aligned wherever it fits the other best, so repeats and
the order of parts do not matter. Only phrases that agree on one key and tempo count. A phrase gains
what it costs less than by chance, which is its retrograde's cost in its own line: so scales,
arpeggios and drones, which any tune may have, gain little.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody import edit_distance as edit
from songsearch._symbolic_search.melody.linear_scan import ScanCosts, scan
from songsearch._symbolic_search.melody.skip_grams import skip_grams
from songsearch._symbolic_search.melody.strings import fine_steps, intervals
from songsearch._transcribe.core.notes import Floats, Ints

PHRASE_NOTES = 24
PHRASE_HOP_NOTES = 18
MOST_PHRASES = 10
MAX_CHANCE_NATS_PER_NOTE = 1.5
SAME_TEMPO_DOUBLINGS = 0.3
WINDOW_PHRASES = 1.5  # before the place where the scan says that a phrase ends

SCAN_COSTS = ScanCosts(**FITTED["scan_costs"])._replace(mid_phrase=0, later_phrase=0)
# A setting keeps its key and tempo, and splits, joins and adds notes more freely than a slip does.
COSTS = edit.WRITTEN_COSTS._replace(
    interval=1.3, interval_cap=2.0, step=0.1, contour=0.2, rhythm=0.8, breath=0.0, metre=0.6,
    degree=0.0, insertion=2.5, stray=2.0, deletion=2.0, fragmentation=1.0, consolidation=1.0,
    passed=0.4, mid_phrase=0.0, key_rate=0.0, tempo_rate=0.0,
)  # fmt: skip


class Phrase(NamedTuple):
    notes: Floats
    steps: Ints  # as strings.fine_steps gives them
    chance_nats: float


class Fit(NamedTuple):
    """A phrase at its best place in a line."""

    phrase: Floats
    passage: Floats  # the line's notes there
    nats: float
    transposition: float  # the phrase's semitones above the passage
    tempo_ratio: float  # over 1 when the phrase is faster


class Tune:
    """A line, with what comparisons need of it, each computed when it is first read."""

    def __init__(self, line: Floats) -> None:
        self.line = line

    @cached_property
    def grams(self) -> Ints:
        """Its distinct skip-grams."""
        grams = np.sort(skip_grams(self.line))
        is_new = np.ones(len(grams), bool)
        is_new[1:] = grams[1:] != grams[:-1]  # several times as fast as np.unique on so few
        return grams[is_new]

    @cached_property
    def phrases(self) -> list[Phrase]:
        """Spread evenly over it, without those that repeat an earlier passage."""
        spare_notes = max(len(self.line) - PHRASE_NOTES, 0)
        starts = np.linspace(0, spare_notes, 1 + round(spare_notes / PHRASE_HOP_NOTES)).astype(int)
        text = intervals(self.line).tobytes()
        new = [i for i in starts.tolist() if text.find(text[i : i + PHRASE_NOTES - 1]) == i]
        chosen = np.linspace(0, len(new) - 1, min(len(new), MOST_PHRASES)).astype(int)
        return [self._phrase(self.line[new[i] : new[i] + PHRASE_NOTES]) for i in chosen]

    @cached_property
    def _steps(self) -> Ints:
        return fine_steps(self.line)

    def _phrase(self, notes: Floats) -> Phrase:
        retrograde = notes[::-1].copy()
        chance = self.fit(retrograde, fine_steps(retrograde)).nats
        return Phrase(notes, fine_steps(notes), min(chance, MAX_CHANCE_NATS_PER_NOTE * len(notes)))

    def fit(self, phrase: Floats, steps: Ints) -> Fit:
        """The linear scan finds the place, and the full edit distance prices it."""
        no_openings = np.zeros(len(self.line), np.int8)
        end = 1 + int(scan(steps, self._steps, no_openings, SCAN_COSTS).argmin())
        first = max(end - int(WINDOW_PHRASES * len(phrase)), 0)
        window = np.array([[first, min(end + edit.BAND_NOTES, len(self.line)), end]])
        [report] = edit.align(phrase, self.line, window, COSTS).tolist()
        passage = self.line[first + int(report[edit.FIRST]) : first + int(report[edit.LAST]) + 1]
        return Fit(phrase, passage, report[edit.COST], report[edit.KEY], report[edit.TEMPO])


@dataclass(frozen=True)
class Agreement:
    """The phrases of one tune that another has, in one key and tempo."""

    fits: list[Fit]  # never empty; the best first
    gain_nats: float  # of them all
    notes: int  # in all the phrases that were tried

    @classmethod
    def of(cls, ours: Tune, theirs: Tune) -> "Agreement":
        phrases = ours.phrases
        fits = [theirs.fit(phrase.notes, phrase.steps) for phrase in phrases]
        gains = np.array([p.chance_nats - fit.nats for p, fit in zip(phrases, fits, strict=True)])
        keys = np.array([fit.transposition for fit in fits])
        tempos = np.log2([fit.tempo_ratio for fit in fits])
        agree = np.round(keys[:, None] - keys) % 12 == 0  # a part may lie in another octave
        agree &= np.abs(tempos[:, None] - tempos) < SAME_TEMPO_DOUBLINGS
        totals = agree @ np.maximum(gains, 0)
        agreeing = [i for i in np.argsort(-gains) if agree[totals.argmax(), i]]
        gaining = [i for i in agreeing if gains[i] > 0] or agreeing[:1]
        notes = sum(len(phrase.notes) for phrase in phrases)
        return cls([fits[i] for i in gaining], float(totals.max()), notes)


def likeness(forwards: Agreement, backwards: Agreement) -> dict[str, float]:
    """The features of a pair of tunes: how closely they agree, and over how much music."""
    nats_per_note = (
        forwards.gain_nats / forwards.notes + backwards.gain_nats / backwards.notes
    ) / 2
    return {
        "closeness": nats_per_note**0.5,
        "amount": ((forwards.gain_nats + backwards.gain_nats) / 2) ** 0.5,
    }
