"""The clef that spares a staff its ledger lines."""

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.engraving.sheet import ALTO, BASS, CONTRABASS, TENOR, TREBLE, Clef

MIDDLE_LINE_PITCH = {TREBLE: 71, ALTO: 60, TENOR: 59, BASS: 50, CONTRABASS: 38}
EASY_SEMITONES = 11  # from the middle line, which need one ledger line at most
SEMITONES_PER_LEDGER_LINE = 3.5
CLEF_CHANGE_LINES = 3.0  # of the mean note in a bar, that a change must save in all
UNUSUAL_CLEF_LINES = 0.35  # for each bar in a clef that is not the player's first
# The clefs that players of some General MIDI programs read, the usual one first.
CLEFS_OF_PROGRAMS = {
    range(24, 32): (TENOR, TREBLE),  # guitars
    range(32, 40): (CONTRABASS, BASS),
    range(41, 42): (ALTO, TREBLE),  # viola
    range(42, 43): (BASS, TREBLE),  # cello
    range(43, 44): (CONTRABASS, BASS),
    range(52, 55): (TREBLE, TENOR, BASS),  # voices
}
USUAL_CLEFS = (TREBLE, BASS)
MELODY_CLEFS = (TREBLE, TENOR, BASS)


def clefs_for(program: int) -> tuple[Clef, ...]:
    listed = (clefs for programs, clefs in CLEFS_OF_PROGRAMS.items() if program in programs)
    return next(listed, USUAL_CLEFS)


def ledger_lines(pitch: Floats, clef: Clef) -> Floats:
    """Roughly how many each pitch needs beyond the first."""
    beyond = np.abs(pitch - MIDDLE_LINE_PITCH[clef]) - EASY_SEMITONES
    return np.maximum(beyond, 0) / SEMITONES_PER_LEDGER_LINE


def choose_clefs(
    pitch: Floats, bar: Ints, bar_count: int, clefs: tuple[Clef, ...], *, may_change: bool
) -> list[Clef]:
    """One of `clefs` for each bar (Viterbi). `bar` has that of each pitch."""
    counts = np.bincount(bar, minlength=bar_count)
    lines = [np.bincount(bar, ledger_lines(pitch, clef), bar_count) for clef in clefs]
    costs = np.column_stack(lines) / np.maximum(counts, 1)[:, None]
    costs[counts > 0, 1:] += UNUSUAL_CLEF_LINES
    if not may_change:
        return [clefs[costs.sum(axis=0).argmin()]] * bar_count
    first, stop = bar.min(), bar.max() + 1
    _, path = cheapest_path(costs[first:stop], CLEF_CHANGE_LINES * (1 - np.eye(len(clefs))))
    return [clefs[i] for i in np.pad(path, (first, bar_count - stop), "edge")]
