import mido
import numpy as np
import pytest

from songsearch._transcribe.core.keys import KeySignature, scale_degrees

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
