import gc

import pytest

from songsearch._transcribe.core.errors import UnreadableError
from tests.transcribe.io.scores import score


def test_cycle_collection_goes_on_after_a_bad_score():
    with pytest.raises(UnreadableError, match="not valid MusicXML"):
        score(b"<score-partwise><part>")
    assert gc.isenabled()


def test_cycle_collection_that_was_off_stays_off():
    gc.disable()
    try:
        score(b"X:1\nK:C\nCDE")
        assert not gc.isenabled()
    finally:
        gc.enable()
