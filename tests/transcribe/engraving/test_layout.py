from dataclasses import replace

import numpy as np
import pytest

from songsearch._transcribe.core.chords import Chord, ChordSpan
from songsearch._transcribe.core.keys import C_MAJOR, KeySignature
from songsearch._transcribe.core.notes import join_notes
from songsearch._transcribe.core.written import Metre
from songsearch._transcribe.engraving.layout import Source, lay_out
from songsearch._transcribe.engraving.sheet import BASS, TREBLE, Tempo
from tests.transcribe.engraving.sheets import BEAT_SECONDS, in_key, music_lines, played, score

SCALE = [72, 74, 76, 77, 79, 81, 83, 84]


def pitches(sheet, staff):
    symbols = (symbol for measure in sheet.measures for symbol in measure.staves[staff].symbols)
    return {head.pitch for symbol in symbols for head in symbol.heads}


def test_a_jig_is_in_eighths_after_its_upbeat():
    starts = np.array([5, 6, 7, 8, 9, 11, 12]) / 3
    music = played(starts, np.diff(starts, append=6), SCALE[:7], bar=2, quarters=1.5)
    first = lay_out(Source(music)).measures[0]
    assert first.metre == Metre(6, 8)
    assert first.tempo == Tempo(1.5, 100)
    assert music_lines(in_key(music, C_MAJOR)) == "c | def g2 a | b6 |]"


def test_a_reel_is_beamed_in_fours_and_has_its_triplet():
    starts = [0, 1 / 4, 2 / 4, 3 / 4, 1, 7 / 6, 8 / 6, 3 / 2]
    music = played(starts, np.diff(starts, append=2), SCALE, bar=2, quarters=2)
    assert music_lines(in_key(music, C_MAJOR)) == "cdef (3gab c'2 |]"


def test_swing_is_written_straight_and_marked():
    starts = [0, 0.66, 1, 1.64, 2, 2.68, 3, 3.62]
    music = played(starts, np.diff(starts, append=4), SCALE, swing=True)
    assert music_lines(in_key(music, C_MAJOR)) == '"^Swing"cdef gabc\' |]'


@pytest.mark.parametrize(
    ("key", "notes", "written"),
    [
        (KeySignature(-3), [63, 67, 68, 70, 69, 70, 74, 75], "E2 G2 A2 B2 | =A2 B2 d2 e2 |]"),
        (
            KeySignature(3, "minor"),
            [66, 69, 73, 68, 61, 65, 66, 66],
            "F2 A2 c2 G2 | C2 ^E2 F2 F2 |]",
        ),
    ],
)
def test_spelling_follows_the_key_and_the_leading_note(key, notes, written):
    assert music_lines(in_key(played(range(8), 1, notes), key)) == written


def test_the_hands_follow_the_lines_across_middle_c():
    tune = played(range(8), 1, [84, 83, 81, 79, 81, 83, 84, 88], program=0)
    alberti = played(np.arange(32) / 4, 0.25, [60, 67, 64, 67] * 8, program=0)
    sheet = lay_out(Source(replace(tune, notes=join_notes([tune.notes, alberti.notes]))))
    assert pitches(sheet, 1) == {60, 64, 67}
    assert pitches(sheet, 0) == {79, 81, 83, 84, 88}


@pytest.mark.parametrize(("shift", "clef"), [(-14, TREBLE), (-32, BASS)])
def test_a_tune_on_the_piano_has_one_staff_in_its_clef(shift, clef):
    sheet = lay_out(Source(played(range(8), 1, np.array(SCALE) + shift, program=0)))
    assert [staff.clef for staff in sheet.measures[0].staves] == [clef]


def test_a_held_note_is_a_second_voice():
    music = played([0, 0, 1, 2, 3], [4, 1, 1, 1, 1], [84, 72, 74, 76, 77])
    voices = lay_out(Source(music)).measures[0].staves[0].voices
    assert [(symbol.value.name, symbol.stem) for symbol in voices[0]] == [("whole", "up")]
    assert [(symbol.value.name, symbol.stem) for symbol in voices[1]] == [("quarter", "down")] * 4


def test_notes_that_ring_under_the_pedal_are_plain_values_with_marks():
    starts = np.arange(32) / 2
    broken = np.concatenate([np.array([36, 43, 48, 52, 55, 52, 48, 43]) + i for i in (0, 5, 7, 2)])
    left = played(starts, 4 - starts % 4, broken, program=0)
    right = played([0, 4, 8, 12], 4, [76, 81, 83, 78], program=0)
    sheet = lay_out(Source(replace(left, notes=join_notes([left.notes, right.notes]))))
    for measure in sheet.measures:
        assert [symbol.value.name for symbol in measure.staves[1].symbols] == ["eighth"] * 8
        assert [mark for _, mark in sorted(measure.staves[1].pedal.items())] == ["start", "stop"]


