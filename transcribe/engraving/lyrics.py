"""A score's words under their notes."""

from collections import defaultdict

import numpy as np

from songsearch._transcribe.core.written import Written
from songsearch._transcribe.engraving.grid import Grid
from songsearch._transcribe.engraving.sheet import Lyric, Measure, printable


def add_lyrics(
    measures: dict[int, Measure], grid: Grid, written: Written, instruments: list[set[int]]
) -> None:
    """Each pass through a bar with other words adds a verse. `instruments` are each staff's."""
    if not grid.is_exact:  # a karaoke file's words are not tied to notes
        return
    printed = {written.bars[bar].number: measure for bar, measure in measures.items()}
    staff_of = {instrument: i for i, own in enumerate(instruments) for instrument in own}
    # By written bar and staff, then by verse and pass: each syllable with its tick.
    passes: dict[tuple[int, int], dict[tuple[int, int], list[tuple[int, Lyric]]]]
    passes = defaultdict(lambda: defaultdict(list))
    for line in written.lyrics:
        if line.instrument not in staff_of or " " in line.syllables[0].text.strip():
            continue  # whole lines of words that follow the music
        ticks = grid.place(np.array([syllable.time for syllable in line.syllables])).round()
        starts_word = True
        for tick, bar, (_, text) in zip(ticks, grid.bar_of(ticks), line.syllables, strict=True):
            lyric = Lyric(0, printable(text), starts_word, ends_word=text[-1:].isspace())
            starts_word = lyric.ends_word
            sung = passes[written.bars[bar].number, staff_of[line.instrument]]
            sung[line.verse, int(bar)].append((int(tick - grid.bar_lines[bar]), lyric))
    for (number, staff), sung in passes.items():
        if number not in printed:
            continue
        symbols = reversed(printed[number].staves[staff].symbols)
        by_start = {symbol.start: symbol for symbol in symbols if symbol.heads}
        verses = dict.fromkeys(tuple(words) for _, words in sorted(sung.items()))
        for verse, words in enumerate(verses, 1):
            for tick, lyric in dict(words).items():
                if tick in by_start:
                    by_start[tick].lyrics.append(lyric._replace(verse=verse))
