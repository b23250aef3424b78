import mido
import numpy as np
import pytest

from songsearch._transcribe.core.keys import KeySignature, find_key, find_keys, scale_degrees
from tests.music import melody

KEYS = [KeySignature.of(tonic, mode) for tonic in range(12) for mode in ("major", "minor")]


@pytest.mark.parametrize(
    ("key", "pitch", "spelled"),
    [
        (KeySignature(-1, "minor"), 61, ("C", 1, 4)),
        (KeySignature(-4), 61, ("D", -1, 4)),
        (KeySignature(-6), 59, ("C", -1, 4)),
    ],
)
def test_spelling_follows_the_key(key, pitch, spelled):
    assert key.spell(pitch) == spelled


@pytest.mark.parametrize("key", KEYS)
def test_name_and_signature_agree_with_midi(key):
    *_, sharps, is_minor = mido.MetaMessage("key_signature", key=key.name).bytes()
    assert sharps == key.sharps % 256
    assert is_minor == key.is_minor
    assert sum(map(key.signature_sharps, "ABCDEFG")) == key.sharps


def test_degrees_count_from_the_tonic_of_a_flat_singer():
    degrees = np.array([0, 2, 4, 5, 7, 9, 11, 0, 7, 4])
    found = scale_degrees(62 + degrees - 0.3, np.ones(len(degrees)))
    assert found.round() % 12 == pytest.approx(degrees)


@pytest.mark.parametrize(
    ("name", "pitches"),
    [
        ("Eb", [63, 67, 70, 75, 74, 72, 70, 68, 67, 65, 58, 62, 63]),
        ("F#m", [66, 69, 73, 74, 73, 71, 69, 68, 61, 65, 68, 66]),
        ("E dorian", [64, 71, 71, 69, 71, 73, 74, 71, 69, 66, 62, 67, 66, 64, 62, 64]),
        ("D mixolydian", [62, 66, 69, 72, 71, 69, 67, 69, 74, 72, 69, 67, 66, 64, 60, 62, 62]),
    ],
)
def test_keys_and_modes_are_found(name, pitches):
    assert find_key(melody(pitches)).name == name


def test_the_signature_changes_for_a_new_section_but_not_for_a_phrase():
    bar = np.array([60, 64, 67, 71, 72, 69, 65, 62])

    def names(shifts):
        notes = melody(np.concatenate([bar + shift for shift in shifts]))
        keys = find_keys(notes, 4.0 * np.arange(len(shifts)))
        return {start: key.name for start, key in keys.items()}

    assert names([0] * 16 + [3] * 16) == {0: "C", 16: "Eb"}
    assert names([0] * 16 + [3] * 2 + [0] * 16) == {0: "C"}
