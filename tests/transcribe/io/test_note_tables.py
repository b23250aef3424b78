import csv
import json
from pathlib import Path

from songsearch._transcribe.core.notes import make_notes
from songsearch._transcribe.io.note_tables import save_csv, save_note_sequence
from tests.arrangements import WALTZ


def test_json_is_a_note_sequence():
    from google.protobuf.json_format import ParseDict
    from note_seq import NoteSequence

    save_note_sequence(WALTZ, Path("a.json"))
    sequence = ParseDict(json.loads(Path("a.json").read_text()), NoteSequence())
    first = sequence.notes[0]
    assert first.pitch == 69
    assert first.velocity == 80
    assert first.start_time == 0.77
    assert first.end_time == 1.07
    assert len(sequence.notes) == 24
    assert sequence.tempos[-1].qpm == 150


def test_csv_names_the_family_or_drum_and_else_the_general_midi_sound():
    pitches = [60, 60, 46, 56, 82, 100]
    is_drum = [False, False, True, True, True, True]
    notes = make_notes(range(6), 7, pitches, program=[27, 47, 0, 0, 0, 0], is_drum=is_drum)
    save_csv(notes, Path("a.csv"))
    names = [row["name"] for row in csv.DictReader(Path("a.csv").read_text().splitlines())]
    assert names == ["guitar", "timpani", "hihat", "cowbell", "shaker", "drum 100"]
