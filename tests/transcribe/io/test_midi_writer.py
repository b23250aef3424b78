from pathlib import Path

import mido
import numpy as np
import pretty_midi
import pytest

from benchmarks.exports import read_with_pretty_midi, timing_error
from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.notes import make_notes
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.midi_writer import MAX_UNISONS, save_midi
from tests.arrangements import WALTZ, general_midi, with_stray_note

PATH = Path("a.mid")


def assert_round_trips(music, seconds=0.002):
    save_midi(music, PATH)
    assert timing_error(music.notes, read_midi(PATH.read_bytes()).notes) < seconds
    assert timing_error(music.notes, read_with_pretty_midi(PATH)) < seconds


def test_midi_has_the_tempo_map_metre_and_key_and_stays_in_time():
    save_midi(WALTZ, PATH)
    midi, times = pretty_midi.PrettyMIDI(str(PATH)), WALTZ.beats["time"]
    np.testing.assert_allclose([n.start for n in midi.instruments[0].notes], times, atol=0.002)
    np.testing.assert_allclose(midi.get_downbeats()[1:9], times[1::3], atol=0.026)
    assert list(midi.get_tempo_changes()[1].round()[-2:]) == [100, 150]
    assert midi.time_signature_changes[-1].numerator == 3
    assert midi.key_signature_changes[0].key_number == 2


@pytest.mark.parametrize("seed", range(20))
def test_every_program_pitch_and_drum_round_trips(seed):
    assert_round_trips(general_midi(seed), 0.004)  # a tick is 3 ms at the slowest tempo


@pytest.mark.parametrize("times", [[], [1], [0, 0, 0], [0, 40, 80], [5, 5.0001, 5.002]])
def test_any_beats_keep_the_notes_in_time(times):
    beats = make_beats(times, np.arange(len(times)) + 1)
    assert_round_trips(Music(WALTZ.notes, beats), 0.009)


def test_a_stray_note_after_a_day_round_trips():
    assert_round_trips(with_stray_note(hours=24))


def test_a_player_with_sixteen_channels_hears_each_notes_own_program():
    music = general_midi(0)
    save_midi(music, PATH)
    programs, heard = {}, []
    for message in mido.MidiFile(PATH):
        if message.type == "program_change":
            programs[message.channel] = message.program
        elif message.type == "note_on" and message.velocity:
            heard.append((message.note, programs[message.channel], message.channel == 9))
    assert sorted(heard) == sorted(music.notes[["pitch", "program", "is_drum"]].tolist())


def test_stuck_notes_keep_their_onsets_on_a_bounded_number_of_tracks():
    notes = make_notes(np.arange(200) / 4, 60, 36, is_drum=True)
    save_midi(Music(notes), PATH)
    assert len(mido.MidiFile(PATH).tracks) == 1 + MAX_UNISONS
    assert read_with_pretty_midi(PATH)["onset"] == pytest.approx(notes["onset"], abs=0.001)


@pytest.mark.parametrize("field", ["onset", "offset", "pitch", "velocity", "program"])
def test_the_round_trip_check_sees_one_changed_value(field):
    changed = WALTZ.notes.copy()
    changed[field][3] += 1
    assert timing_error(WALTZ.notes, changed) > 0.1
