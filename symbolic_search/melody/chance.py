"""What a query scores by chance: its null score."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from songsearch._symbolic_search.melody.index import index_lines
from songsearch._symbolic_search.melody.lines import CERTAINTY, DURATION, IOI, PITCH, describe
from songsearch._symbolic_search.melody.ranking import rank
from songsearch._symbolic_search.melody.shortlist import Shortlist, shortlist
from songsearch._symbolic_search.query import Melody, Options
from songsearch._symbolic_search.segments import IndexSegment, TrackFeatures
from songsearch._symbolic_search.weights import Weights
from songsearch._transcribe.core.notes import Floats, Notes, make_notes

FILE = Path(__file__).with_name("background.npz")  # training/fitting/background.py writes it
TICKS_PER_SECOND = 32
BACKGROUND_FITS = 8  # the best ones, which are averaged
DECOY_FITS = 3
DECOY_LINES = 12  # that the shortlisted notes are cut into
SHORTEST_DECOY_LINE_NOTES = 100
LOWEST_FIT = -1000.0  # when no line is long enough to align with


def null_score(found: Shortlist, weights: Weights) -> float:
    """The query's fit to synthetic tunes or, if higher, a decoy's fit to the shortlisted notes.

    The decoy guards a catalogue of one narrow style, in which everything fits everything.
    """
    among_tunes = _mean_best_fit(found.melody, background(), weights, BACKGROUND_FITS)
    count = np.clip(len(found.notes) // SHORTEST_DECOY_LINE_NOTES, 1, DECOY_LINES)
    shortlisted = _segment_of(np.array_split(found.notes, count))
    in_its_style = _mean_best_fit(_decoy(found.melody), shortlisted, weights, DECOY_FITS)
    return max(among_tunes, in_its_style)


def _mean_best_fit(melody: Melody, segment: IndexSegment, weights: Weights, count: int) -> float:
    found = shortlist(melody, [segment], Options(1, weights), survivors=2 * count)
    fits = rank(found, weights, count).fits
    return float(fits.mean()) if len(fits) else LOWEST_FIT


def _decoy(melody: Melody) -> Melody:
    """Its retrograde inversion: other music, with the same intervals and lengths."""
    return replace(
        melody,
        readings=tuple(map(_retrograde_inversion, melody.readings)),
        contour=None if melody.contour is None else -melody.contour[::-1],
    )


def _retrograde_inversion(line: Floats) -> Floats:
    back = line[::-1]
    onsets = np.cumsum(back[:, IOI]) - back[:, IOI]
    notes = make_notes(onsets, onsets + back[:, DURATION], -back[:, PITCH])
    return describe(notes, certainty=back[:, CERTAINTY])


@cache
def background() -> IndexSegment:
    """The synthetic tunes, indexed as a catalogue's lines are."""
    return _segment_of(list(map(describe, background_notes())))


def background_notes() -> list[Notes]:
    """Long lines that no one wrote, in several styles."""
    with np.load(FILE) as file:
        pitches, iois, durations = file["pitches"], file["iois"], file["durations"]
    onsets = (np.cumsum(iois, axis=1) - iois) / TICKS_PER_SECOND
    return list(map(make_notes, onsets, onsets + durations / TICKS_PER_SECOND, pitches))


def _segment_of(lines: list[Floats]) -> IndexSegment:
    arrays = index_lines([TrackFeatures(make_notes(), [line], False) for line in lines])
    return IndexSegment(arrays, np.arange(len(lines)).astype(str), arrays["indexed"])
