"""Align a query's salience with the shortlisted places of lines, finding their key and tempo."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from songsearch._symbolic_search.fitted import FITTED
from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._symbolic_search.melody.shortlist import Shortlist
from songsearch._symbolic_search.query import Lead
from songsearch._symbolic_search.salience.gains import GainModel, Gains, gains_of
from songsearch._symbolic_search.salience.soft_edit import (
    Alignment,
    SoftCosts,
    Template,
    best_alignment,
    fill,
)
from songsearch._transcribe.core import salience
from songsearch._transcribe.core.notes import Floats, Ints, tuning_of
from songsearch._transcribe.core.salience import SALIENCE_RATE, lead_weights

TRIED_KEYS = 2  # of those in which a place has the pitch classes that were heard
ROUGH_STEP = 2  # frames to one, when every shortlisted place is aligned
TEMPO_FACTORS = 1.12 ** np.arange(-3, 4)  # around the tempo that the usual notes' lengths suggest


@dataclass(frozen=True)
class LeadShortlist:
    """Some seconds of the query's lead, with the places that may hold it."""

    lead: Lead
    found: Shortlist

    @cached_property
    def tuning(self) -> float:
        return tuning_of(self.lead.salience[..., salience.PITCH], lead_weights(self.lead.salience))

    @cached_property
    def gains(self) -> Gains:
        return self._gains(1)

    @cached_property
    def rough_gains(self) -> Gains:
        return self._gains(ROUGH_STEP)

    def _gains(self, step: int) -> Gains:
        pitches = self.lead.salience[..., salience.PITCH] - self.tuning
        model = GainModel(**FITTED["played_gains"])
        return gains_of(pitches, lead_weights(self.lead.salience), step, 12, model)


@dataclass(frozen=True)
class TuneFit:
    window: int  # its row in the shortlist
    key: int  # the query's semitones above the line, from 0 to 11
    tempo: float  # over 1 when the query is faster
    score: float  # nats


def best_fits(shortlisted: LeadShortlist, finalists: int) -> list[TuneFit]:
    """For each track among the best `finalists` places: the best place, key and tempo."""
    found, costs = shortlisted.found, SoftCosts(**FITTED["played_soft_costs"])
    if not len(found.windows):
        return []
    classes = np.rint(found.notes[:, PITCH]).astype(np.int64) % 12
    seconds = np.ascontiguousarray(found.notes[:, IOI])

    def scores(gains: Gains, rows: Ints, keys: Ints, tempi: Floats) -> Floats:
        return _scores(*gains, classes, seconds, found.windows[rows], keys, tempi, costs)

    reading, rows = found.melody.readings[0], np.arange(len(found.windows))
    heard = np.rint(reading[:, PITCH] - shortlisted.tuning).astype(np.int64) % 12
    keys, usual_seconds = _likely_keys(heard, reading[:, IOI], classes, seconds, found.windows)
    tempi = usual_seconds / np.median(reading[:, IOI])
    by_key = np.array(
        [
            scores(shortlisted.rough_gains, rows, each.copy(), ROUGH_STEP * tempi)
            for each in keys.T[:TRIED_KEYS]
        ]
    )
    rows = np.argsort(-by_key.max(axis=0), kind="stable")[:finalists]
    keys, tempi = keys[rows, by_key.argmax(axis=0)[rows]], tempi[rows, None] * TEMPO_FACTORS
    by_tempo = np.column_stack(
        [scores(shortlisted.gains, rows, keys, each.copy()) for each in tempi.T]
    )
    fits: dict[str, TuneFit] = {}
    for i in np.argsort(-by_tempo.max(axis=1), kind="stable"):
        best = by_tempo[i].argmax()
        fit = TuneFit(int(rows[i]), int(keys[i]), float(tempi[i, best]), float(by_tempo[i, best]))
        fits.setdefault(found.track_ids[fit.window], fit)
    return list(fits.values())


@numba.njit(cache=True, nogil=True)
def _likely_keys(
    heard: Ints, heard_seconds: Floats, classes: Ints, seconds: Floats, windows: Ints
) -> tuple[Ints, Floats]:
    """For each window: the 12 keys, by how well its classes' durations fit; and its median IOI."""
    ours = np.sqrt(np.bincount(heard, heard_seconds, 12))
    keys, medians = np.empty((len(windows), 12), np.int64), np.empty(len(windows))
    misfits = np.empty(12)
    for i, (first, stop, _) in enumerate(windows):
        theirs = np.sqrt(np.bincount(classes[first:stop], seconds[first:stop], 12))
        for key in range(12):
            misfits[key] = 0
            for c in range(12):
                misfits[key] -= ours[(c + key) % 12] * theirs[c]
        keys[i], medians[i] = np.argsort(misfits), np.median(seconds[first:stop])
    return keys, medians


@numba.njit(cache=True, nogil=True)
def _scores(
    sums: Floats, onsets: Floats, classes: Ints, seconds: Floats,
    windows: Ints, keys: Ints, tempi: Floats, costs: SoftCosts,
) -> Floats:  # fmt: skip
    """The best local alignment of each window, in which every frame counts alike."""
    scores = np.empty(len(windows))
    for i, (first, stop, _) in enumerate(windows):
        frames = seconds[first:stop] * np.float32(SALIENCE_RATE / tempi[i])
        in_key = (classes[first:stop] + keys[i]) % 12
        scores[i] = fill(sums, onsets, in_key, frames, frames, 1, costs, True).max()
    return scores


def aligned(shortlisted: LeadShortlist, fit: TuneFit) -> Alignment:
    """The path counts notes from the start of the fit's window."""
    first, stop, _ = shortlisted.found.windows[fit.window]
    notes = shortlisted.found.notes[first:stop]
    frames = notes[:, IOI] * np.float32(SALIENCE_RATE / fit.tempo)
    line = Template((np.rint(notes[:, PITCH]).astype(np.int64) + fit.key) % 12, frames, frames)
    return best_alignment(
        shortlisted.gains, line, 1, SoftCosts(**FITTED["played_soft_costs"]), local=True
    )
