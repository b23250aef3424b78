import mir_eval
import numpy as np
import pytest

from songsearch import structure
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Music, make_beats
from songsearch._transcribe.core.notes import join_notes, make_notes
from songsearch._transcribe.harmony.recognition import written_chords
from songsearch.display.synthesis import strike
from tests.music import TUNES, audio_file, drum_loop, midi_file

VOICINGS = {
    "Eb:maj": (39, 55, 58, 63),
    "Bb:maj/3": (38, 53, 58, 65),
    "C:min": (36, 55, 60, 63),
    "Ab:maj": (44, 56, 60, 63),
    "F:min7": (41, 56, 60, 63),
    "Bb:7": (34, 56, 62, 65),
}
PROGRESSION = [*VOICINGS] * 2 + ["Eb:maj"]


def played(semitones=0, beats_per_chord=4):
    """Struck on every beat of half a second."""
    chords = [
        make_notes(np.full(4, beat / 2), beat / 2 + 0.45, np.add(VOICINGS[label], semitones))
        for beat, label in enumerate(np.repeat(PROGRESSION, beats_per_chord))
    ]
    steps = np.arange(len(chords))
    return Music(join_notes(chords), make_beats(steps / 2, steps % 4 + 1))


def test_a_score_gives_its_key_and_its_chords_spelt_in_it():
    found = structure(midi_file("a.mid", played().notes)).to_json()
    assert found["key"] == "Eb"
    assert found["metre"] == "4/4"
    assert [chord["label"] for chord in found["chords"]] == PROGRESSION
    assert [chord["start"] for chord in found["chords"]] == list(range(0, 26, 2))


@pytest.mark.parametrize("semitones", [-3, 1, 6])
def test_chords_are_the_same_in_any_key(semitones):
    roots = [
        [(span.chord.root - shift) % 12 for span in written_chords(played(shift))]
        for shift in (0, semitones)
    ]
    assert roots[0] == roots[1]


def test_a_chord_on_every_beat_is_followed():
    roots = [span.chord.root for span in written_chords(played(beats_per_chord=1))]
    assert roots == [mir_eval.chord.encode(label)[0] for label in PROGRESSION]


def test_a_recording_with_drums_gives_its_triads():
    sound, drums = strike(played().notes), drum_loop(13)[0]
    found = structure(audio_file("a.wav", 0.6 * sound[: len(drums)] + 0.4 * drums[: len(sound)]))
    heard = [
        next(chord.label for chord in found.chords if chord.end > 2 * bar + 1) for bar in range(13)
    ]
    assert found.key == "Eb"
    assert mir_eval.chord.majmin(PROGRESSION, heard).all()
    assert [c.start for c in found.chords] == [0, *(c.end for c in found.chords[:-1])]


def test_a_lone_melody_has_no_chords():
    assert [span.chord for span in written_chords(TUNES["Ode to Joy"])] == [None]


@pytest.mark.parametrize("sound", [np.zeros(3 * SAMPLE_RATE), drum_loop(4)[0]])
def test_silence_and_drums_have_no_chords(sound):
    assert [chord.label for chord in structure(audio_file("a.wav", sound)).chords] == ["N"]
