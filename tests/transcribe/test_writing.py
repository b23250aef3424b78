"""MIDI, JSON and sheet music."""

import json
from pathlib import Path

import numpy as np
import pretty_midi
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from music21 import converter

from songsearch._transcribe.analysis import Transcription
from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.keys import Key
from songsearch._transcribe.core.notes import join_notes, make_notes
from songsearch._transcribe.engraving.musicxml import save_musicxml
from songsearch._transcribe.export import write_json
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch._transcribe.io.notation import read_notation
from tests.music import TUNES, melody, performed

BEATS = make_beats(0.77 + np.cumsum([0] + [0.6] * 12 + [0.4] * 11), (np.arange(24) + 2) % 3 + 1)
WALTZ = Music(
    make_notes(
        BEATS["time"], BEATS["time"] + 0.3, np.resize([69, 62, 66, 69, 73, 74, 67, 64, 62], 24)
    ),
    BEATS,
)


def steady(count, metre=4):
    return make_beats(np.arange(count) / 2, np.arange(count) % metre + 1)


def written(music, path="a.musicxml"):
    save_musicxml(music, Path(path))
    return converter.parse(path, forceSource=True)


def test_midi_has_the_tempo_map_metre_and_key_and_stays_in_time():
    save_midi(WALTZ, Path("a.mid"))
    midi = pretty_midi.PrettyMIDI("a.mid")
    np.testing.assert_allclose(
        [n.start for n in midi.instruments[0].notes], BEATS["time"], atol=0.002
    )
    np.testing.assert_allclose(midi.get_downbeats()[1:9], BEATS["time"][1::3], atol=0.026)
    assert list(midi.get_tempo_changes()[1].round()[-2:]) == [100, 150]
    assert (
        midi.time_signature_changes[-1].numerator,
        midi.key_signature_changes[0].key_number,
    ) == (3, 2)


def test_json_is_a_note_sequence():
    from google.protobuf.json_format import ParseDict
    from note_seq import NoteSequence

    write_json(Transcription("poly", WALTZ, 13), Path("a.json"))
    sequence = ParseDict(json.loads(Path("a.json").read_text()), NoteSequence())
    first = sequence.notes[0]
    assert (first.pitch, first.velocity, first.start_time, first.end_time) == (69, 80, 0.77, 1.07)
    assert (len(sequence.notes), sequence.tempos[-1].qpm) == (24, 150)


def test_a_loosely_played_tune_is_written_as_composed():
    tune, rng = TUNES["Ode to Joy"], np.random.default_rng(0)
    notes = performed(tune.notes, 3, start=0)
    notes["program"] = 73
    notes["offset"] -= (notes["offset"] - notes["onset"]) * rng.uniform(0, 0.2, len(notes))
    notes["onset"] = np.abs(notes["onset"] + rng.normal(0, 0.015, len(notes)))
    score = written(Music(notes, tune.beats)).flatten()
    assert [n.quarterLength for n in score.notes] == list(
        2 * (tune.notes["offset"] - tune.notes["onset"])
    )
    assert [n.name for n in score.notes[:4]] == ["G", "G", "A-", "B-"]
    assert score.getElementsByClass("KeySignature")[0].sharps == -3


def test_triplets_rests_and_ties():
    onset, length = np.array([[0, 1 / 3, 2 / 3, 1, 3, 6], [1 / 3, 1 / 3, 1 / 3, 1, 3, 2]]) / 2
    score = written(
        Music(make_notes(onset, onset + length, [72, 74, 76, 77, 79, 72], program=73), steady(8))
    )
    found = [
        (n.isRest, round(float(n.quarterLength), 2), n.tie and n.tie.type)
        for n in score.flatten().notesAndRests
    ]
    assert found == [(False, 0.33, None)] * 3 + [
        (False, 1, None), (True, 1, None), (False, 1, "start"), (False, 2, "stop"),
        (False, 2, None),
    ]  # fmt: skip


def test_piano_has_two_staves_and_drums_their_own():
    hits = make_notes([0, 0, 0.5], [0.1, 0.1, 0.6], [36, 42, 38], instrument=1, is_drum=True)
    score = written(
        Music(join_notes([melody([72, 74, 76, 77]), melody([48], 2.0), hits]), steady(4))
    )
    assert [part.recurse().getElementsByClass("Clef")[0].sign for part in score.parts] == [
        "G",
        "F",
        "percussion",
    ]
    assert [len(part.recurse().notes) for part in score.parts] == [4, 1, 2]


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from([3, 4]))
def test_any_playing_fills_its_bars_and_keeps_its_pitches(tmp_path_factory, seed, metre):
    rng = np.random.default_rng(seed)
    onset = rng.uniform(0, 6, 30)
    notes = make_notes(
        onset, onset + rng.exponential(0.5, 30) + 0.04, rng.permutation(50)[:30] + 36
    )
    path = tmp_path_factory.getbasetemp() / "a.musicxml"
    score = written(Music(notes, steady(8, metre)), path)
    assert {bar.quarterLength for bar in score.recurse().getElementsByClass("Measure")} == {metre}
    read = read_notation(path.read_bytes(), "musicxml").notes
    assert sorted(read["pitch"]) == sorted(notes["pitch"])


@pytest.mark.parametrize(
    ("key", "pitch", "spelled"),
    [
        (Key(2, True), 61, ("C", 1, 4)),
        (Key(8, False), 61, ("D", -1, 4)),
        (Key(6, False), 59, ("C", -1, 4)),
    ],
)
def test_spelling_follows_the_key(key, pitch, spelled):
    assert key.spell(pitch) == spelled
