from dataclasses import replace

import numpy as np
import pytest

from songsearch._transcribe.core.notes import join_notes
from songsearch._transcribe.engraving.layout import Source, lay_out
from tests.transcribe.engraving.sheets import FLUTE, played

PIANO, GUITAR, BASS, VIOLIN, VOICE = 0, 25, 33, 40, 53
EIGHTHS = np.arange(96) / 2
TUNE = 69 + np.arange(96) ** 2 % 11


def together(*parts):
    notes = join_notes([part.notes for part in parts])
    notes["instrument"] = notes["program"]
    return replace(parts[0], notes=notes)


def pitches_by_part(music):
    sheet = lay_out(Source(music))
    return {
        part.name: [
            head.pitch
            for measure in sheet.measures
            for symbol in measure.staves[part.staves[0]].symbols
            for head in symbol.heads
        ]
        for part in sheet.parts
    }


def hopping(program):
    return together(played(EIGHTHS, 0.5, TUNE, program=np.where(EIGHTHS % 7 < 4, GUITAR, program)))


def test_a_tune_that_is_heard_now_as_one_instrument_and_now_as_another_is_one_part():
    assert pitches_by_part(hopping(VIOLIN)) == {"Ensemble": TUNE.tolist()}


def test_a_singer_keeps_a_staff_though_the_band_answers():
    assert list(pitches_by_part(hopping(VOICE))) == ["Voice", "Guitar"]


def test_two_instruments_that_play_together_keep_their_staves():
    duet = together(played(EIGHTHS, 0.5, TUNE), played(EIGHTHS, 0.5, TUNE - 4, program=VIOLIN))
    assert list(pitches_by_part(duet)) == ["Flute", "Strings"]


@pytest.mark.parametrize(
    ("program", "low_notes", "moves"), [(FLUTE, 1, True), (FLUTE, 6, False), (PIANO, 1, False)]
)
def test_a_lone_note_far_out_of_range_joins_the_part_that_plays_there(program, low_notes, moves):
    tune = TUNE.copy()
    tune[41 : 41 + low_notes] = 45
    bass = played(EIGHTHS[::2], 1, TUNE[::2] // 2 + 3, program=BASS)
    music = together(played(EIGHTHS, 0.5, tune, program=program), bass)
    assert (45 in pitches_by_part(music)["Bass"]) == moves


def test_a_few_thumps_get_no_drum_staff():
    thumps = played([3, 9], 0.1, [36, 36], program=0)
    thumps.notes["is_drum"] = True
    assert list(pitches_by_part(together(played(EIGHTHS, 0.5, TUNE), thumps))) == ["Flute"]


def test_a_singers_slide_is_not_a_chord():
    slide = played([4], 0.1, [60], program=VOICE)
    music = together(played(EIGHTHS, 0.5, TUNE, program=VOICE), slide)
    assert pitches_by_part(music) == {"Voice": TUNE.tolist()}
