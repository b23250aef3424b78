"""Check a candidate note by note: how many of the query's notes have a partner, beyond chance."""

from dataclasses import dataclass

import numpy as np

from songsearch._symbolic_search.triplets.hashes import ONSET, PITCH, Candidate
from songsearch._transcribe.core.notes import Floats, Ints

EXACT_TOLERANCE_SECONDS = 0.04  # between partners
LOOSE_TOLERANCE_SECONDS = 0.09
TEMPO_TRIALS = 2 ** np.linspace(-0.15, 0.15, 31)
MARGIN_SECONDS = 0.5
FEWEST_PAIRS_FOR_TEMPO = 4
LOWEST_PAIRED_SHARE = 0.1
HIGHEST_CHANCE = 0.9


@dataclass(frozen=True)
class Pairing:
    candidate: Candidate
    tempo: float
    offset: float  # the second in the track at which the query starts
    partners: Ints  # for each query note, its note in the track, or -1
    log_likelihood_ratio: float  # of these partners: the same music, against chance
    covered: int  # notes of the track under the query


def pair_notes(heard: Floats, candidate: Candidate, loose: bool) -> Pairing:
    tolerance = LOOSE_TOLERANCE_SECONDS if loose else EXACT_TOLERANCE_SECONDS
    tempo, offset = _voted_line(candidate, TEMPO_TRIALS if loose else np.ones(1), tolerance)
    onset, pitch = heard[:, ONSET].astype(float), heard[:, PITCH] - candidate.transposition
    span = offset + tempo * onset[[0, -1]] + [-MARGIN_SECONDS, MARGIN_SECONDS]
    first, last = np.searchsorted(candidate.points[:, ONSET], span.astype(np.float32))
    first = min(first, len(candidate.points) - 1)
    under = candidate.points[first : max(last, first + 1)]
    same_pitch = pitch[:, None] == under[:, PITCH]
    for refit in (loose, False):
        gaps = np.abs((offset + tempo * onset)[:, None] - under[:, ONSET])
        apart = np.where(same_pitch, gaps, np.inf)
        nearest, paired = apart.argmin(axis=1), apart.min(axis=1) < tolerance
        if refit and paired.sum() >= FEWEST_PAIRS_FOR_TEMPO and np.ptp(onset[paired]) > 1:
            tempo, offset = np.polyfit(onset[paired], under[nearest[paired], ONSET], 1)

    # A pitch that sounds all the time finds a partner by chance, and more so on a shared grid.
    in_step = (gaps.min(axis=1) < tolerance).mean()
    chords = 1 + np.count_nonzero(np.diff(under[:, ONSET]) > tolerance)
    chance_per_note = max(3 * tolerance / np.ptp(span), 1.5 * in_step / chords)
    chance = np.minimum((same_pitch.sum(axis=1) + 1) * chance_per_note, HIGHEST_CHANCE)
    share = max(paired.mean(), LOWEST_PAIRED_SHARE)
    ratios = np.where(paired, share / chance, (1.01 - share) / (1 - chance))
    partners = np.where(paired, nearest + first, -1)
    return Pairing(
        candidate, float(tempo), float(offset), partners, float(np.log(ratios).sum()), len(under)
    )


def _voted_line(candidate: Candidate, trials: Floats, tolerance: float) -> tuple[float, float]:
    """The tempo and the offset that most of its votes agree on."""
    asked, found = candidate.votes.T
    tempos = candidate.tempo * trials
    offsets = np.sort(found - tempos[:, None] * asked, axis=1)
    agreeing = [np.searchsorted(row, row + tolerance) for row in offsets]
    row, at = np.unravel_index(np.argmax(agreeing - np.arange(len(asked))), offsets.shape)
    return tempos[row], np.median(offsets[row, at : agreeing[row][at]])
