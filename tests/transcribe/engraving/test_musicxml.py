from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import verovio
from music21 import converter

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import join_notes, make_notes
from songsearch._transcribe.engraving.layout import Source
from songsearch._transcribe.engraving.sheet import TICKS
from songsearch._transcribe.export import save_sheet
from songsearch._transcribe.io.notation import read_notation
from tests.arrangements import general_midi, steady_beats, with_stray_note
from tests.music import TUNES, melody, performed
from tests.transcribe.engraving.sheets import score

PATH = Path("a.musicxml")
FLUTE = 73
QUARTERS = {"whole": 4, "half": 2, "quarter": 1, "eighth": 0.5, "16th": 0.25, "32nd": 0.125}


def written(music):
    save_sheet(Source(music), PATH, "musicxml")
    return converter.parse(PATH, forceSource=True)


def elements(music, tag):
    save_sheet(Source(music, is_score=True), PATH, "musicxml")
    return list(ElementTree.parse(PATH).iter(tag))


def flute(beats, lengths, pitches):
    onset = np.array(beats) / 2
    notes = make_notes(onset, onset + np.array(lengths) / 2, pitches, program=FLUTE)
    return Music(notes, steady_beats(8))


def random_piano(seed):
    rng = np.random.default_rng(seed)
    onset = rng.uniform(0, 6, 30)
    offset = onset + rng.exponential(0.5, 30) + 0.04
    notes = make_notes(onset, offset, rng.permutation(50)[:30] + 36)
    return Music(notes, steady_beats(14, metre=3 + seed % 5))


def test_a_loosely_played_tune_is_written_as_composed():
    tune, rng = TUNES["Ode to Joy"], np.random.default_rng(0)
    notes = performed(tune.notes, 3, start=0)
    notes["program"] = FLUTE
    notes["offset"] -= (notes["offset"] - notes["onset"]) * rng.uniform(0, 0.2, len(notes))
    notes["onset"] = np.abs(notes["onset"] + rng.normal(0, 0.015, len(notes)))
    sheet = written(Music(notes, tune.beats)).flatten()
    composed = 2 * (tune.notes["offset"] - tune.notes["onset"])
    assert [n.quarterLength for n in sheet.notes] == list(composed)
    assert [n.name for n in sheet.notes[:4]] == ["G", "G", "A-", "B-"]
    assert sheet.getElementsByClass("KeySignature")[0].sharps == -3


def test_triplets_rests_and_ties():
    third = Fraction(1, 3)
    music = flute([0, 1 / 3, 2 / 3, 1, 3, 6], [1 / 3] * 3 + [1, 3, 2], [72, 74, 76, 77, 79, 72])
    found = list(written(music).flatten().notesAndRests)
    assert [n.quarterLength for n in found] == [third, third, third, 1, 1, 1, 2, 2]
    assert [i for i, n in enumerate(found) if n.isRest] == [4]
    assert {i: n.tie.type for i, n in enumerate(found) if n.tie} == {5: "start", 6: "stop"}


def test_an_accidental_holds_until_the_bar_ends():
    notes = elements(score("^f2 f2 g2 =f2|^f2 g2 =f2 e2|f8|"), "note")
    marked = {i: n.findtext("accidental") for i, n in enumerate(notes) if n.findtext("accidental")}
    assert marked == {0: "sharp", 3: "natural", 4: "sharp", 6: "natural"}


def test_a_dotted_eighth_and_a_sixteenth_share_a_beam():
    notes = elements(flute([0, 0.75, 1], [0.75, 0.25, 3], 72), "note")
    beams = [[beam.text for beam in note.iter("beam")] for note in notes]
    assert beams == [["begin"], ["end", "backward hook"], []]


def test_piano_has_two_staves_and_drums_their_own():
    hits = make_notes([0, 0, 0.5], [0.1, 0.1, 0.6], [36, 42, 38], instrument=1, is_drum=True)
    notes = join_notes([melody([72, 74, 76, 77]), melody([48], 2.0), hits])
    parts = written(Music(notes, steady_beats(4))).parts
    clefs = [part.recurse().getElementsByClass("Clef")[0].sign for part in parts]
    assert clefs == ["G", "F", "percussion"]
    assert [len(part.recurse().notes) for part in parts] == [4, 1, 2]


@pytest.mark.parametrize("seed", range(15))
def test_any_playing_fills_its_bars_and_keeps_its_pitches(seed):
    music = random_piano(seed)
    bars = written(music).recurse().getElementsByClass("Measure")
    assert {bar.quarterLength for bar in bars if bar.number} == {music.beats["position"].max()}
    read = read_notation(PATH.read_bytes(), "musicxml").notes
    assert sorted(read["pitch"]) == sorted(music.notes["pitch"])


@pytest.mark.parametrize("seed", range(30))
def test_note_types_add_up_to_their_durations_and_marks_come_in_pairs(seed):
    notes = elements(random_piano(seed), "note")
    for note in (note for note in notes if note.findtext("type")):
        quarters = QUARTERS[note.findtext("type")]
        if note.find("dot") is not None:
            quarters *= 3 / 2
        if note.find("time-modification") is not None:
            quarters *= 2 / 3
        assert int(note.findtext("duration")) == pytest.approx(TICKS * quarters)
    tuplets = [mark.get("type") for note in notes for mark in note.iter("tuplet")]
    assert tuplets == ["start", "stop"] * (len(tuplets) // 2)
    ties = [mark.get("type") for note in notes for mark in note.iter("tie")]
    assert ties.count("start") == ties.count("stop")


@pytest.mark.parametrize("seed", range(4))
def test_every_program_and_drum_is_written_and_verovio_reads_them(seed):
    root = elements(general_midi(seed), "score-partwise")[0]
    assert {int(e.text) - 1 for e in root.iter("midi-program")} == set(range(128))
    assert {int(e.text) - 1 for e in root.iter("midi-unpitched")} == set(range(128))
    assert {"Timpani", "Drums"} <= {e.text for e in root.iter("part-name")}
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none"})
    assert toolkit.loadData(PATH.read_text())
    heads = [note for note in root.iter("note") if note.find("rest") is None]
    assert toolkit.getMEI().count("<note ") == len(heads)


def test_a_pause_of_hours_takes_a_few_bars():
    assert len(elements(with_stray_note(hours=24), "measure")) < 10
    assert len(elements(with_stray_note(hours=24), "pitch")) == 9


def test_a_title_stays_text():
    music = Music(melody([60]), tags={"title": "<b>R&B\x00</b>"})
    assert elements(music, "work-title")[0].text == "<b>R&B</b>"
