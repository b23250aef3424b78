from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.melody.lines import IOI, PITCH
from songsearch._symbolic_search.melody.typed import parse_typed
from songsearch._transcribe.core.errors import InputError


@pytest.mark.parametrize(
    "text", ["C4 Eb4 F#4 C5", "c4, e♭4, f♯4, c5", "60 63 66 72", "C4-Eb4-F#4-C5"]
)
def test_spellings_of_notes(text):
    typed = parse_typed(text)
    assert list(typed.readings[0][:, PITCH]) == [60, 63, 66, 72]
    assert not typed.has_rhythm


def test_one_missing_octave_makes_each_note_the_nearest_to_the_last():
    typed = parse_typed("C4 Eb B3 C6")
    assert list(typed.readings[0][:, PITCH]) == [60, 63, 59, 60]
    assert not typed.has_octaves


def test_lengths_and_rests():
    assert list(parse_typed("60:2,62,64").readings[0][:, PITCH]) == [60, 62, 64]
    assert list(parse_typed("C:2 D:1/2 r:0,5 E:.25").readings[0][:, IOI]) == [1, 0.5, 0.125]


@given(st.text("ABCDrxU*#b:/.,0159 ", max_size=16))
def test_any_typing_is_a_melody_or_a_clear_refusal(text):
    with suppress(InputError):
        line = parse_typed(text).readings[0]
        assert len(line) >= 3
        assert np.isfinite(line).all()
