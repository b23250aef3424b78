"""Reading MIDI files, sound and damaged."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.io.midi import read_midi
from tests.music import melody, midi_file
from tests.transcribe.io.scores import score


@given(st.lists(st.tuples(st.integers(21, 108), st.integers(1, 8)), min_size=1, max_size=30))
def test_midi_reads_what_pretty_midi_wrote(tmp_path_factory, rows):
    notes = melody([pitch for pitch, _ in rows], [eighths / 8 for _, eighths in rows])
    read = read_midi(midi_file(tmp_path_factory.getbasetemp() / "a.mid", notes).read_bytes()).notes
    for column in ("onset", "offset", "pitch"):
        np.testing.assert_allclose(read[column], notes[column], atol=1e-3)


WEB_MIDI = (
    b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk\0\0\0\5"  # the length is wrong
    b"\0\xff\x59\2\x20\x09"  # no such key
    b"\0\x90\x3c\xc8\x60\x3c\0\0\x3e\x40\x60\x3e\0\0\x40\x40\x60\x40\0"  # velocity 200; no end
)


@pytest.mark.parametrize("wrapper", [b"", b"RIFF\0\0\0\0RMIDdata\0\0\0\0", bytes(128)])
def test_midi_that_strict_parsers_refuse(wrapper):
    notes = score(wrapper + WEB_MIDI).notes
    assert notes[["onset", "pitch"]].tolist() == [(0, 60), (0.5, 62), (1, 64)]


@given(st.lists(st.tuples(st.integers(0, len(WEB_MIDI) - 1), st.integers(0, 255)), max_size=6))
def test_damaged_midi_is_read_or_refused(changes):
    data = bytearray(WEB_MIDI)
    for place, byte in changes:
        data[place] = byte
    with suppress(UnreadableError):
        notes = read_midi(bytes(data)).notes
        assert (notes["offset"] >= notes["onset"]).all()
        assert (notes["pitch"] < 128).all()
