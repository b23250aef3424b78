import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songsearch._symbolic_search.melody import lines
from songsearch._symbolic_search.melody.lines import describe, plain_line, top_line
from songsearch._transcribe.core.notes import make_notes
from tests.music import TUNES


def test_a_plain_line_has_the_times_and_pitches_of_a_described_one():
    notes = TUNES["Ode to Joy"].notes
    columns = [lines.ONSET, lines.PITCH, lines.IOI, lines.DURATION, lines.CERTAINTY]
    np.testing.assert_array_equal(plain_line(notes)[:, columns], describe(notes)[:, columns])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@given(values=st.lists(st.floats(0, 1000), min_size=1))
def test_the_median_is_numpys(dtype, values):
    values = np.array(values, dtype)
    assert lines._median(values) == np.median(values)


def test_the_top_line_has_the_highest_note_of_each_chord():
    onsets = np.array([0, 0.02, 1, 2, 2.02])
    notes = make_notes(onsets, onsets + 0.5, [64, 60, 62, 55, 67])
    assert top_line(notes)["pitch"].tolist() == [64, 62, 67]


def test_no_notes_have_an_empty_top_line():
    assert len(top_line(make_notes())) == 0
