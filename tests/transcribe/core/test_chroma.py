import pytest

from songsearch._transcribe.core.chroma import CHROMA_RATE, SOUNDING, chroma_from_notes
from songsearch._transcribe.core.notes import make_notes


def test_a_written_note_covers_its_frames():
    notes = make_notes([0.5 / CHROMA_RATE], [2.25 / CHROMA_RATE], [62])
    assert chroma_from_notes(notes, notes)[:, SOUNDING, 2] == pytest.approx([0.5, 1, 0.25])
