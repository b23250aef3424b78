import pytest

from songsearch._transcribe.features import f0
from songsearch.display.synthesis import hum
from tests.music import TUNES, audio_file


def test_a_fault_of_ours_is_not_reported_as_bad_input(tunes, monkeypatch, run):
    def broken(*arguments):
        raise ValueError("shapes do not match")

    monkeypatch.setattr(f0, "_detect", broken)
    query = audio_file("q.wav", hum(TUNES["Ode to Joy"].notes[:8]))
    with pytest.raises(ValueError, match="shapes"):
        tunes.search(query)
    status, _, errors = run("transcribe", query, "--model", "mono")
    assert status == 2
    assert "Traceback" in errors
