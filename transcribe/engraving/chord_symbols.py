"""Chord symbols above the staff."""

import numpy as np

from songsearch._transcribe.core.chords import Chord, ChordSpan
from songsearch._transcribe.core.keys import (
    EARLY_ONSET_SECONDS,
    FIFTHS,
    KeySignature,
    Spelling,
    fifths_of,
)
from songsearch._transcribe.core.notes import Ints, Notes
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.sheet import ChordSymbol, Measure

# Each quality's kind in MusicXML, and how it is printed after the root.
KINDS = {
    "maj": ("major", ""),
    "min": ("minor", "m"),
    "7": ("dominant", "7"),
    "maj7": ("major-seventh", "maj7"),
    "min7": ("minor-seventh", "m7"),
    "dim": ("diminished", "dim"),
    "aug": ("augmented", "aug"),
    "hdim7": ("half-diminished", "m7b5"),
    "sus2": ("suspended-second", "sus2"),
    "sus4": ("suspended-fourth", "sus4"),
}
# The flattest root, in fifths from the major tonic. C major has Db and Ab, but C#m and G#dim.
FLATTEST_MAJOR_ROOT = -5
FLATTEST_MINOR_ROOT = -3
FLATTEST_DIMINISHED_ROOT = -1
FLATTEST_BASS = -6  # in fifths from the root
ROOT_NAMES = range(-7, 11)  # in fifths from C: Cb to A#


def add_chord_symbols(measures: dict[int, Measure], grid: Grid, chords: list[ChordSpan]) -> None:
    """Each on its nearest beat. The first measure and each section restate the one that holds."""
    first = min(measures)
    opening = int(grid.bar_lines[first]) + measures[first].skipped
    beats = np.interp([span.start for span in chords], grid.times, np.arange(len(grid.times)))
    ticks = grid.ticks[beats.round().astype(int)].round().astype(int).clip(opening)
    held = None
    for tick, span in dict(zip(ticks.tolist(), chords, strict=True)).items():
        bar = int(grid.bar_of(tick))
        if span.chord == held or bar not in measures or tick >= grid.bar_lines[bar + 1]:
            continue
        held, measure = span.chord, measures[bar]
        place = tick - int(grid.bar_lines[bar]) - measure.skipped
        measure.chords[place] = chord_symbol(held, measure.key) if held else None
    symbol = None
    for measure in measures.values():
        if measure.signs.section and symbol:
            measure.chords = {0: symbol} | measure.chords
        if measure.chords:
            symbol = measure.chords[max(measure.chords)]


def chord_symbol(chord: Chord, key: KeySignature) -> ChordSymbol:
    root = _root(chord, key.practical.sharps)
    bass = _fifths(chord.root + chord.bass, root + FLATTEST_BASS)
    return ChordSymbol(
        Spelling.of_fifths(root), chord.quality, Spelling.of_fifths(bass) if chord.bass else None
    )


def spelled_in_chords(notes: Notes, sharps: Ints, signature: Ints, chords: list[ChordSpan]) -> Ints:
    """`sharps`, with each note outside the key spelled to suit the chord over it.

    So Ab stands under Fm, and G# under E. `signature` has the sharps of each note's key.
    """
    sharps = sharps.copy()
    onsets = notes["onset"] + EARLY_ONSET_SECONDS
    for start, end, chord in chords:
        for row in range(*np.searchsorted(onsets, [start, end])):
            pitch, key = round(notes["pitch"][row]), int(signature[row])
            is_in_key = (7 * pitch - key + 1) % 12 < len(FIFTHS)
            if chord and not is_in_key and pitch % 12 in chord.pitch_classes:
                fifths = _fifths(pitch, _root(chord, key) + FLATTEST_BASS)
                sharps[row] = Spelling.of_fifths(fifths).sharps
            elif chord and not is_in_key and _root(chord, key) < key:  # on the key's flat side
                sharps[row] = Spelling.of_fifths(_fifths(pitch, key + FLATTEST_BASS)).sharps
    return sharps


def _root(chord: Chord, signature: int) -> int:
    """In fifths above C."""
    flattest = FLATTEST_MINOR_ROOT if "min" in chord.quality else FLATTEST_MAJOR_ROOT
    if "dim" in chord.quality:
        flattest = FLATTEST_DIMINISHED_ROOT
    return _fifths(chord.root, signature + flattest)


def _fifths(pitch: int, flattest: int) -> int:
    flattest = min(max(flattest, ROOT_NAMES.start), ROOT_NAMES.stop - 12)
    return fifths_of(pitch, flattest)