def test_dynamics_follow_passages_and_not_accents():
    velocity = [50] * 6 + [110] + [50] * 9 + [95] * 16
    music = played(range(32), 1, 60 + np.arange(32) % 13, velocity=velocity)
    marks = [measure.staves[0].dynamic for measure in lay_out(Source(music)).measures]
    assert marks == ["p"] * 4 + ["f"] * 4


def test_a_tempo_is_marked_when_it_lasts():
    def tempi(periods):
        music = played(range(len(periods)), 1, 60 + np.arange(len(periods)) % 17)
        times = np.cumsum([0, *periods, *periods[-4:]])
        music.beats["time"] = times[: len(music.beats)]
        music.notes["onset"], music.notes["offset"] = times[: len(periods)], times[1:-4]
        return list(dict.fromkeys(m.tempo.beats_a_minute for m in lay_out(Source(music)).measures))

    assert tempi([0.6] * 32 + [0.8] * 8 + [0.6] * 32) == [100]
    assert tempi([0.6] * 32 + [0.4] * 32) == [100, 150]


def test_a_strain_that_is_played_twice_is_repeated_with_endings():
    strain = [72, 74, 76, 77, 79]
    music = played(4 * np.arange(10), 4, strain + strain[:-1] + [72])
    assert music_lines(in_key(music, C_MAJOR)) == "|:c8 | d8 | e8 | f8 | [1 g8 :| [2 c8 |]"


def test_a_lead_sheet_has_chords_sections_and_accidentals_that_suit_them():
    music = in_key(played([4, 6, 8], [2, 2, 4], [68, 67, 68]), C_MAJOR)
    chords = [Chord(0, "maj", 7), Chord(5, "min7"), Chord(4, "7")]
    bar = 4 * BEAT_SECONDS
    spans = [ChordSpan(i * bar, (i + 1) * bar, chord) for i, chord in enumerate(chords)]
    text = music_lines(music, is_melody=True, chords=spans, sections={0: "Intro", bar: "Verse"})
    assert text == '"^Intro""C/G"z8 || "^Verse""Fm7"_A4 G4 | "E7"^G8 |]'


def test_a_section_restates_its_chord():
    music = in_key(played([0, 4], 4, 72), C_MAJOR)
    chords, sections = [ChordSpan(0, 8 * BEAT_SECONDS, Chord(9, "min"))], {4 * BEAT_SECONDS: "B"}
    assert music_lines(music, chords=chords, sections=sections) == '"Am"c8 || "^B""Am"c8 |]'


def test_an_ornament_does_not_make_a_chord_in_a_melody():
    music = in_key(played([0, 0.06, 2], [0.06, 1.94, 2], [74, 72, 76]), C_MAJOR)
    assert music_lines(music, is_melody=True) == "c4 e4 |]"


def test_an_excerpt_has_the_bars_that_start_in_it():
    music = score("C8|D8|E8-|E8|G8|")
    assert music_lines(music, is_score=True, excerpt=(1, 5)) == "D8 | E8 |]"
    assert music_lines(music, is_score=True, excerpt=(5, 99)) == "E8 | G8 |]"


def test_a_piano_chord_that_fades_early_keeps_its_value():
    starts = np.repeat(np.arange(8), 4)
    chords = [48, 55, 64, 72, 53, 57, 65, 72, 55, 59, 62, 74, 45, 57, 64, 72] * 2
    lengths = np.random.default_rng(0).uniform(0.6, 0.95, len(starts))
    sheet = lay_out(Source(played(starts, lengths, chords, program=0)))
    symbols = [s for measure in sheet.measures for staff in measure.staves for s in staff.symbols]
    assert {symbol.value.name for symbol in symbols} == {"quarter"}
    assert all(symbol.heads for symbol in symbols)


def test_a_strain_is_not_folded_over_another_dynamic_or_section():
    pitches = [72, 74, 76, 77] * 2
    even = played(4 * np.arange(8), 4, pitches)
    echo = played(4 * np.arange(8), 4, pitches, velocity=[110] * 4 + [40] * 4)
    middle = 16 * BEAT_SECONDS
    assert len(lay_out(Source(even, sections={0: "A", middle: "A"})).measures) == 4
    assert len(lay_out(Source(even, sections={0: "Verse", middle: "Chorus"})).measures) == 8
    assert len(lay_out(Source(echo)).measures) == 8


def test_a_fast_run_is_not_one_chord():
    run = played(np.arange(24) / 15, 1 / 15, np.arange(60, 84))
    symbols = lay_out(Source(run, is_score=True)).measures[0].staves[0].symbols
    assert max(len(symbol.heads) for symbol in symbols) <= 4  # to a sixteenth


def test_a_drum_is_never_tied():
    hits = played([0, 5 / 6, 1, 11 / 6, 2, 17 / 6], 0.1, [38] * 6, bar=2, quarters=1.5)
    hits.notes["is_drum"] = True
    assert music_lines(hits).startswith("D,,2 z/ D,,/ D,,2 z/ D,,/ |")
